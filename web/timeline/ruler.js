// What stands above and over the tracks: the overview, the times, and the selected range.
import { timeOnCpu } from "../analysis/metrics.js";
import { linearScale } from "../draw/scale.js";
import { format, formatTime } from "../ui/format.js";
import { HEADER, OVERVIEW } from "./layout.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Surface } from "../draw/surface.js" */
/** @import { Layout } from "./layout.js" */

const OVERVIEW_STEPS = 400;

/**
 * How busy all threads are through the trace, as a share of the busiest moment.
 * @param {Trace} trace
 */
export function measureActivity({
  executions,
  samples,
  extent: [from, to],
  binLength,
  hasLengths,
}) {
  const steps = Math.min(OVERVIEW_STEPS, Math.ceil((to - from) / (binLength || 1)));
  const activity = new Float64Array(steps);
  const stepOf = (/** @type {number} */ time) => ((time - from) / (to - from)) * steps;
  for (let row = 0; row < executions.count; row++) {
    const start = stepOf(executions.start[row]);
    const end = Math.min(stepOf(executions.start[row] + timeOnCpu(executions, row)), steps);
    for (let step = Math.max(Math.floor(start), 0); step < end; step++) {
      activity[step] += Math.min(end, step + 1) - Math.max(start, step);
    }
  }
  for (let row = 0; !hasLengths && row < samples.count; row++) {
    activity[Math.floor(stepOf(samples.time[row]))] += samples.merged[row] || 1;
  }
  const most = Math.max(...activity) || 1;
  return activity.map((amount) => amount / most);
}

/**
 * @param {Surface} surface
 * @param {Layout} layout
 * @param {{activity: Float64Array, extent: number[], time: number[]}} whole
 */
export function paintOverview(surface, { left, width, view }, { activity, extent, time }) {
  const { context, theme } = surface;
  const xOf = (/** @type {number} */ at) =>
    left + ((at - extent[0]) / (extent[1] - extent[0])) * width;
  surface.box(0, 0, surface.width, HEADER, theme.surface);
  surface.text("Whole trace", 10, OVERVIEW / 2, { colour: theme.faint, room: left - 14 });
  context.beginPath();
  context.moveTo(left, OVERVIEW);
  activity.forEach((share, step) => {
    const y = OVERVIEW - share * (OVERVIEW - 4);
    context.lineTo(left + (step / activity.length) * width, y);
    context.lineTo(left + ((step + 1) / activity.length) * width, y);
  });
  context.lineTo(left + width, OVERVIEW);
  context.fillStyle = theme.unknown;
  context.fill();
  if (time.length)
    surface.box(xOf(time[0]), OVERVIEW - 3, xOf(time[1]) - xOf(time[0]), 3, theme.accent);
  if (view !== extent) {
    const [x, span] = [xOf(view[0]), Math.max(xOf(view[1]) - xOf(view[0]), 2)];
    surface.box(x, 0, span, OVERVIEW, `${theme.accent}30`);
    for (const edge of [x, x + span - 1]) surface.box(edge, 0, 1, OVERVIEW, theme.accent);
  }
  surface.box(0, OVERVIEW, surface.width, 1, theme.grid);
}

/**
 * @param {Surface} surface
 * @param {Layout} layout
 */
export function paintTimes(surface, layout) {
  const { theme } = surface;
  const [from, to] = layout.view;
  const ticks = linearScale(from, to).ticks(Math.max(layout.width / 100, 2));
  const step = ticks[1] - ticks[0] || to - from;
  for (const time of ticks) {
    const [x, text] = [layout.xOf(time), formatTime(time, step, to)];
    surface.box(x, OVERVIEW + 5, 1, HEADER - OVERVIEW - 5, theme.line);
    if (x + 5 + surface.measure(text) > surface.width) continue;
    surface.text(text, x + 5, (OVERVIEW + HEADER) / 2, { colour: theme.faint });
  }
  surface.box(0, HEADER - 1, surface.width, 1, theme.line);
  surface.box(layout.left - 1, 0, 1, surface.height, theme.line);
}

/**
 * Veils what lies outside a range, and writes its length over it.
 * @param {Surface} surface
 * @param {Layout} layout
 * @param {number[]} range
 */
export function paintRange(surface, layout, range) {
  if (!range.length) return;
  const { theme, width, height } = surface;
  const [from, to] = range.map((time) => Math.min(Math.max(layout.xOf(time), layout.left), width));
  surface.box(layout.left, HEADER, from - layout.left, height, `${theme.surface}a8`);
  surface.box(to, HEADER, width - to, height, `${theme.surface}a8`);
  if (to <= layout.left || from >= width) return;
  for (const x of [from, to - 1]) surface.box(x, HEADER - 3, 1, height, theme.accent);
  surface.box(from, HEADER - 3, to - from, 3, theme.accent);
  const text = format(range[1] - range[0], "ns");
  const half = surface.measure(text) / 2 + 7;
  const middle = Math.min(Math.max((from + to) / 2, layout.left + half), width - half);
  surface.box(middle - half, OVERVIEW + 3, 2 * half, HEADER - OVERVIEW - 3, theme.accent);
  surface.text(text, middle, (OVERVIEW + HEADER) / 2 + 1, {
    colour: theme.surface,
    align: "center",
  });
}
