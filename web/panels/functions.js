// The table of functions, with every source side by side: `weft report`.

import { functionRows, WAITS } from "../analysis/profile.js";
import { cached } from "../data/memo.js";
import { functionName, moduleName, searchFunctions } from "../data/names.js";
import { SELECTION } from "../state.js";
import { searchBox } from "../ui/controls.js";
import { div, emptyPanel, NOTHING_SELECTED, show, span } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { Table } from "../ui/table.js";

/** @import { Row } from "../analysis/profile.js" */
/** @import { Session } from "../session.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Panel } from "./deck.js" */

/**
 * @param {Session} session
 * @param {number} event
 * @param {"self" | "total"} kind
 * @returns {Column<Pick<Row, "self" | "total">>}
 */
export function amountColumn(session, event, kind) {
  const { name, unit, weighed } = session.events[event];
  const unweighed = kind === "self" ? "samples" : "hits";
  return {
    name: `${name}_${weighed ? kind : unweighed}`,
    label: `${name} ${kind}`,
    help: kind === "self" ? "In this code itself" : "In this code and in what it calls",
    unit,
    whole: session.profile().sums[event],
    get: (row) => row[kind][event],
  };
}

/** @param {Session} session */
function makeColumns(session) {
  const { trace, events } = session;
  /** @type {Column<Row>[]} */
  const columns = [
    { name: "function", unit: "name", get: (row) => functionName(trace, row.key) },
    { name: "module", unit: "text", get: (row) => moduleName(trace, row.key) },
  ];
  for (const { name, help, evaluate } of trace.sources.ratios) {
    columns.push({
      name,
      help,
      unit: "ratio",
      get: (row) => evaluate(row.self),
      isEstimate: () => true,
    });
  }
  events.forEach(({ name }, event) => {
    // Every wait's self is the scheduler.
    if (name !== WAITS) columns.push(amountColumn(session, event, "self"));
    if (name === WAITS || trace.hasStacks) columns.push(amountColumn(session, event, "total"));
  });
  return columns;
}

/**
 * @param {Session} session
 * @returns {Panel}
 */
export function functionsPanel(session) {
  const { store, trace } = session;
  const [body, count] = [div("body"), span("faint")];
  const allRows = cached(session.selectionKey, () => functionRows(trace, session.profile()));
  /** @type {Table<Row>} */
  const table = new Table("Functions", {
    sort: (sortFunctions) => store.set({ sortFunctions }),
    pick: (row) => store.set({ func: [row.key] }),
  });
  const update = () => {
    const { search, sortFunctions, func } = store.state;
    const matches = search ? searchFunctions(trace, search) : null;
    const rows = allRows().filter((row) => !matches || matches[row.key]);
    const kind = session.events[session.event].name === WAITS ? "total" : "self";
    const sort = sortFunctions || amountColumn(session, session.event, kind).name;
    count.textContent = plural(rows.length, "function");
    show(body, allRows().length ? table.root : emptyPanel(NOTHING_SELECTED));
    table.show({
      columns: makeColumns(session),
      rows,
      sort,
      isSelected: (row) => row.key === func[0],
    });
  };
  return {
    root: div("panel functions", div("toolbar", count, span("spacer"), searchBox(store)), body),
    keys: [...SELECTION, "search", "sortFunctions", "func", "source"],
    update,
  };
}
