// What the tooltip says about an execution, or about the rows under one pixel.
import { blockedBefore, readyBefore, timeOnCpu } from "../analysis/metrics.js";
import { addKnown, unknowns } from "../data/formulas.js";
import { functionName, threadName, threadTitle } from "../data/names.js";
import { EXACT } from "../data/trace.js";
import { format, formatTime, plural } from "../ui/format.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Session } from "../session.js" */
/** @import { Tip } from "../ui/tooltip.js" */

const MOST_COUNTERS = 12;

/**
 * @param {Trace} trace
 * @param {Iterable<number>} rows
 * @returns {Tip["facts"]}
 */
function countFacts({ executions: all, counters, qualities }, rows) {
  const sums = unknowns(counters.events.length);
  let quality = 0;
  for (const row of rows) {
    for (let i = 0; i < sums.length; i++) addKnown(sums, i, all.counts[i][row]);
    quality = Math.max(quality, all.quality[row]);
  }
  /** @type {(value: number, unit: "ns" | "count" | "ratio") => string} */
  const text = (value, unit) => (Number.isNaN(value) ? "unknown" : format(value, unit));
  /** @type {Tip["facts"]} */
  const facts = [];
  for (const { name, evaluate, inputs } of counters.ratios) {
    if (inputs.every((i) => all.counted[i])) facts.push([name, text(evaluate(sums), "ratio")]);
  }
  counters.events.forEach(({ name, unit }, i) => {
    if (all.counted[i] && facts.length < MOST_COUNTERS) facts.push([name, text(sums[i], unit)]);
  });
  return quality > EXACT ? [...facts, ["counts are", qualities[quality] ?? ""]] : facts;
}

/**
 * @param {Trace} trace
 * @param {number} row
 * @returns {Tip["facts"]}
 */
function waitFacts(trace, row) {
  const all = trace.executions;
  const [blocked, ready] = [blockedBefore(all, row), readyBefore(all, row)];
  const kind = trace.wakerKinds[all.wakerKind[row]] ?? "unknown";
  return [
    ["blocked before", blocked >= 0 ? format(blocked, "ns") : "unknown"],
    ["ready before", ready >= 0 ? format(ready, "ns") : "unknown"],
    ["woken by", all.waker[row] >= 0 ? threadTitle(trace, all.waker[row]) : kind],
    ["ended", trace.endStates[all.endState[row]] ?? "unknown"],
  ];
}

/**
 * @param {Session} session
 * @param {number} row
 * @returns {Tip}
 */
export function describeExecution({ trace, metrics }, row) {
  const all = trace.executions;
  /** @type {Tip["facts"]} */
  const shares = metrics.plotted
    .filter((metric) => metric.unit === "percent")
    .map((metric) => [metric.label, format(metric.values()[row], "percent")]);
  const [start, length] = [all.start[row], all.end[row] - all.start[row]];
  const moved = all.migrations[row] > 0 ? ", from another" : "";
  return {
    title: threadTitle(trace, all.thread[row]),
    subtitle: `execution ${all.id[row]}`,
    facts: [
      ["start", start >= 0 ? formatTime(start, start / 1e6) : "unknown"],
      ["duration", length >= 0 ? format(length, "ns") : "unknown"],
      ["CPU", all.cpu[row] < 0 ? "unknown" : all.cpu[row] + moved],
      ...shares,
      ...countFacts(trace, [row]),
      ...waitFacts(trace, row),
    ],
  };
}

/**
 * @param {Trace} trace
 * @param {Int32Array} rows
 * @returns {Tip}
 */
export function describeExecutions(trace, rows) {
  const all = trace.executions;
  const threads = new Set(rows.map((row) => all.thread[row]));
  const count = rows.reduce((sum, row) => sum + (all.merged[row] || 1), 0);
  const time = unknowns(1);
  for (const row of rows) addKnown(time, 0, timeOnCpu(all, row));
  const [thread] = threads;
  return {
    title: threads.size > 1 ? plural(threads.size, "thread") : threadTitle(trace, thread),
    subtitle: plural(count, "execution"),
    facts: [["on a CPU", format(time[0], "ns")], ...countFacts(trace, rows)],
    note: trace.binLength ? "This page holds bins." : "Zoom in to tell them apart.",
  };
}

/**
 * @param {Trace} trace
 * @param {Int32Array} rows Of samples.
 * @returns {Tip}
 */
export function describeSamples(trace, rows) {
  const { samples, calls } = trace;
  /** @type {Map<number, number>} */
  const byFunction = new Map();
  let count = 0;
  for (const row of rows) {
    const func = calls.func[calls.ofStack[samples.stack[row]]] ?? -1;
    byFunction.set(func, (byFunction.get(func) ?? 0) + (samples.merged[row] || 1));
    count += samples.merged[row] || 1;
  }
  const threads = new Set(rows.map((row) => samples.thread[row]));
  const [thread] = threads;
  const commonest = [...byFunction].sort((a, b) => b[1] - a[1]).slice(0, 5);
  return {
    title: threads.size > 1 ? plural(threads.size, "thread") : threadName(trace, thread),
    subtitle: plural(count, "sample"),
    facts: commonest.map(([func, samples]) => [functionName(trace, func), String(samples)]),
  };
}
