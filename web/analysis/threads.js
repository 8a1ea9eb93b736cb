// What each thread did in the selection: the figures of `weft threads`.
import { addKnown, unknowns } from "../data/formulas.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Selection } from "./selection.js" */
/** @typedef {ReturnType<typeof emptyTotals>} Totals */

/** @param {Trace} trace Each array is by thread. */
function emptyTotals(trace) {
  const count = trace.threads.length;
  const none = () => (trace.lacks.executions ? unknowns(count) : new Float64Array(count));
  const hasCpus = trace.executions.cpu.some((cpu) => cpu >= 0);
  return {
    present: new Uint8Array(count),
    quality: new Uint8Array(count),
    executions: none(),
    onCpu: unknowns(count),
    ready: unknowns(count),
    blocked: unknowns(count),
    migrations: hasCpus ? new Float64Array(count) : unknowns(count),
    preemptions: unknowns(count),
    counts: trace.counters.events.map(() => unknowns(count)),
    weights: trace.sources.events.map(() => unknowns(count)),
    samples: trace.sources.events.map(() => new Float64Array(count)),
  };
}

/**
 * @param {Selection} selection
 * @param {Totals} totals
 */
function addExecutions(selection, totals) {
  const all = selection.trace.executions;
  for (let row = 0; row < all.count; row++) {
    const thread = all.thread[row];
    if (!selection.admits(thread, all.cpu[row], row)) continue;
    const slice = selection.slice(all.start[row], all.end[row]);
    const merged = all.merged[row] > 0;
    if (merged && !slice.selected) continue;

    // The selected time may hold the wait before an execution, but not the execution.
    const unblocked = all.unblocked[row];
    const blocked = merged ? all.blocked[row] : selection.overlap(all.left[row], unblocked);
    const ready =
      all.wasReady[row] > 0 ? selection.overlap(unblocked, all.start[row]) : all.ready[row];
    if (!slice.selected && !blocked && !ready) continue;
    totals.present[thread] = 1;
    addKnown(totals.blocked, thread, blocked);
    addKnown(totals.ready, thread, ready);
    if (!slice.selected) continue;

    totals.executions[thread] += all.merged[row] || 1;
    addKnown(totals.onCpu, thread, merged ? all.onCpu[row] : slice.length);
    addKnown(totals.migrations, thread, all.migrations[row]);
    addKnown(totals.preemptions, thread, all.preemptions[row]);
    for (let i = 0; i < all.counts.length; i++) {
      addKnown(totals.counts[i], thread, slice.share(all.counts[i][row]));
    }
    totals.quality[thread] = Math.max(totals.quality[thread], slice.quality(all.quality[row]));
  }
}

/**
 * @param {Selection} selection
 * @param {Totals} totals
 */
function addTallies(selection, totals) {
  const all = selection.trace.tallies;
  for (let row = 0; row < all.count; row++) {
    const thread = all.thread[row];
    const slice = selection.slice(all.start[row], all.end[row]);
    if (!slice.selected || !selection.admits(thread, all.cpu[row], -1)) continue;
    totals.present[thread] = 1;
    addKnown(totals.counts[all.counter[row]], thread, slice.share(all.value[row]));
    totals.quality[thread] = Math.max(totals.quality[thread], slice.quality(all.quality[row]));
  }
}

/**
 * @param {Selection} selection
 * @param {Totals} totals
 */
function addSamples(selection, totals) {
  const all = selection.trace.samples;
  selection.trace.sources.events.forEach((source, index) => {
    if (source.weighed) totals.weights[index].fill(0);
  });
  for (let row = 0; row < all.count; row++) {
    if (!selection.hasSample(row)) continue;
    const thread = all.thread[row];
    totals.present[thread] = 1;
    totals.samples[all.source[row]][thread] += all.merged[row] || 1;
    addKnown(totals.weights[all.source[row]], thread, selection.weight(row));
  }
}

/** @param {Selection} selection */
export function threadTotals(selection) {
  const totals = emptyTotals(selection.trace);
  addExecutions(selection, totals);
  addTallies(selection, totals);
  addSamples(selection, totals);
  return totals;
}

/**
 * The sum of what is known of some threads.
 * @param {ArrayLike<number>} values By thread.
 * @param {number[]} threads
 */
export function sumOver(values, threads) {
  const sum = unknowns(1);
  for (const thread of threads) addKnown(sum, 0, values[thread]);
  return sum[0];
}
