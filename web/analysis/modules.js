// Which modules matter most, so that the few colours there are go to those.

/** @import { Trace } from "../data/trace.js" */

/**
 * The names of the modules outside the kernel, by the area that they take in the flame graphs of
 * the whole trace. Generated code has many modules of one name, which count as one.
 * @param {Trace} trace
 */
export function rankModules({ calls, samples, executions, functions, modules }) {
  const through = new Float64Array(calls.func.length);
  for (const stacks of [samples.stack, executions.waitStack]) {
    for (const stack of stacks) {
      if (stack >= 0 && calls.ofStack[stack] >= 0) through[calls.ofStack[stack]]++;
    }
  }
  /** @type {Map<string, number>} */
  const areas = new Map();
  for (let node = through.length - 1; node >= 0; node--) {
    if (calls.parent[node] >= 0) through[calls.parent[node]] += through[node];
    const module = modules[functions[calls.func[node]]?.module];
    if (!module || module.inKernel) continue;
    areas.set(module.name, (areas.get(module.name) ?? 0) + through[node]);
  }
  return [...areas].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}
