// What executions can be coloured by and plotted against, in this trace.

import { unknowns } from "../data/formulas.js";
import { once } from "../data/memo.js";
import { executionShares } from "./topdown.js";

/** @import { Formula } from "../data/formulas.js" */
/** @import { Trace } from "../data/trace.js" */
/** @typedef {"ns" | "count" | "ratio" | "rate" | "percent"} Unit */

/**
 * @typedef {object} Metric A figure of each execution.
 * @property {string} name As an expression of the command line has it.
 * @property {string} label
 * @property {Unit} unit
 * @property {() => Float64Array} values By row of executions.
 * @property {() => Int32Array} [quality] If it rests on counts.
 */

/**
 * @typedef {object} Blend A figure of any set of rows: their parts are summed, and then combined.
 * @property {string} name
 * @property {string} label
 * @property {Unit | "shares"} unit For "shares", the parts are drawn as they are.
 * @property {() => ((row: number) => number)[]} parts
 * @property {(sums: Float64Array) => number} combine
 * @property {() => Int32Array | null} quality By row; null if all is estimated.
 */

/**
 * @param {Trace["executions"]} all
 * @param {number} row
 */
export function timeOnCpu(all, row) {
  return all.merged[row] > 0 ? all.onCpu[row] : all.end[row] - all.start[row];
}

/**
 * @param {Trace["executions"]} all
 * @param {number} row
 */
export function blockedBefore(all, row) {
  return all.unblocked[row] - all.left[row];
}

/**
 * @param {Trace["executions"]} all
 * @param {number} row
 */
export function readyBefore(all, row) {
  return all.wasReady[row] > 0 ? all.start[row] - all.unblocked[row] : NaN;
}

/**
 * @param {Formula} ratio
 * @param {(input: number) => (row: number) => number} partOf
 * @param {Int32Array | null} quality
 * @returns {Blend}
 */
function ratioBlend(ratio, partOf, quality) {
  const inputs = new Float64Array(Math.max(...ratio.inputs) + 1);
  return {
    name: ratio.name,
    label: ratio.name === "ipc" ? "IPC" : ratio.name,
    unit: "ratio",
    parts: () => ratio.inputs.map(partOf),
    combine(sums) {
      for (let i = 0; i < ratio.inputs.length; i++) inputs[ratio.inputs[i]] = sums[i];
      return ratio.evaluate(inputs);
    },
    quality: () => quality,
  };
}

/**
 * @param {Trace} trace
 * @param {number} counter
 * @returns {Blend}
 */
function rateBlend({ executions: all, counters }, counter) {
  const { name, unit } = counters.events[counter];
  const scale = unit === "ns" ? 1 : 1e9;
  return {
    name: `${name} * ${scale} / duration_ns`,
    label: unit === "ns" ? `${name} / duration` : `${name} per second`,
    unit: unit === "ns" ? "ratio" : "rate",
    parts: () => [(row) => all.counts[counter][row], (row) => timeOnCpu(all, row)],
    combine: (sums) => (sums[0] * scale) / (sums[1] || NaN),
    quality: () => all.quality,
  };
}

/**
 * The blend of each of `count` rows by itself.
 * @param {Blend} blend
 * @param {number} count
 */
export function blendEach(blend, count) {
  const parts = blend.parts();
  const sums = new Float64Array(parts.length);
  const values = new Float64Array(count);
  for (let row = 0; row < count; row++) {
    for (let i = 0; i < parts.length; i++) sums[i] = parts[i](row);
    values[row] = blend.combine(sums);
  }
  return values;
}

/**
 * @param {Trace} trace
 * @returns {{blends: Blend[], plotted: Metric[]}}
 */
function topdownMetrics(trace) {
  const level1 = trace.topdown.shares.filter((share) => !share.parent);
  if (!level1.length || !trace.topdown.execution.some((row) => row >= 0)) {
    return { blends: [], plotted: [] };
  }
  const shares = once(() => executionShares(trace, level1.length));
  const quality = () => shares().quality;
  const parts = () => {
    const { slots, percent } = shares();
    return percent.map((share) => (/** @type {number} */ row) => share[row] * slots[row]);
  };
  /** @type {Blend["combine"]} */
  const combine = (sums) => sums.reduce((sum, part) => sum + part) || NaN;
  return {
    blends: [{ name: "topdown", label: "top-down", unit: "shares", parts, combine, quality }],
    plotted: level1.map(({ name }, index) => {
      return { name, label: name, unit: "percent", values: () => shares().percent[index], quality };
    }),
  };
}

/**
 * @param {Trace["executions"]} all
 * @returns {Metric[]}
 */
function timeMetrics(all) {
  /** @type {[string, string, (row: number) => number][]} */
  const times = [
    ["wait_ns", "time blocked before", (row) => blockedBefore(all, row)],
    ["ready_ns", "time ready before", (row) => readyBefore(all, row)],
    ["start_ns", "start time", (row) => all.start[row]],
  ];
  return times.map(([name, label, get]) => {
    const values = () => unknowns(all.count).map((_, row) => (get(row) >= 0 ? get(row) : NaN));
    return { name, label, unit: "ns", values: once(values) };
  });
}

/**
 * The most telling come first. Where the timeline is made of samples, the blends are over those.
 * @param {Trace} trace
 * @returns {{blends: Blend[], plotted: Metric[]}}
 */
export function findMetrics(trace) {
  const { executions: all, samples, counters } = trace;
  if (!trace.showsRuns) {
    const partOf = (/** @type {number} */ source) => (/** @type {number} */ row) =>
      samples.source[row] === source ? samples.weight[row] : 0;
    return { blends: trace.sources.ratios.map((r) => ratioBlend(r, partOf, null)), plotted: [] };
  }
  const ratios = counters.ratios
    .filter((ratio) => ratio.inputs.every((input) => all.counted[input]))
    .map((ratio) => ratioBlend(ratio, (input) => (row) => all.counts[input][row], all.quality));
  if (!trace.hasLengths) return { blends: ratios, plotted: [] };

  // Clocks and switches only repeat the length and the number of executions.
  const isDull = (/** @type {number} */ index) =>
    Number(counters.events[index].unit === "ns" || /switch/.test(counters.events[index].name));
  const counted = counters.events
    .map((_, index) => index)
    .filter((index) => all.counted[index])
    .sort((a, b) => isDull(a) - isDull(b));
  const rates = counted.map((counter) => rateBlend(trace, counter));
  const topdown = topdownMetrics(trace);

  const quality = () => all.quality;
  /** @type {(blend: Blend) => Metric} */
  const plot = (blend) => ({
    ...blend,
    unit: /** @type {Unit} */ (blend.unit),
    values: once(() => blendEach(blend, all.count)),
    quality,
  });
  /** @type {Metric[]} */
  const counts = counted.map((index) => {
    const { name, unit } = counters.events[index];
    return { name, label: name, unit, values: () => all.counts[index], quality };
  });
  return {
    blends: [...ratios, ...topdown.blends, ...rates],
    plotted: [
      ...ratios.map(plot),
      ...topdown.plotted,
      ...counts,
      ...rates.map(plot),
      ...timeMetrics(all),
    ],
  };
}
