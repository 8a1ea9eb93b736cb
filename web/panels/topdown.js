// What became of each thread's pipeline slots, as bars: `weft topdown`.
import { sharesOf, topdownTotals } from "../analysis/topdown.js";
import { EXACT } from "../data/trace.js";
import { inkOn, mix, shareColour, toCss, toPixel } from "../draw/colours.js";
import { SELECTION } from "../state.js";
import {
  div,
  element,
  emptyPanel,
  fill,
  isAdding,
  NOTHING_SELECTED,
  sentence,
  show,
  span,
  swatch,
} from "../ui/dom.js";
import { format } from "../ui/format.js";
import { shareKeys } from "../ui/legend.js";
import { Table } from "../ui/table.js";
import { sumTitle, threadColumns } from "./threads.js";

/** @import { Sums } from "../analysis/topdown.js" */
/** @import { Share } from "../data/trace.js" */
/** @import { Session } from "../session.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Panel } from "./deck.js" */
/** @import { Group } from "./threads.js" */
/** @typedef {Group & {slots: number, percent: number[], quality: number}} Row */

const words = (/** @type {string} */ name) => name.replaceAll("_", " ");

/**
 * A bar of one level. What is unknown of it is left grey.
 * @param {Share[]} shares
 * @param {Row} row
 * @param {1 | 2} level
 */
function makeBar(shares, row, level) {
  const bar = div(row.quality > EXACT ? "bar is-striped" : "bar");
  /** @type {(share: Share | null, percent: number, colour: number) => void} */
  const add = (share, percent, colour) => {
    const part = swatch(share ? toCss(colour) : "none", "part");
    part.style.width = `${percent}%`;
    part.style.color = inkOn(colour);
    part.title = share ? `${share.name} ${format(percent, "percent")}: ${share.help}` : "unknown";
    if (share)
      part.append(span("word", `${words(share.name)} `), span("", `${percent.toFixed()}%`));
    if (percent > 0) bar.append(part);
  };
  const percentOf = (/** @type {Share} */ share) => row.percent[shares.indexOf(share)];
  for (const share of shares.filter(({ parent }) => !parent)) {
    const colour = shareColour(share.name);
    const children = shares.filter((child) => child.parent === share.name && percentOf(child) >= 0);
    if (level === 1 || !children.length) add(level === 1 ? share : null, percentOf(share), colour);
    for (const [i, child] of level === 2 ? children.entries() : []) {
      add(child, percentOf(child), mix(colour, toPixel("#ffffff"), i ? 0.55 : 0.25));
    }
  }
  return bar;
}

/**
 * @param {Share[]} shares
 * @param {Row} row
 */
function summarize(shares, row) {
  const level1 = shares.filter((share, i) => !share.parent && row.percent[i] >= 0);
  const percentOf = (/** @type {Share} */ share) => row.percent[shares.indexOf(share)];
  const [largest] = level1.sort((a, b) => percentOf(b) - percentOf(a));
  return [
    makeBar(shares, row, 1),
    shares.some((share) => share.parent && percentOf(share) >= 0) && makeBar(shares, row, 2),
    largest &&
      element("p", {}, sentence(`the largest share is ${words(largest.name)}: ${largest.meaning}`)),
  ];
}

/**
 * @param {Session} session
 * @returns {Panel}
 */
export function topdownPanel(session) {
  const { store, trace } = session;
  const { shares, models } = trace.topdown;
  const [summary, body] = [div("shares"), div("body")];
  /** @type {Table<Row>} */
  const table = new Table("Top-down", {
    pick: (row, event) => session.toggle("threads", row.threads[0], isAdding(event)),
  });
  const isEstimate = (/** @type {Row} */ row) => row.quality > EXACT;
  const [name, , tid] = threadColumns(trace);
  /** @type {Column<Row>[]} */
  const columns = [
    { ...name, unit: "text" },
    tid,
    { name: "slots", unit: "count", get: (row) => row.slots, isEstimate },
    { name: "level 1", unit: "name", get: () => "", draw: (row) => makeBar(shares, row, 1) },
    ...shares.map(({ name, help }, i) => {
      /** @type {Column<Row>} */
      const column = {
        name,
        label: words(name),
        help,
        unit: "percent",
        get: (row) => row.percent[i],
        isEstimate,
      };
      return column;
    }),
  ];
  /** @type {(group: Group, sums: Sums) => Row} */
  const rowOf = (group, sums) => ({
    ...group,
    ...sharesOf(trace.topdown, sums),
    quality: sums.quality,
  });

  const update = () => {
    const chosen = new Set(store.state.threads);
    const totals = topdownTotals(session.anyThread(), (id) => !chosen.size || chosen.has(id));
    const rows = Array.from(totals.byThread, ([id, sums]) => rowOf({ threads: [id] }, sums));
    const sum = rowOf(
      { threads: [], title: sumTitle(chosen.size || rows.length, chosen.size > 0) },
      totals.chosen,
    );
    fill(summary, ...(sum.slots > 0 ? summarize(shares, sum) : []));
    show(body, rows.length ? table.root : emptyPanel(NOTHING_SELECTED));
    table.show({
      columns,
      rows,
      sum,
      sort: "slots",
      isSelected: (row) => chosen.has(row.threads[0]),
    });
  };
  const legend = div("legend", ...shareKeys(shares), span("hint", `model: ${models.join(", ")}`));
  return { root: div("panel topdown", summary, body, legend), keys: SELECTION, update };
}
