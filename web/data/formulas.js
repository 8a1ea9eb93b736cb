// Evaluates the formulas that weft put into the page, so that none is defined here.
// NaN stands for null, and spreads as null does.

/** @typedef {number | {column: number} | {op: string, operands: Tree[]}} Tree */
/** @typedef {{name: string, help: string | null, tree: Tree}} Definition */
/** @typedef {(inputs: ArrayLike<number>) => number} Evaluator */

/**
 * @typedef {object} Formula
 * @property {string} name
 * @property {string} help
 * @property {Evaluator} evaluate
 * @property {number[]} inputs The indexes that it reads.
 */

/** @type {Record<string, (a: Evaluator, b: Evaluator) => Evaluator>} */
const OPERATORS = {
  "+": (a, b) => (inputs) => a(inputs) + b(inputs),
  "-": (a, b) => (inputs) => a(inputs) - b(inputs),
  "*": (a, b) => (inputs) => a(inputs) * b(inputs),
  "/": (a, b) => (inputs) => a(inputs) / (b(inputs) || NaN),
  min: (a, b) => (inputs) => Math.min(a(inputs), b(inputs)),
  max: (a, b) => (inputs) => Math.max(a(inputs), b(inputs)),
  coalesce: (a, b) => (inputs) => {
    const value = a(inputs);
    return Number.isNaN(value) ? b(inputs) : value;
  },
};

/**
 * A tree's columns are the inputs, and after them the formulas before it.
 * @param {Definition[]} definitions
 * @param {number} inputCount
 */
export function compile(definitions, inputCount) {
  /** @type {Formula[]} */
  const formulas = [];
  for (const { name, help, tree } of definitions) {
    /** @type {Set<number>} */
    const used = new Set();
    /** @type {(tree: Tree) => Evaluator} */
    const build = (tree) => {
      if (typeof tree === "number") return () => tree;
      if ("op" in tree) return tree.operands.map(build).reduce(OPERATORS[tree.op]);
      const earlier = formulas[tree.column - inputCount];
      for (const input of earlier?.inputs ?? [tree.column]) used.add(input);
      return earlier?.evaluate ?? ((inputs) => inputs[tree.column]);
    };
    formulas.push({ name, help: help ?? "", evaluate: build(tree), inputs: [...used] });
  }
  return formulas;
}

/**
 * Adds to a total that may still be unknown.
 * @param {Float64Array} totals
 * @param {number} index
 * @param {number} value
 */
export function addKnown(totals, index, value) {
  if (!Number.isNaN(value)) totals[index] = (totals[index] || 0) + value;
}

/** @param {number} length */
export function unknowns(length) {
  return new Float64Array(length).fill(NaN);
}
