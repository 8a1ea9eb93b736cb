// The selected samples and waits, added up by stack, and from there by function, call or line.

/** @import { Event, Trace, Tree } from "../data/trace.js" */
/** @import { Selection } from "./selection.js" */

/**
 * A leaf is a node at which stacks end, or -1 for what has no stack. Amounts are by leaf and then
 * by event: weights, or numbers of samples for a source that has no weights.
 * @typedef {{tree: Tree, width: number, leaves: number[], amounts: Float64Array,
 *   sums: Float64Array}} Profile
 */

/** @typedef {{key: number, self: Float64Array, total: Float64Array}} Row Amounts are by event. */

/** No source has such a name. */
export const WAITS = "off-CPU";

/**
 * The sources, and then the waits if they have stacks.
 * @param {Trace} trace
 * @returns {Event[]}
 */
export function profileEvents(trace) {
  const events = trace.sources.events.map((e) => ({ ...e, unit: e.weighed ? e.unit : "count" }));
  const hasWaits = trace.executions.waitStack.some((stack) => stack >= 0);
  return hasWaits ? [...events, { name: WAITS, unit: "ns", weighed: true }] : events;
}

/**
 * @param {Selection} selection
 * @param {(stack: number, length: number) => void} add
 */
function visitWaits(selection, add) {
  const all = selection.trace.executions;
  for (let row = 0; row < all.count; row++) {
    if (!selection.admits(all.thread[row], all.cpu[row], row)) continue;
    let length = selection.overlap(all.left[row], all.start[row]);
    if (all.merged[row] > 0 && selection.slice(all.start[row], all.end[row]).selected) {
      length = all.offCpu[row];
    }
    if (length > 0) add(all.waitStack[row], length);
  }
}

/**
 * @param {Selection} selection
 * @param {Tree} tree
 * @returns {Profile}
 */
export function buildProfile(selection, tree) {
  const { samples, sources } = selection.trace;
  const width = profileEvents(selection.trace).length;
  /** @type {number[]} */
  const leaves = [];
  const slotOf = new Int32Array(tree.parent.length + 1).fill(-1);
  const amounts = new Float64Array((tree.ofStack.length + 1) * width);
  const sums = new Float64Array(width);
  /** @type {(stack: number, event: number, amount: number) => void} */
  const add = (stack, event, amount) => {
    const node = stack < 0 ? -1 : tree.ofStack[stack];
    if (slotOf[node + 1] < 0) slotOf[node + 1] = leaves.push(node) - 1;
    amounts[slotOf[node + 1] * width + event] += amount;
    sums[event] += amount;
  };

  for (let row = 0; row < samples.count; row++) {
    if (!selection.hasSample(row)) continue;
    const source = samples.source[row];
    const { weighed } = sources.events[source];
    add(
      samples.stack[row],
      source,
      weighed ? selection.weight(row) || 0 : samples.merged[row] || 1,
    );
  }
  if (width > sources.events.length) {
    visitWaits(selection, (stack, length) => add(stack, width - 1, length));
  }
  return { tree, width, leaves, amounts, sums };
}

/** Rows by a small key. A stack adds to a row once, however often a recursion passes through it. */
class Ledger {
  /**
   * @param {Profile} profile
   * @param {number} keys
   */
  constructor({ width, amounts }, keys) {
    this.width = width;
    this.amounts = amounts;
    this.charged = new Int32Array(keys).fill(-1);
    this.self = new Float64Array(keys * width);
    this.total = new Float64Array(keys * width);
  }

  /**
   * Stacks are walked from the leaf, so the step that is a row's self comes first.
   * @param {number} key
   * @param {number} slot Of the leaf.
   * @param {boolean} isSelf
   */
  charge(key, slot, isSelf) {
    if (this.charged[key] === slot) return;
    this.charged[key] = slot;
    for (let event = 0; event < this.width; event++) {
      const amount = this.amounts[slot * this.width + event];
      this.total[key * this.width + event] += amount;
      if (isSelf) this.self[key * this.width + event] += amount;
    }
  }

  /** @returns {Row[]} */
  rows() {
    const rows = [];
    for (let key = 0; key < this.charged.length; key++) {
      if (this.charged[key] < 0) continue;
      const [from, to] = [key * this.width, (key + 1) * this.width];
      rows.push({ key, self: this.self.subarray(from, to), total: this.total.subarray(from, to) });
    }
    return rows;
  }
}

/**
 * A row for each function, as `weft report` has.
 * @param {Trace} trace
 * @param {Profile} profile
 */
export function functionRows(trace, profile) {
  const { parent, func } = profile.tree;
  const ledger = new Ledger(profile, trace.functions.length);
  profile.leaves.forEach((leaf, slot) => {
    for (let node = leaf; node >= 0; node = parent[node]) {
      ledger.charge(func[node], slot, node === leaf);
    }
  });
  return ledger.rows();
}

/**
 * One function with its callers and callees, as `weft callers` has them.
 * @param {Trace} trace
 * @param {Profile} profile
 * @param {number} wanted
 */
export function neighbourRows(trace, profile, wanted) {
  const { parent, func } = profile.tree;
  const [own, callers, callees] = [0, 1, 2].map(() => new Ledger(profile, trace.functions.length));
  profile.leaves.forEach((leaf, slot) => {
    for (let node = leaf, below = -1; node >= 0; below = node, node = parent[node]) {
      if (func[node] !== wanted) continue;
      own.charge(wanted, slot, node === leaf);
      if (below >= 0) callees.charge(func[below], slot, below === leaf);
      if (parent[node] >= 0) callers.charge(func[parent[node]], slot, node === leaf);
    }
  });
  return { own: own.rows(), callers: callers.rows(), callees: callees.rows() };
}

/**
 * A row for each line of one function, whose key is one of the line's places.
 * @param {Trace} trace
 * @param {Profile} profile Over `trace.lines`.
 * @param {number} wanted
 */
export function lineRows({ lines, places }, profile, wanted) {
  // Inlining gives one line several places.
  const firstPlace = new Map();
  const keyOf = new Int32Array(places.line.length).fill(-1);
  const ledger = new Ledger(profile, keyOf.length);
  profile.leaves.forEach((leaf, slot) => {
    for (let node = leaf; node >= 0; node = lines.parent[node]) {
      if (lines.func[node] !== wanted) continue;
      const place = lines.place[node];
      if (keyOf[place] < 0) {
        const name = `${places.file[place]}:${places.line[place]}`;
        if (!firstPlace.has(name)) firstPlace.set(name, place);
        keyOf[place] = firstPlace.get(name);
      }
      ledger.charge(keyOf[place], slot, node === leaf);
    }
  });
  return ledger.rows();
}

/**
 * The function with the most self in an event, or -1.
 * @param {Trace} trace
 * @param {Profile} profile
 * @param {number} event
 */
export function hottestFunction(trace, { tree, leaves, amounts, width }, event) {
  const self = new Float64Array(trace.functions.length);
  let best = -1;
  leaves.forEach((leaf, slot) => {
    if (leaf < 0) return;
    const func = tree.func[leaf];
    self[func] += amounts[slot * width + event];
    if (self[func] > (self[best] ?? 0)) best = func;
  });
  return best;
}

/**
 * The amount of the stacks that pass through any of some functions.
 * @param {Profile} profile
 * @param {boolean[]} matches By function.
 * @param {number} event
 */
export function amountThrough({ tree, leaves, amounts, width }, matches, event) {
  const through = new Uint8Array(tree.parent.length);
  for (let node = 0; node < through.length; node++) {
    if (matches[tree.func[node]] || through[tree.parent[node]]) through[node] = 1;
  }
  return leaves.reduce((sum, leaf, i) => sum + (through[leaf] ? amounts[i * width + event] : 0), 0);
}
