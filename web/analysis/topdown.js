// Top-down shares: counts are summed for each kind of core, and then go through weft's formulas.
import { addKnown, unknowns } from "../data/formulas.js";
import { ESTIMATED } from "../data/trace.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Selection } from "./selection.js" */
/** @typedef {{counts: Float64Array[], quality: number}} Sums `counts` is by kind of core. */

/** Bits of a piece's roles: it counts with no brush, or as a part of its execution. */
const WHOLE = 1;
const INSIDE = 2;

/**
 * @param {Trace["topdown"]} topdown
 * @returns {Sums}
 */
function emptySums(topdown) {
  return { counts: topdown.cores.map(() => unknowns(topdown.inputs)), quality: 0 };
}

/**
 * The slots, and the percentages of the first `count` shares, each kind of core weighted by its
 * slots.
 * @param {Trace["topdown"]} topdown
 * @param {Sums} sums
 */
export function sharesOf(topdown, sums, count = topdown.shares.length) {
  let slots = NaN;
  const percent = new Array(count).fill(NaN);
  topdown.cores.forEach((core, index) => {
    const inputs = sums.counts[index];
    const added = core.slots(inputs);
    const isFirst = !(slots > 0);
    if (isFirst ? Number.isNaN(added) : !(added > 0)) return;
    for (let i = 0; i < count; i++) {
      const share = core.shares[i](inputs);
      percent[i] = isFirst ? share : (percent[i] * slots + share * added) / (slots + added);
    }
    slots = isFirst ? added : slots + added;
  });
  return { slots, percent };
}

/**
 * The sums of each thread that has any, and of the threads that `isChosen`.
 * @param {Selection} selection
 * @param {(thread: number) => boolean} isChosen
 */
export function topdownTotals(selection, isChosen) {
  const all = selection.trace.topdown;
  const role = selection.brushed ? INSIDE : WHOLE;
  /** @type {Map<number, Sums>} */
  const byThread = new Map();
  const chosen = emptySums(all);
  for (let row = 0; row < all.count; row++) {
    const thread = all.thread[row];
    const slice = selection.slice(all.start[row], all.end[row]);
    if (!slice.selected || !(all.roles[row] & role)) continue;
    if (!selection.admits(thread, all.cpu[row], all.execution[row])) continue;
    const own = byThread.get(thread) ?? emptySums(all);
    byThread.set(thread, own);
    for (const sums of isChosen(thread) ? [own, chosen] : [own]) {
      sums.quality = Math.max(sums.quality, slice.quality(all.quality[row]));
      all.used.forEach((input, i) => {
        const value = slice.share(all.values[i][row]);
        addKnown(sums.counts[all.core[row]], input, value);
        if (input >= all.firstCorrection && value > 0) {
          sums.quality = Math.max(sums.quality, ESTIMATED);
        }
      });
    }
  }
  return { byThread, chosen };
}

/**
 * The slots and the first `count` shares of each row of executions.
 * @param {Trace} trace
 * @param {number} count
 */
export function executionShares({ topdown: all, executions }, count) {
  const first = new Int32Array(executions.count).fill(-1);
  const next = new Int32Array(all.count);
  for (let piece = 0; piece < all.count; piece++) {
    if (all.execution[piece] < 0 || !(all.roles[piece] & INSIDE)) continue;
    next[piece] = first[all.execution[piece]];
    first[all.execution[piece]] = piece;
  }

  const slots = unknowns(executions.count);
  const percent = Array.from({ length: count }, () => unknowns(executions.count));
  const quality = new Int32Array(executions.count);
  const sums = emptySums(all);
  for (let row = 0; row < executions.count; row++) {
    if (first[row] < 0) continue;
    for (const counts of sums.counts) counts.fill(NaN);
    for (let piece = first[row]; piece >= 0; piece = next[piece]) {
      quality[row] = Math.max(quality[row], all.quality[piece]);
      for (let i = 0; i < all.used.length; i++) {
        addKnown(sums.counts[all.core[piece]], all.used[i], all.values[i][piece]);
      }
    }
    const shares = sharesOf(all, sums, count);
    slots[row] = shares.slots;
    for (let i = 0; i < count; i++) percent[i][row] = shares.percent[i];
  }
  return { slots, percent, quality };
}
