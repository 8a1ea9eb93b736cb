// Paints lanes into an image, a column of pixels at a time.
import { timeOnCpu } from "../analysis/metrics.js";
import { EXACT } from "../data/trace.js";
import { categoryColour, mix, rampColour, toPixel } from "../draw/colours.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Theme } from "../draw/colours.js" */
/** @import { Colouring } from "./colouring.js" */
/** @import { Lane } from "./tracks.js" */
/** @typedef {{top: number, height: number}} Strip In the image's pixels. */

/** A lane's running totals: these, and then the parts of the blend. */
const [AMOUNT, UNKNOWN, ESTIMATED, FIRST_PART] = [0, 1, 2, 3];
const FADE = 0.82;

/** Equal stretches of time side by side, and a lane's sums within each. */
export class Cells {
  /**
   * @param {readonly number[]} view
   * @param {number} width In pixels.
   * @param {number} least The fewest pixels of a cell.
   * @param {number} binLength A cell is whole bins, since nothing is known of times within one.
   */
  constructor([from, to], width, least, binLength) {
    const perPixel = (to - from) / width;
    this.step = binLength
      ? Math.ceil((least * perPixel) / binLength) * binLength
      : least * perPixel;
    // Cells stay with their times as the view moves, so that colours do not shimmer.
    this.first = Math.floor(from / this.step) * this.step;
    this.count = Math.ceil((to - this.first) / this.step);
    this.edges = Int32Array.from({ length: this.count + 1 }, (_, cell) =>
      Math.min(Math.max(Math.round((this.first + cell * this.step - from) / perPixel), 0), width),
    );
    this.index = new Int32Array(this.count + 1);
    this.progress = new Float64Array(this.count + 1);
  }

  /** @param {Lane} lane */
  locate(lane) {
    for (let cell = 0, index = 0; cell <= this.count; cell++) {
      const time = this.first + cell * this.step;
      index = lane.find(time, index);
      this.index[cell] = index;
      this.progress[cell] = lane.progress(index, time);
    }
  }

  /** @param {number} cell */
  isEmpty(cell) {
    return this.index[cell] === this.index[cell + 1] && this.progress[cell + 1] === 0;
  }

  /**
   * @param {Float64Array} totals
   * @param {number} cell
   */
  sum(totals, cell) {
    const a = this.index[cell];
    const b = this.index[cell + 1];
    const before = this.progress[cell] * (totals[a + 1] - totals[a]);
    return totals[b] - totals[a] + this.progress[cell + 1] * (totals[b + 1] - totals[b]) - before;
  }
}

/**
 * @param {Trace} trace
 * @param {Lane} lane
 * @param {boolean} ofSamples Its amount is then their number, and otherwise time on a CPU.
 * @param {Colouring | null} colouring
 */
export function laneTotals(trace, lane, ofSamples, colouring) {
  const parts = colouring?.parts ?? [];
  const quality = colouring?.quality;
  const name = colouring ? "blend" : "plain";
  return lane.totals(name, colouring, colouring ? FIRST_PART + parts.length : 1, (row, figures) => {
    const amount = ofSamples
      ? trace.samples.merged[row] || 1
      : timeOnCpu(trace.executions, row) || 1;
    figures[AMOUNT] = amount;
    if (!colouring) return;
    let known = true;
    for (let i = 0; i < parts.length; i++) {
      figures[FIRST_PART + i] = parts[i](row);
      known &&= figures[FIRST_PART + i] >= 0;
    }
    if (!known) figures.fill(0, FIRST_PART)[UNKNOWN] = amount;
    else if (!quality || quality[row] > EXACT) figures[ESTIMATED] = amount;
  });
}

export class Raster {
  /**
   * @param {Trace} trace
   * @param {{pixels: Uint32Array, width: number, ratio: number, theme: Theme}} target
   * @param {Colouring | null} colouring With none, each thread has its colour.
   * @param {{key: unknown, has: (row: number) => boolean} | null} focus Other executions fade.
   */
  constructor(trace, { pixels, width, ratio, theme }, colouring, focus) {
    this.trace = trace;
    this.pixels = pixels;
    this.width = width;
    this.colouring = colouring;
    this.focus = focus;
    this.unit = Math.max(Math.round(ratio), 1);
    this.surface = toPixel(theme.surface);
    this.unknown = toPixel(theme.unknown);
    this.ink = toPixel(theme.faint);
    this.ramp = theme.ramp;
    this.sums = new Float64Array(colouring?.parts.length ?? 0);
  }

  /**
   * @param {Strip} strip
   * @param {string} colour
   */
  fill({ top, height }, colour) {
    this.pixels.fill(toPixel(colour), Math.max(top, 0) * this.width, (top + height) * this.width);
  }

  /**
   * @param {Lane} lane
   * @param {Cells} cells
   * @param {Strip} strip
   */
  executions(lane, cells, strip) {
    cells.locate(lane);
    const totals = laneTotals(this.trace, lane, false, this.colouring);
    const { focus } = this;
    const focused =
      focus &&
      lane.totals("focus", focus.key, 1, (row, figures) => {
        figures[0] = Number(focus.has(row));
      });
    // Where executions cannot be told apart, height shows how much of the time they take.
    const isDense =
      this.trace.binLength > 0 || cells.index[cells.count] - cells.index[0] > cells.count;
    for (let cell = 0; cell < cells.count; cell++) {
      if (cells.isEmpty(cell) || (!isDense && this.#isSeam(lane, cells, cell))) continue;
      const busy = isDense ? Math.min(cells.sum(totals[AMOUNT], cell) / cells.step, 1) : 1;
      const height = Math.round(strip.height * (0.25 + 0.75 * busy));
      const faded = focused !== null && !(cells.sum(focused[0], cell) > 0);
      const thread = this.colouring
        ? -1
        : this.trace.executions.thread[longestRow(lane, cells, cell)];
      this.#bar(totals, cells, cell, strip.top + strip.height, height, thread, faded);
    }
  }

  /**
   * Bars whose height is the number of samples.
   * @param {Lane} lane
   * @param {Cells} cells
   * @param {Strip} strip
   * @param {number} most In any cell in view.
   */
  samples(lane, cells, strip, most) {
    cells.locate(lane);
    const totals = laneTotals(this.trace, lane, true, this.colouring);
    for (let cell = 0; cell < cells.count; cell++) {
      if (cells.isEmpty(cell)) continue;
      const share = cells.sum(totals[AMOUNT], cell) / most;
      const height = Math.round(strip.height * (0.15 + 0.85 * share));
      const thread = this.trace.samples.thread[longestRow(lane, cells, cell)];
      this.#bar(totals, cells, cell, strip.top + strip.height, height, thread, false);
    }
  }

  /**
   * A mark wherever there is a sample.
   * @param {Lane} lane
   * @param {Cells} cells
   * @param {Strip} strip
   */
  ticks(lane, cells, { top, height }) {
    if (!lane.rows.length) return;
    cells.locate(lane);
    const colour = mix(this.ink, this.surface, 0.35);
    for (let cell = 0; cell < cells.count; cell++) {
      if (!cells.isEmpty(cell)) this.#box(cells, cell, top, top + height, colour, colour);
    }
  }

  /**
   * Whether a wide execution ends in the cell, which is then left empty to part it from the next.
   * @param {Lane} lane
   * @param {Cells} cells
   * @param {number} cell
   */
  #isSeam(lane, cells, cell) {
    const index = cells.index[cell];
    return (
      cells.index[cell + 1] === index + 1 && lane.ends[index] - lane.starts[index] > 5 * cells.step
    );
  }

  /**
   * @param {Float64Array[]} totals
   * @param {Cells} cells
   * @param {number} cell
   * @param {number} bottom
   * @param {number} height
   * @param {number} thread
   * @param {boolean} faded
   */
  #bar(totals, cells, cell, bottom, height, thread, faded) {
    const { colouring, sums } = this;
    if (!colouring) {
      this.#band(cells, cell, bottom - height, bottom, categoryColour(thread), false, faded);
      return;
    }
    for (let i = 0; i < sums.length; i++) sums[i] = cells.sum(totals[FIRST_PART + i], cell);
    const value = colouring.blend.combine(sums);
    const half = cells.sum(totals[AMOUNT], cell) / 2;
    const estimated = cells.sum(totals[ESTIMATED], cell) > half;
    if (Number.isNaN(value) || cells.sum(totals[UNKNOWN], cell) > half) {
      this.#band(cells, cell, bottom - height, bottom, this.unknown, false, faded);
    } else if (colouring.bands) {
      // The nudge keeps an edge at half a pixel from flickering with the last digits of the sums.
      const edge = (/** @type {number} */ sum) =>
        bottom - height + Math.round((height * sum) / value + 1e-3);
      for (let i = 0, above = 0; i < sums.length; above += sums[i++]) {
        this.#band(
          cells,
          cell,
          edge(above),
          edge(above + sums[i]),
          colouring.bands[i],
          estimated,
          faded,
        );
      }
    } else {
      const colour = rampColour(this.ramp, colouring.scale.place(value));
      this.#band(cells, cell, bottom - height, bottom, colour, estimated, faded);
    }
  }

  /**
   * @param {Cells} cells
   * @param {number} cell
   * @param {number} top
   * @param {number} bottom
   * @param {number} colour
   * @param {boolean} striped
   * @param {boolean} faded
   */
  #band(cells, cell, top, bottom, colour, striped, faded) {
    const plain = faded ? mix(colour, this.surface, FADE) : colour;
    this.#box(cells, cell, top, bottom, plain, striped ? mix(plain, this.surface, 0.5) : plain);
  }

  /**
   * @param {Cells} cells
   * @param {number} cell
   * @param {number} top
   * @param {number} bottom
   * @param {number} colour
   * @param {number} stripe
   */
  #box(cells, cell, top, bottom, colour, stripe) {
    const { pixels, width, unit } = this;
    const last = Math.min(bottom, pixels.length / width);
    for (let x = cells.edges[cell]; x < cells.edges[cell + 1]; x++) {
      for (let y = Math.max(top, 0); y < last; y++) {
        pixels[y * width + x] =
          stripe !== colour && (x + y) % (6 * unit) < 2 * unit ? stripe : colour;
      }
    }
  }
}

/**
 * The row that takes most of a cell, among a few that are spread over it.
 * @param {Lane} lane
 * @param {Cells} cells
 * @param {number} cell
 */
function longestRow({ rows, starts, ends }, cells, cell) {
  const from = cells.first + cell * cells.step;
  const last = Math.min(cells.index[cell + 1], rows.length - 1);
  const stride = Math.max((last - cells.index[cell]) >> 2, 1);
  let [best, longest] = [cells.index[cell], -Infinity];
  for (let index = best; index <= last; index += stride) {
    const length = Math.min(ends[index], from + cells.step) - Math.max(starts[index], from);
    if (length > longest) {
      best = index;
      longest = length;
    }
  }
  return rows[best];
}
