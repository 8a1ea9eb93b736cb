// One function: its callers and callees, or its source lines.
import { hottestFunction, lineRows, neighbourRows } from "../analysis/profile.js";
import { functionName, moduleName, visible } from "../data/names.js";
import { SELECTION } from "../state.js";
import {
  div,
  element,
  emptyPanel,
  fill,
  lackText,
  NOTHING_SELECTED,
  show,
  span,
} from "../ui/dom.js";
import { Table } from "../ui/table.js";
import { amountColumn } from "./functions.js";

/** @import { Row } from "../analysis/profile.js" */
/** @import { Session } from "../session.js" */
/** @import { Column } from "../ui/table.js" */
/** @import { Panel } from "./deck.js" */
/** @typedef {Row & {relation: string}} Neighbour */
/** @typedef {Omit<Row, "key"> & {file: string, line: number, text: string}} Line */

const CALLEES_IN_VIEW = 3;

/**
 * A panel about the chosen function, or else about the hottest.
 * @param {Session} session
 * @param {string} className
 * @param {(func: number, body: Element, note: Element) => void} describe
 * @returns {Panel}
 */
function functionPanel(session, className, describe) {
  const { trace } = session;
  const [title, body, note] = [div("toolbar"), div("body"), div("legend")];
  const update = () => {
    const func = session.state.func[0] ?? hottestFunction(trace, session.profile(), session.event);
    const name = func < 0 ? "" : functionName(trace, func);
    fill(title, element("h3", { title: name }, name), span("faint", moduleName(trace, func)));
    fill(note);
    if (func < 0) show(body, emptyPanel(NOTHING_SELECTED));
    else describe(func, body, note);
  };
  return {
    root: div(`panel ${className}`, title, body, note),
    keys: [...SELECTION, "func", "source"],
    update,
  };
}

/** @param {Session} session */
export function callsPanel(session) {
  const { trace, store } = session;
  /** @type {Table<Neighbour>} */
  const table = new Table("Callers and callees", {
    pick: (row, event) => event.type === "click" && store.set({ func: [row.key] }),
  });
  return functionPanel(session, "calls", (func, body, note) => {
    const { event } = session;
    const { callers, own, callees } = neighbourRows(trace, session.profile(), func);
    const rows = Object.entries({ caller: callers, function: own, callee: callees }).flatMap(
      ([relation, rows]) =>
        rows
          .filter((row) => row.total[event] > 0)
          .sort((a, b) => b.total[event] - a.total[event])
          .map((row) => ({ ...row, relation })),
    );
    /** @type {Column<Neighbour>[]} */
    const columns = [
      { name: "relation", label: "", unit: "text", get: (row) => row.relation },
      { name: "function", unit: "name", get: (row) => functionName(trace, row.key) },
      { ...amountColumn(session, event, "total"), label: "total" },
      { ...amountColumn(session, event, "self"), label: "self" },
    ];
    show(body, rows.length ? table.root : emptyPanel(NOTHING_SELECTED));
    table.show({ columns, rows, classOf: (row) => row.relation });
    table.reveal(rows.findIndex((row) => row.relation === "function") + CALLEES_IN_VIEW);
    const meaning = `${session.events[event].name} through each call`;
    fill(note, span("key", trace.hasStacks ? meaning : lackText(trace.lacks.stacks)));
  });
}

/**
 * The function's lines that have samples and, if its text is in the page, those between them.
 * @param {Session} session
 * @param {number} func
 */
function findLines(session, func) {
  const { trace } = session;
  /** @type {Map<string, Line>} */
  const lines = new Map();
  const none = new Float64Array(session.events.length);
  for (const { file, name, first, lines: texts } of trace.excerpts ?? []) {
    if (name !== trace.functions[func].name) continue;
    texts.forEach((text, i) => {
      lines.set(`${first + i}:${file}`, { file, line: first + i, text, self: none, total: none });
    });
  }
  const files = new Set();
  for (const row of lineRows(trace, session.lineProfile(), func)) {
    const file = trace.files[trace.places.file[row.key]] ?? "";
    const line = trace.places.line[row.key] < 0 ? NaN : trace.places.line[row.key];
    lines.set(`${line}:${file}`, { text: "", ...lines.get(`${line}:${file}`), ...row, file, line });
    files.add(file);
  }
  // Functions of one name may be in several files.
  const own = [...lines.values()].filter(({ file }) => files.has(file));
  return own.sort((a, b) => b.file.localeCompare(a.file) || a.line - b.line);
}

/** @param {Session} session */
export function linesPanel(session) {
  const { trace } = session;
  /** @type {Table<Line>} */
  const table = new Table("Source lines", {});
  return functionPanel(session, "lines", (func, body, note) => {
    const { event } = session;
    const rows = findLines(session, func);
    if (!rows.some((row) => row.line > 0)) {
      const remedy = "build with -g, or supply its debug files with --symbols DIR";
      show(
        body,
        emptyPanel(
          rows.length
            ? { cause: "no lines are known for this function", remedy }
            : NOTHING_SELECTED,
        ),
      );
      return;
    }
    const hasText = rows.some((row) => row.text);
    const baseName = (/** @type {string} */ path) => visible(path.replace(/.*[/\\]/, ""));
    /** @type {Column<Line>[]} */
    const columns = [
      { ...amountColumn(session, event, "total"), label: "total" },
      { ...amountColumn(session, event, "self"), label: "self" },
      { name: "line", unit: "id", get: (row) => row.line },
      {
        name: "source",
        label: hasText ? baseName(rows[0].file) : "file",
        unit: hasText ? "code" : "name",
        get: (row) =>
          hasText && row.file === rows[0].file
            ? visible(row.text.replaceAll("\t", "    "))
            : baseName(row.file) || "[unknown]",
      },
    ];
    show(body, table.root);
    table.show({ columns, rows, classOf: (row) => (row.total[event] ? "" : "cold") });
    const most = rows.reduce((best, row) => (row.total[event] > best.total[event] ? row : best));
    table.reveal(rows.indexOf(most));
    const absent = trace.excerpts
      ? "The source file was not found."
      : "For the source text, write the page with --embed-code.";
    fill(note, span("key", hasText ? visible(rows[0].file) : absent));
  });
}
