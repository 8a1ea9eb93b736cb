// A table that can be sorted, and has elements only for the rows in view.
import { div, element, fill, onKeys, span } from "./dom.js";
import { format, formatExact } from "./format.js";

/** @import { Unit } from "../analysis/metrics.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name As the command line has it.
 * @property {string} [label]
 * @property {string} [help]
 * @property {Unit | "id" | "text" | "name" | "code"} unit A name takes the room that is left.
 * @property {(row: Row) => number | string} get
 * @property {number} [whole] The value is also shown as a share of this.
 * @property {(row: Row) => boolean} [isEstimate]
 * @property {(row: Row) => Node} [draw]
 */

/**
 * @template Row
 * @typedef {object} Contents
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {Row} [sum] It stays on top.
 * @property {string} [sort] A column's name, after "+" for the least first.
 * @property {(row: Row) => boolean} [isSelected]
 * @property {(row: Row) => string} [classOf]
 */

const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;

/**
 * What is unknown sorts last, in both directions.
 * @template Row
 * @param {Contents<Row>} contents
 */
function sorted({ columns, rows, sort = "" }) {
  const column = columns.find(({ name }) => name === sort.replace("+", ""));
  if (!column) return rows;
  const sign = sort.startsWith("+") ? 1 : -1;
  const keyed = rows.map((row) => ({ row, key: column.get(row) }));
  keyed.sort(
    (a, b) =>
      Number(Number.isNaN(a.key)) - Number(Number.isNaN(b.key)) ||
      sign * (Number(a.key > b.key) - Number(a.key < b.key)),
  );
  return keyed.map(({ row }) => row);
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function makeCell(column, row) {
  const { unit, whole } = column;
  const value = column.get(row);
  const cell = element("td", { class: unit, "data-name": column.name, "data-value": `${value}` });
  if (column.draw) {
    cell.append(column.draw(row));
  } else if (typeof value === "string") {
    cell.textContent = cell.title = value;
  } else if (unit === "id") {
    cell.textContent = Number.isNaN(value) ? "" : String(value);
  } else {
    const known = /** @type {Unit} */ (unit);
    const estimated = !Number.isNaN(value) && column.isEstimate?.(row);
    cell.textContent = (estimated ? "~" : "") + format(value, known);
    cell.title = formatExact(value, known) + (estimated ? ", estimated" : "");
    cell.classList.toggle("faint", !value);
    if (whole) {
      const share = (100 * value) / whole;
      cell.append(span("share", share ? format(share, "percent") : ""));
      cell.classList.add("metered");
      cell.style.setProperty("--share", `${share || 0}%`);
    }
  }
  return cell;
}

/** @template Row */
export class Table {
  /** @type {Contents<Row>} */
  #contents = { columns: [], rows: [] };
  /** @type {Row[]} */
  #rows = [];
  #cursor = -1;
  #head = element("thead");
  #body = element("tbody");
  #on;

  /**
   * @param {string} label
   * @param {{sort?: (sort: string) => void,
   *   pick?: (row: Row, event: MouseEvent | KeyboardEvent) => void}} on
   */
  constructor(label, on) {
    this.#on = on;
    this.table = element("table", { role: "grid", "aria-label": label }, this.#head, this.#body);
    this.root = div("table", this.table);
    this.root.tabIndex = 0;
    this.root.addEventListener("scroll", () => this.#drawRows());
    new ResizeObserver(() => this.#drawRows()).observe(this.root);
    onKeys(this.root, {
      ArrowDown: (event) => this.#step(1, event),
      ArrowUp: (event) => this.#step(-1, event),
    });
  }

  /** @param {Contents<Row>} contents */
  show(contents) {
    const focused = [...this.#head.querySelectorAll("button")].indexOf(
      /** @type {HTMLButtonElement} */ (document.activeElement),
    );
    this.#contents = contents;
    this.#rows = sorted(contents);
    this.table.setAttribute("aria-rowcount", String(this.#rows.length + 1));
    const { columns, sum } = contents;
    fill(
      this.#head,
      element("tr", {}, ...columns.map((column) => this.#makeHeading(column))),
      sum && element("tr", { class: "sum" }, ...columns.map((column) => makeCell(column, sum))),
    );
    this.#head.querySelectorAll("button")[focused]?.focus();
    this.#drawRows();
  }

  /** @param {number} index Scrolls to the row, unless it is in view. */
  reveal(index) {
    const top = index * ROW_HEIGHT;
    const room = this.root.clientHeight - this.#head.offsetHeight - ROW_HEIGHT;
    this.root.scrollTop = Math.min(Math.max(this.root.scrollTop, top - room), top);
  }

  /** @param {Column<Row>} column */
  #makeHeading({ name, label = name, help, unit }) {
    const heading = element("th", { class: unit, scope: "col", title: help }, label);
    const { sort } = this.#contents;
    if (!this.#on.sort) return heading;
    const [down, up] = [name, `+${name}`];
    if (sort === down || sort === up) {
      heading.setAttribute("aria-sort", sort === up ? "ascending" : "descending");
    }
    const upNext = sort === down || (sort !== up && (unit === "name" || unit === "text"));
    const control = element("button", { type: "button" }, label);
    control.addEventListener("click", () => this.#on.sort?.(upNext ? up : down));
    fill(heading, control);
    return heading;
  }

  /**
   * @param {number} by
   * @param {KeyboardEvent} event
   */
  #step(by, event) {
    const index = Math.min(Math.max(this.#cursor + by, 0), this.#rows.length - 1);
    if (index === this.#cursor) return;
    this.#cursor = index;
    this.reveal(index);
    this.#on.pick?.(this.#rows[index], event);
  }

  #drawRows() {
    const { columns, isSelected, classOf } = this.#contents;
    const count = this.#rows.length;
    const room = Math.ceil(this.root.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const top = Math.floor(this.root.scrollTop / ROW_HEIGHT) - SPARE_ROWS;
    const first = Math.max(Math.min(top, count - room), 0);
    const lines = this.#rows.slice(first, first + room).map((row, offset) => {
      const attributes = {
        class: classOf?.(row),
        "aria-rowindex": String(first + offset + 2),
        "aria-selected": isSelected && String(isSelected(row)),
      };
      const line = element("tr", attributes, ...columns.map((column) => makeCell(column, row)));
      line.addEventListener("click", (event) => {
        this.#cursor = first + offset;
        this.#on.pick?.(row, event);
      });
      return line;
    });
    const [above, below] = [first, count - first - lines.length].map((rows) => {
      const filler = element("tr", { "aria-hidden": "true" });
      filler.style.height = `${rows * ROW_HEIGHT}px`;
      return filler;
    });
    fill(this.#body, above, ...lines, below);
  }
}
