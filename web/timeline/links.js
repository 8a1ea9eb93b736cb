// The wake-ups and CPU changes of the selected threads.

/** @import { Trace } from "../data/trace.js" */
/** @import { Surface } from "../draw/surface.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Lane, Track } from "./tracks.js" */

/** In pixels. Marks that would be closer together than this are left out. */
const SPACING = 14;
export const MOST_LINKED_THREADS = 8;

/**
 * Visits a lane's rows in view that `count` is not 0 for, but no more than one in each stretch.
 * @param {Layout} layout
 * @param {Lane} lane
 * @param {Float64Array} counts Running totals.
 * @param {(row: number, index: number) => void} visit
 */
function visitSparsely(layout, lane, counts, visit) {
  for (let index = lane.find(layout.view[0]); index < lane.rows.length; ) {
    let [low, high] = [index, lane.rows.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (counts[middle + 1] > counts[index]) high = middle;
      else low = middle + 1;
    }
    if (low === lane.rows.length) return;
    visit(lane.rows[low], low);
    if (lane.starts[low] > layout.view[1]) return;
    index = lane.find(lane.starts[low] + SPACING * layout.grain, low + 1);
  }
}

/**
 * @param {Surface} surface
 * @param {number[]} points x and y of each corner.
 * @param {"fill" | "stroke"} how
 */
function path({ context }, points, how) {
  context.beginPath();
  for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
  context[how]();
}

/**
 * @param {Surface} surface
 * @param {Layout} layout
 * @param {Trace} trace
 * @param {{threads: number[], byCpu: boolean, threadTracks: Map<number, Track>}} chosen
 */
export function paintLinks(surface, layout, trace, { threads, byCpu, threadTracks }) {
  const { context, theme } = surface;
  const all = trace.executions;
  const indexOf = new Map(layout.tracks.map((track, index) => [track.id, index]));
  const yOf = (/** @type {number} */ id) =>
    layout.topOf(indexOf.get(id) ?? NaN) + layout.bar.top + layout.bar.height / 2;
  const ownY = (/** @type {number} */ row) => yOf(byCpu ? all.cpu[row] : all.thread[row]);
  /** @type {(thread: number, time: number) => number} NaN if it was not seen to run then. */
  const wakerY = (thread, time) => {
    if (!byCpu) return yOf(thread);
    const lane = threadTracks.get(thread)?.runs;
    const index = lane?.find(time) ?? 0;
    return lane && lane.starts[index] <= time ? yOf(all.cpu[lane.rows[index]]) : NaN;
  };

  for (const thread of threads) {
    const lane = threadTracks.get(thread)?.runs;
    if (!lane) continue;
    const [moves, wakes] = lane.totals("links", null, 2, (row, figures) => {
      figures[0] = all.migrations[row] || 0;
      figures[1] = Number(all.wakerKind[row] > 0 && all.wasReady[row] > 0);
    });

    context.fillStyle = context.strokeStyle = theme.accent;
    visitSparsely(layout, lane, wakes, (row) => {
      const [x, y] = [layout.xOf(all.unblocked[row]), ownY(row)];
      const [start, from] = [
        layout.xOf(all.start[row]),
        wakerY(all.waker[row], all.unblocked[row]),
      ];
      path(surface, [x, Number.isNaN(from) ? y : from, x, y, start, y], "stroke");
      path(surface, [start, y, start - 5, y - 3.5, start - 5, y + 3.5], "fill");
      if (!Number.isNaN(from)) surface.box(x - 1.5, from - 1.5, 3, 3, theme.accent);
    });

    context.fillStyle = context.strokeStyle = theme.ink;
    visitSparsely(layout, lane, moves, (row, index) => {
      const [x, y] = [layout.xOf(lane.starts[index]), ownY(row)];
      if (byCpu && index > 0) {
        context.setLineDash([2, 2]);
        path(
          surface,
          [layout.xOf(lane.ends[index - 1]), ownY(lane.rows[index - 1]), x, y],
          "stroke",
        );
        context.setLineDash([]);
      }
      const top = y - layout.bar.height / 2;
      path(surface, [x, top - 3.5, x + 3.5, top, x, top + 3.5, x - 3.5, top], "fill");
    });
  }
}
