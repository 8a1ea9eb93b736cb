// The table of threads: `weft threads`. It lists all of them, so that more can be selected.
import { sumOver } from "../analysis/threads.js";
import { threadName } from "../data/names.js";
import { EXACT } from "../data/trace.js";
import { SELECTION } from "../state.js";
import { div, emptyPanel, isAdding, NOTHING_SELECTED, show } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { Table } from "../ui/table.js";

/** @import { Unit } from "../analysis/metrics.js" */
/** @import { Totals } from "../analysis/threads.js" */
/** @import { Formula } from "../data/formulas.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Session } from "../session.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Panel } from "./deck.js" */
/** @typedef {{threads: number[], title?: string}} Group One thread, or a sum with its title. */

/**
 * @param {Trace} trace
 * @returns {Column<Group>[]}
 */
export function threadColumns(trace) {
  /** @type {(name: "pid" | "tid") => Column<Group>} */
  const id = (name) => ({
    name,
    unit: "id",
    get: ({ threads, title }) => (title ? NaN : (trace.threads[threads[0]][name] ?? NaN)),
  });
  return [
    {
      name: "comm",
      label: "thread",
      unit: "name",
      get: (row) => row.title ?? threadName(trace, row.threads[0]),
    },
    id("pid"),
    id("tid"),
  ];
}

/**
 * @param {number} count
 * @param {boolean} areChosen
 */
export function sumTitle(count, areChosen) {
  return areChosen ? `Selected: ${plural(count, "thread")}` : `All: ${plural(count, "thread")}`;
}

/**
 * @param {Trace} trace
 * @param {Totals} totals
 * @param {number[]} present
 */
function figureColumns({ counters, sources, traced }, totals, present) {
  /** @type {(name: string, unit: Unit, values: Float64Array, label?: string) => Column<Group>} */
  const sum = (name, unit, values, label) => ({
    name,
    unit,
    label,
    get: (row) => sumOver(values, row.threads),
  });
  /** @type {(ratio: Formula, inputs: Float64Array[]) => Column<Group>} */
  const ratio = ({ name, help, evaluate }, inputs) => ({
    name,
    help,
    unit: "ratio",
    get: (row) => evaluate(inputs.map((values) => sumOver(values, row.threads))),
  });
  const isEstimate = (/** @type {Group} */ row) =>
    row.threads.some((id) => totals.quality[id] > EXACT);
  const counted = [
    ...counters.ratios.map((formula) => ratio(formula, totals.counts)),
    ...counters.events.map(({ name, unit }, i) => sum(name, unit, totals.counts[i])),
  ];
  const sampled = sources.events.flatMap(({ name, unit, weighed }, i) => {
    if (traced.includes(name)) return [];
    const values = weighed ? totals.weights[i] : totals.samples[i];
    const column = sum(
      `${name}_${weighed ? "weight" : "samples"}`,
      weighed ? unit : "count",
      values,
      `sampled ${name}`,
    );
    return { ...column, whole: sumOver(values, present) };
  });
  const columns = [
    sum("executions", "count", totals.executions),
    { ...sum("on_cpu_ns", "ns", totals.onCpu, "on CPU"), whole: sumOver(totals.onCpu, present) },
    sum("ready_ns", "ns", totals.ready, "ready"),
    sum("wait_ns", "ns", totals.blocked, "blocked"),
    ...counted.map((column) => ({ ...column, isEstimate })),
    sum("migrations", "count", totals.migrations),
    sum("preemptions", "count", totals.preemptions),
    ...sampled,
    ...sources.ratios
      .filter(({ name }) => !counted.some((column) => column.name === name))
      .map((formula) => ({ ...ratio(formula, totals.weights), isEstimate: () => true })),
  ];
  return columns.filter((column) => !Number.isNaN(column.get({ threads: present })));
}

/**
 * @param {Session} session
 * @returns {Panel}
 */
export function threadsPanel(session) {
  const { store, trace } = session;
  const body = div("body");
  /** @type {Table<Group>} */
  const table = new Table("Threads", {
    sort: (sortThreads) => store.set({ sortThreads }),
    pick: (row, event) => session.toggle("threads", row.threads[0], isAdding(event)),
  });
  const update = () => {
    const totals = session.threadTotals();
    const present = [...totals.present.keys()].filter((id) => totals.present[id]);
    const figures = figureColumns(trace, totals, present);
    const chosen = store.state.threads;
    const summed = chosen.length ? chosen : present;
    show(body, present.length ? table.root : emptyPanel(NOTHING_SELECTED));
    table.show({
      columns: [...threadColumns(trace), ...figures],
      rows: present.map((id) => ({ threads: [id] })),
      sum: { threads: summed, title: sumTitle(summed.length, chosen.length > 0) },
      sort: store.state.sortThreads || (figures.find((column) => column.whole) ?? figures[0])?.name,
      isSelected: (row) => chosen.includes(row.threads[0]),
    });
  };
  const note =
    "--comm" in trace.flags &&
    div(
      "legend",
      "Only what each thread did while its name matched --comm. Rows show its last name.",
    );
  return { root: div("panel threads", body, note), keys: [...SELECTION, "sortThreads"], update };
}
