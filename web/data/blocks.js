// Reads the compressed blocks that src/export/html/sheet.c wrote into the page.

export class DamagedPage extends Error {}

/** A table of numbers. What is unknown is NaN, or -1 among ids. */
export class Sheet {
  rows = 0;
  /** @type {Map<string, Float64Array>} */
  columns = new Map();
  /** @type {Float64Array | undefined} */
  #unknown;

  /** @param {string | number} name */
  has(name) {
    return this.columns.has(String(name));
  }

  /** @param {string | number} name */
  numbers(name) {
    const column = this.columns.get(String(name));
    if (column) return column;
    this.#unknown ??= new Float64Array(this.rows).fill(NaN);
    return this.#unknown;
  }

  /**
   * Takes a column out of the sheet, in half the memory.
   * @param {string} name
   */
  ids(name) {
    const ids = new Int32Array(this.rows).fill(-1);
    const column = this.columns.get(name);
    for (let row = 0; column && row < ids.length; row++) {
      if (column[row] >= 0) ids[row] = column[row];
    }
    this.columns.delete(name);
    return ids;
  }
}

/** @param {string} text */
function fromBase64(text) {
  const { fromBase64 } = /** @type {{fromBase64?: (text: string) => Uint8Array<ArrayBuffer>}} */ (
    Uint8Array
  );
  if (fromBase64) return fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {Element} block */
function inflate(block) {
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  // A failure reaches the reader too.
  writer.write(fromBase64(block.textContent ?? "")).catch(() => {});
  writer.close().catch(() => {});
  block.remove();
  return new Response(stream.readable);
}

/**
 * Values reach 2^64, so this multiplies where a shift would cut them to 32 bits.
 * @param {Uint8Array} bytes
 * @param {number} rows
 * @param {boolean} signed
 */
function unpack(bytes, rows, signed) {
  const values = new Float64Array(rows);
  for (let row = 0, at = 0; row < rows; row++) {
    const odd = bytes[at] & 1;
    let code = bytes[at] & 0x7f;
    for (let scale = 0x80; bytes[at++] & 0x80; scale *= 0x80) code += (bytes[at] & 0x7f) * scale;
    if (code === 0) values[row] = NaN;
    else if (!signed) values[row] = code - 1;
    else values[row] = odd ? (code - 1) / 2 : -code / 2;
  }
  return values;
}

/**
 * @param {Float64Array} differences
 * @param {Float64Array | null} bases With none, each row's base is the last known value.
 */
function addBases(differences, bases) {
  for (let row = 0, last = 0; row < differences.length; row++) {
    differences[row] += bases ? bases[row] || 0 : last;
    if (!Number.isNaN(differences[row])) last = differences[row];
  }
}

/** @returns {Promise<{description: unknown, sheet: (name: string) => Sheet}>} */
export async function readBlocks() {
  const last = document.getElementById("description");
  const description =
    last &&
    (await inflate(last)
      .json()
      .catch(() => null));
  if (!description) throw new DamagedPage("the file is cut short; copy it again");

  /** @type {Map<string, Sheet>} */
  const sheets = new Map();
  for (const block of document.querySelectorAll("script[data-sheet]")) {
    const {
      sheet: name = "",
      column = "",
      rows,
      base,
    } = /** @type {HTMLElement} */ (block).dataset;
    const sheet = sheets.get(name) ?? new Sheet();
    sheets.set(name, sheet);
    sheet.rows = Number(rows);
    const bytes = new Uint8Array(await inflate(block).arrayBuffer());
    const values = unpack(bytes, sheet.rows, base !== undefined);
    if (base) addBases(values, base === "previous" ? null : sheet.numbers(base));
    sheet.columns.set(column, values);
  }
  return { description, sheet: (name) => sheets.get(name) ?? new Sheet() };
}
