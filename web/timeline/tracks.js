// The timeline's tracks. Each keeps running totals over its rows, so that what lies under a pixel
// takes two look-ups, however many executions that is.
import { timeOnCpu } from "../analysis/metrics.js";

/** @import { Trace } from "../data/trace.js" */

/**
 * @typedef {object} Marks What tracks are made of: executions, or samples.
 * @property {Int32Array} thread
 * @property {Int32Array} cpu
 * @property {(row: number) => number} time
 * @property {(row: number) => number} length
 */

/**
 * An execution that lacks one of its ends is a point at the other.
 * @param {Trace["executions"]} all
 * @returns {Marks}
 */
function executionMarks(all) {
  return {
    ...all,
    time: (row) => (Number.isNaN(all.start[row]) ? all.end[row] : all.start[row]),
    length: (row) => timeOnCpu(all, row) || 0,
  };
}

/**
 * @param {Trace["samples"]} all
 * @returns {Marks}
 */
function sampleMarks(all) {
  return { ...all, time: (row) => all.time[row], length: () => 0 };
}

export class Lane {
  /** @type {Map<string, {key: unknown, totals: Float64Array[]}>} */
  #kept = new Map();

  /**
   * Rows that would overlap, as those of one bin do, are put one after the other.
   * @param {Marks} marks
   * @param {number[]} rows In order of time.
   */
  constructor(marks, rows) {
    this.rows = Int32Array.from(rows);
    this.starts = new Float64Array(rows.length);
    this.ends = new Float64Array(rows.length);
    for (let i = 0, end = 0; i < rows.length; i++) {
      this.starts[i] = Math.max(marks.time(rows[i]), end);
      end = this.starts[i] + marks.length(rows[i]);
      this.ends[i] = end;
    }
  }

  /**
   * The index of the first row that does not end before a time.
   * @param {number} time
   */
  find(time, low = 0) {
    const { ends } = this;
    // The next pixel's row is near, so the search widens from the last one's.
    let high = low;
    for (let step = 1; high < ends.length && ends[high] < time; step *= 2) {
      low = high + 1;
      high = Math.min(high + step, ends.length);
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (ends[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * How far through the row at an index a time is, from 0 to 1.
   * @param {number} index
   * @param {number} time
   */
  progress(index, time) {
    if (index >= this.rows.length || time <= this.starts[index]) return 0;
    return (time - this.starts[index]) / (this.ends[index] - this.starts[index]);
  }

  /**
   * Running totals of several figures, kept under a name for as long as `key` stays the same.
   * @param {string} name
   * @param {unknown} key
   * @param {number} count
   * @param {(row: number, figures: Float64Array) => void} measure Is given zeros.
   */
  totals(name, key, count, measure) {
    const kept = this.#kept.get(name);
    if (kept && kept.key === key) return kept.totals;
    const totals = Array.from({ length: count }, () => new Float64Array(this.rows.length + 2));
    const figures = new Float64Array(count);
    for (let i = 0; i < this.rows.length; i++) {
      measure(this.rows[i], figures);
      for (let f = 0; f < count; f++) {
        totals[f][i + 1] = totals[f][i] + figures[f];
        figures[f] = 0;
      }
    }
    this.#kept.set(name, { key, totals });
    return totals;
  }
}

/** @typedef {{id: number, runs: Lane, samples: Lane}} Track The id is a thread or a CPU, or -1. */

/**
 * @param {Marks} marks
 * @param {"thread" | "cpu"} by
 */
function groupRows(marks, by) {
  /** @type {number[][]} By id plus one. */
  const groups = [];
  const ids = marks[by];
  for (let row = 0; row < ids.length; row++) {
    if (!(marks.time(row) >= 0)) continue;
    groups[ids[row] + 1] ??= [];
    groups[ids[row] + 1].push(row);
  }
  return groups;
}

/**
 * CPUs in their order; or threads with their process, the busiest first.
 * @param {Trace} trace
 * @param {"thread" | "cpu"} by
 * @returns {Track[]}
 */
export function makeTracks(trace, by) {
  const [runMarks, pointMarks] = [executionMarks(trace.executions), sampleMarks(trace.samples)];
  const runs = groupRows(runMarks, by);
  const samples = groupRows(pointMarks, by);
  const tracks = [...new Set([...Object.keys(runs), ...Object.keys(samples)].map(Number))].map(
    (slot) => ({
      id: slot - 1,
      runs: new Lane(runMarks, runs[slot] ?? []),
      samples: new Lane(pointMarks, samples[slot] ?? []),
    }),
  );
  if (by === "cpu") return tracks.sort((a, b) => a.id - b.id);

  const ofThread = new Float64Array(trace.threads.length);
  const ofProcess = new Map();
  const pid = (/** @type {Track} */ track) => trace.threads[track.id].pid ?? -1 - track.id;
  for (const track of tracks) {
    const time = track.runs.rows.reduce((sum, row) => sum + runMarks.length(row), 0);
    ofThread[track.id] = time + track.samples.rows.length;
    ofProcess.set(pid(track), (ofProcess.get(pid(track)) ?? 0) + ofThread[track.id]);
  }
  return tracks.sort(
    (a, b) =>
      ofProcess.get(pid(b)) - ofProcess.get(pid(a)) ||
      pid(a) - pid(b) ||
      ofThread[b.id] - ofThread[a.id],
  );
}
