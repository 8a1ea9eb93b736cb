// The boxes of a flame graph. A box finds its children only when asked, since most are too narrow
// ever to be drawn.

/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Box
 * @property {number} func -1 for what has no stack, and for the root.
 * @property {Float64Array} total By event.
 * @property {() => Box[]} children
 */

/**
 * @param {Float64Array} total
 * @param {Float64Array} amounts
 * @param {number} slot
 */
function addAmounts(total, amounts, slot) {
  for (let event = 0; event < total.length; event++) {
    total[event] += amounts[slot * total.length + event];
  }
}

/**
 * @param {number} func
 * @param {Float64Array} total
 * @param {() => Box[]} find
 * @returns {Box}
 */
function lazyBox(func, total, find) {
  /** @type {Box[] | undefined} */
  let found;
  const children = () => {
    found ??= find();
    return found;
  };
  return { func, total, children };
}

/**
 * From the outermost callers to the leaves.
 * @param {Profile} profile
 */
export function callTree({ tree, leaves, amounts, width, sums }) {
  // Here a node goes by its id plus one. The root is 0, and what has no stack comes last.
  const stackless = tree.parent.length + 1;
  const totals = new Float64Array((stackless + 1) * width);
  const reached = new Uint8Array(stackless + 1);
  leaves.forEach((leaf, slot) => {
    const node = leaf < 0 ? stackless : leaf + 1;
    for (let e = 0; e < width; e++) totals[node * width + e] = amounts[slot * width + e];
    reached[node] = 1;
  });
  const firstChild = new Int32Array(stackless + 1);
  const sibling = new Int32Array(stackless + 1);
  for (let node = stackless; node > 0; node--) {
    if (!reached[node]) continue;
    const parent = node === stackless ? 0 : tree.parent[node - 1] + 1;
    for (let e = 0; e < width; e++) totals[parent * width + e] += totals[node * width + e];
    reached[parent] = 1;
    sibling[node] = firstChild[parent];
    firstChild[parent] = node;
  }

  /** @type {(parent: number) => Box[]} */
  const childrenOf = (parent) => {
    const boxes = [];
    for (let node = firstChild[parent]; node; node = sibling[node]) {
      const total = totals.subarray(node * width, (node + 1) * width);
      boxes.push(lazyBox(tree.func[node - 1] ?? -1, total, childrenOf.bind(null, node)));
    }
    return boxes;
  };
  return lazyBox(-1, sums, () => childrenOf(0));
}

/**
 * From the leaves to their callers.
 * @param {Profile} profile
 */
export function invertedTree({ tree, leaves, amounts, width, sums }) {
  /**
   * Sorts stacks into boxes by the function that each has been followed up to.
   * @param {number[]} nodes
   * @param {number[]} slots Of their leaves.
   * @returns {Box[]}
   */
  const group = (nodes, slots) => {
    /** @type {Map<number, {total: Float64Array, nodes: number[], slots: number[]}>} */
    const groups = new Map();
    nodes.forEach((node, i) => {
      const func = tree.func[node] ?? -1;
      let found = groups.get(func);
      if (!found) {
        found = { total: new Float64Array(width), nodes: [], slots: [] };
        groups.set(func, found);
      }
      addAmounts(found.total, amounts, slots[i]);
      if (tree.parent[node] >= 0) {
        found.nodes.push(tree.parent[node]);
        found.slots.push(slots[i]);
      }
    });
    return Array.from(groups, ([func, g]) => lazyBox(func, g.total, () => group(g.nodes, g.slots)));
  };
  return lazyBox(-1, sums, () => group(leaves, [...leaves.keys()]));
}

/**
 * @param {number} event
 * @returns {(a: Box, b: Box) => number}
 */
export function heaviestFirst(event) {
  return (a, b) => b.total[event] - a.total[event] || a.func - b.func;
}

/**
 * @typedef {object} Placed
 * @property {Box} box
 * @property {Placed | null} parent
 * @property {number} x As a fraction of the whole width, like `width`.
 * @property {number} width
 */

/**
 * The boxes of each depth, from left to right, the heaviest first. The boxes on `path` take the
 * whole width; `zoomed` says how many of them were found.
 * @param {Box} root
 * @param {{event: number, path: number[], narrowest: number}} how
 */
export function layOut(root, { event, path, narrowest }) {
  /** @type {Placed[][]} */
  const levels = [[{ box: root, parent: null, x: 0, width: 1 }]];
  for (const func of path) {
    const [parent] = levels[levels.length - 1];
    const box = parent.box.children().find((box) => box.func === func && box.total[event] > 0);
    if (!box) break;
    levels.push([{ box, parent, x: 0, width: 1 }]);
  }
  const zoomed = levels.length - 1;
  const whole = levels[zoomed][0].box.total[event];
  for (;;) {
    /** @type {Placed[]} */
    const level = [];
    for (const parent of levels[levels.length - 1]) {
      let { x } = parent;
      const wide = parent.box.children().filter((box) => box.total[event] / whole >= narrowest);
      for (const box of wide.sort(heaviestFirst(event))) {
        const width = box.total[event] / whole;
        level.push({ box, parent, x, width });
        x += width;
      }
    }
    if (!level.length) return { levels, zoomed };
    levels.push(level);
  }
}
