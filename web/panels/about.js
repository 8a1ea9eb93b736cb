// What the trace is, and all that is missing from it: `weft info`.
import { visible } from "../data/names.js";
import { div, element, sentence } from "../ui/dom.js";

/** @import { Facts, Trace } from "../data/trace.js" */
/** @import { Panel } from "./deck.js" */

/** @param {Facts[string]} value */
function text(value) {
  if (value === null) return "–";
  return typeof value === "number" ? value.toLocaleString("en") : visible(String(value));
}

/**
 * @param {string} title
 * @param {Facts[]} rows
 * @param {string[]} [omitted]
 */
function listRows(title, rows, omitted = []) {
  if (!rows.length) return [];
  const keys = Object.keys(rows[0]).filter(
    (key) => !omitted.includes(key) && rows.some((row) => row[key] !== null),
  );
  const lines = rows.map((row) =>
    element("tr", {}, ...keys.map((key) => element("td", {}, text(row[key])))),
  );
  const head = element("tr", {}, ...keys.map((key) => element("th", { scope: "col" }, key)));
  return [element("h3", {}, title), element("table", {}, head, ...lines)];
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
function listLines(title, lines) {
  const items = lines.map((line) => element("li", {}, visible(line)));
  return lines.length ? [element("h3", {}, title), element("ul", {}, ...items)] : [];
}

/**
 * @param {Trace} trace
 * @returns {Panel}
 */
export function aboutPanel({ info }) {
  const facts = Object.entries(/** @type {Facts} */ (/** @type {unknown} */ (info)))
    .filter(([, value]) => typeof value !== "object")
    .flatMap(([key, value]) => [
      element("dt", {}, key.replaceAll("_", " ")),
      element("dd", {}, text(value)),
    ]);
  const root = div(
    "about",
    ...listLines("How far to trust it", info.trust.map(sentence)),
    ...listLines("Warnings", info.warnings),
    ...listRows("Losses", info.losses),
    ...listRows("Modules", info.modules, ["build_id", "symbol_file", "problem"]),
    ...listRows("Sources", info.sources),
    ...listRows("Counters", info.counters),
    element("h3", {}, "Recording"),
    element("dl", {}, ...facts),
  );
  root.tabIndex = 0;
  return { root, keys: [], update() {} };
}
