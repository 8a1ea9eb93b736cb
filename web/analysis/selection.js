// The part of the trace that is selected. It cuts intervals as --time does.
import { ESTIMATED, EXACT } from "../data/trace.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { State } from "../state.js" */

/** The selected part of an interval, either end of which may be unknown. */
class Slice {
  selected = false;
  cut = false;
  length = NaN;
  whole = NaN;

  /** @param {number} count The share of it that falls to the slice, if events came evenly. */
  share(count) {
    return this.cut && this.whole > 0 ? Math.round((count * this.length) / this.whole) : count;
  }

  /** @param {number} quality */
  quality(quality) {
    return this.cut && quality === EXACT ? ESTIMATED : quality;
  }
}

export class Selection {
  #slice = new Slice();

  /**
   * @param {Trace} trace
   * @param {Pick<State, "time" | "threads" | "cpus">} state
   * @param {Uint8Array | null} brushed By row of executions.
   */
  constructor(trace, { time, threads, cpus }, brushed) {
    this.trace = trace;
    this.brushed = brushed;
    this.hasTime = time.length > 0 || trace.from !== null;
    this.from = time[0] ?? trace.from ?? 0;
    this.to = time[1] ?? trace.to ?? Infinity;
    this.cpus = cpus.length ? new Set(cpus) : null;
    this.threads = new Uint8Array(trace.threads.length).fill(threads.length ? 0 : 1);
    for (const thread of threads) this.threads[thread] = 1;
  }

  /**
   * Whether something is selected by all but its time.
   * @param {number} thread
   * @param {number} cpu
   * @param {number} execution Its row, or -1.
   */
  admits(thread, cpu, execution) {
    return (
      this.threads[thread] === 1 &&
      (!this.cpus || this.cpus.has(cpu)) &&
      (!this.brushed || (execution >= 0 && this.brushed[execution] === 1))
    );
  }

  /** @param {number} row */
  hasSample(row) {
    const { time, thread, cpu, execution } = this.trace.samples;
    return (
      (!this.hasTime || (time[row] >= this.from && time[row] < this.to)) &&
      this.admits(thread[row], cpu[row], execution[row])
    );
  }

  /** @param {number} row Under a brush, a sample counts only from the start of its execution. */
  weight(row) {
    const { weight, inside } = this.trace.samples;
    return this.brushed && inside[row] >= 0 ? inside[row] : weight[row];
  }

  /**
   * The selected length of an interval: 0 if it lies outside, unknown if an end is.
   * @param {number} start
   * @param {number} end
   */
  overlap(start, end) {
    if (!(start <= end)) return NaN;
    return Math.max(Math.min(end, this.to) - Math.max(start, this.from), 0);
  }

  /**
   * The result holds until the next call, since there may be millions.
   * @param {number} start
   * @param {number} end
   */
  slice(start, end) {
    const slice = this.#slice;
    const { from, to } = this;
    slice.whole = start <= end ? end - start : NaN;
    slice.length = this.overlap(start, end);
    if (!this.hasTime) {
      slice.selected = true;
      slice.cut = false;
    } else if (start <= end) {
      slice.selected = start < to && (end > from || start === from);
      slice.cut = slice.length !== slice.whole;
    } else {
      const known = Number.isNaN(start) ? end : start;
      slice.selected = known >= from && known < to;
      slice.cut = Number.isNaN(end) ? to <= (this.trace.length ?? Infinity) : from > 0;
    }
    return slice;
  }
}
