// Where times and tracks are on the timeline's canvas, in CSS pixels.

/** @import { Track } from "./tracks.js" */

export const OVERVIEW = 20;
export const HEADER = OVERVIEW + 20;

export class Layout {
  /**
   * @param {{width: number, height: number}} size
   * @param {readonly number[]} view
   * @param {Track[]} tracks
   * @param {number} scrolled
   */
  constructor({ width, height }, view, tracks, scrolled) {
    this.tracks = tracks;
    this.view = view;
    this.left = Math.round(Math.min(Math.max(width * 0.17, 90), 190));
    this.width = Math.max(width - this.left, 1);
    this.height = Math.max(height - HEADER, 1);
    this.pitch = Math.min(Math.max(Math.floor(this.height / tracks.length), 20), 44);
    this.scrolled = Math.round(scrolled);
    const first = Math.floor(this.scrolled / this.pitch);
    const count = Math.ceil(this.height / this.pitch) + 1;
    /** The tracks in view, with the top of each. */
    this.shown = tracks
      .slice(first, first + count)
      .map((track, index) => ({ track, top: this.topOf(first + index) }));
    /** Of the executions within a track. */
    this.bar = { top: this.pitch > 26 ? 6 : 3, height: this.pitch - (this.pitch > 26 ? 13 : 8) };
  }

  /** Nanoseconds in a pixel. */
  get grain() {
    return (this.view[1] - this.view[0]) / this.width;
  }

  /** @param {number} time Times far out of view are brought near, where a canvas is precise. */
  xOf(time) {
    return this.left + Math.min(Math.max((time - this.view[0]) / this.grain, -1e5), 1e5);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view[0] + (x - this.left) * this.grain;
  }

  /** @param {number} index */
  topOf(index) {
    return HEADER + index * this.pitch - this.scrolled;
  }

  /** @param {number} y */
  trackAt(y) {
    return y < HEADER ? undefined : this.shown.find(({ top }) => y < top + this.pitch)?.track;
  }
}
