// Paints the timeline's tracks and their labels.
import { threadName } from "../data/names.js";
import { categoryColour, inkOn, toCss } from "../draw/colours.js";
import { HEADER } from "./layout.js";
import { Cells, laneTotals, Raster } from "./raster.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Surface } from "../draw/surface.js" */
/** @import { Colouring } from "./colouring.js" */
/** @import { Layout } from "./layout.js" */

/**
 * @typedef {object} Scene
 * @property {Trace} trace
 * @property {Surface} surface
 * @property {Layout} layout
 * @property {boolean} byCpu
 * @property {Colouring | null} colouring
 * @property {Set<number>} chosen The ids of the selected tracks.
 * @property {{key: unknown, has: (row: number) => boolean} | null} focus
 */

/**
 * @param {Scene} scene
 * @param {Cells} cells
 */
function mostSamples({ trace, layout, colouring }, cells) {
  let most = 1;
  for (const { track } of layout.shown) {
    cells.locate(track.samples);
    const [counts] = laneTotals(trace, track.samples, true, colouring);
    for (let cell = 0; cell < cells.count; cell++) most = Math.max(most, cells.sum(counts, cell));
  }
  return most;
}

/** @param {Scene} scene */
export function paintTracks(scene) {
  const { trace, surface, layout } = scene;
  const { ratio, theme } = surface;
  const scaled = (/** @type {number} */ size) => Math.round(size * ratio);
  const width = scaled(layout.width);
  const { image, pixels } = surface.image(width, scaled(layout.height));
  const raster = new Raster(trace, { pixels, width, ratio, theme }, scene.colouring, scene.focus);
  const hasRuns = trace.showsRuns;
  const least = hasRuns ? Math.max(Math.floor(ratio), 1) : scaled(scene.colouring ? 6 : 3);
  const cells = new Cells(layout.view, width, least, trace.binLength);
  const most = hasRuns ? 0 : mostSamples(scene, cells);

  raster.fill({ top: 0, height: image.height }, theme.surface);
  for (const { track, top } of layout.shown) {
    /** @type {(offset: number, height: number) => {top: number, height: number}} */
    const strip = (offset, height) => ({
      top: scaled(top - HEADER + offset),
      height: scaled(height),
    });
    if (scene.chosen.has(track.id)) raster.fill(strip(0, layout.pitch), theme.selected);
    raster.fill(strip(layout.pitch - 1, 1), theme.grid);
    const { bar } = layout;
    if (hasRuns) {
      raster.executions(track.runs, cells, strip(bar.top, bar.height));
      raster.ticks(track.samples, cells, strip(bar.top + bar.height + 1, 2));
    } else {
      raster.samples(track.samples, cells, strip(2, layout.pitch - 3), most);
    }
  }
  surface.context.putImageData(image, scaled(layout.left), scaled(HEADER));
}

/**
 * Where executions stand apart: the time that each was ready before it, and on a wide one its
 * thread or CPU.
 * @param {Scene} scene
 */
export function paintDetails({ trace, surface, layout, byCpu, colouring, focus }) {
  const all = trace.executions;
  const { theme } = surface;
  for (const { track, top } of trace.binLength ? [] : layout.shown) {
    const first = track.runs.find(layout.view[0]);
    const rows = track.runs.rows.subarray(first, track.runs.find(layout.view[1]) + 1);
    if (rows.length > layout.width / 3) continue;
    const y = top + layout.bar.top + layout.bar.height / 2;
    for (const row of rows) {
      const [ready, start] = [layout.xOf(all.unblocked[row]), layout.xOf(all.start[row])];
      if (!byCpu && all.wasReady[row] > 0 && start - ready >= 1) {
        surface.box(ready, y - 0.5, start - ready, 1, theme.faint);
      }
      const x = Math.max(start, layout.left) + 4;
      const room = Math.min(layout.xOf(all.end[row]), surface.width) - x - 4;
      if (!(room > 44) || (focus && !focus.has(row)) || (!byCpu && all.cpu[row] < 0)) continue;
      if (colouring?.bands) continue;
      const colour = colouring
        ? colouring.colourOf(theme.ramp, row)
        : categoryColour(all.thread[row]);
      const text = byCpu ? threadName(trace, all.thread[row]) : `CPU ${all.cpu[row]}`;
      surface.text(text, x, y, { colour: colour === null ? theme.ink : inkOn(colour), room });
    }
  }
}

/** @param {Scene} scene */
export function paintLabels({ trace, surface, layout, byCpu, colouring, chosen }) {
  const { theme } = surface;
  const { left, pitch } = layout;
  surface.box(0, HEADER, left, layout.height, theme.surface);
  for (const { track, top } of layout.shown) {
    const y = top + pitch / 2 - 1;
    if (chosen.has(track.id)) {
      surface.box(0, top, left, pitch, theme.selected);
      surface.box(0, top, 3, pitch, theme.accent);
    }
    surface.box(0, top + pitch - 1, left, 1, theme.grid);
    if (byCpu) {
      surface.text(track.id < 0 ? "Unknown CPU" : `CPU ${track.id}`, 10, y, { colour: theme.ink });
      continue;
    }
    const x = colouring ? 10 : 22;
    if (!colouring) surface.box(10, y - 3, 7, 7, toCss(categoryColour(track.id)));
    const tid = left > 110 ? String(trace.threads[track.id].tid ?? "") : "";
    const room = left - x - 12 - surface.measure(tid);
    surface.text(threadName(trace, track.id), x, y, { colour: theme.ink, room });
    surface.text(tid, left - 8, y, { colour: theme.faint, align: "right" });
  }
}
