// How the timeline is coloured: by thread, or by a blend of counts.
import { blendEach } from "../analysis/metrics.js";
import { rampColour, shareColour } from "../draw/colours.js";
import { fitScale, linearScale } from "../draw/scale.js";
import { markKey, rampKey, shareKeys } from "../ui/legend.js";

/** @import { Blend } from "../analysis/metrics.js" */
/** @import { Trace } from "../data/trace.js" */
/** @typedef {ReturnType<typeof makeColouring>} Colouring */

/** The share of executions at each end that may lie beyond the scale. */
const TRIM = 0.02;

/**
 * Samples have a ratio only together, so their scale comes from each thread's.
 * @param {Trace} trace
 * @param {Blend} blend
 */
function sampledScale({ samples, threads }, blend) {
  const parts = blend.parts();
  const sums = threads.map(() => new Float64Array(parts.length));
  for (let row = 0; row < samples.count; row++) {
    for (let i = 0; i < parts.length; i++) sums[samples.thread[row]][i] += parts[i](row) || 0;
  }
  return linearScale(0, fitScale(sums.map(blend.combine), 5 * TRIM).most * 1.5);
}

/**
 * @param {Trace} trace
 * @param {Blend} blend
 */
export function makeColouring(trace, blend) {
  const count = trace.showsRuns ? trace.executions.count : 0;
  const { shares } = trace.topdown;
  const values = blendEach(blend, count);
  const scale = count ? fitScale(values, TRIM) : sampledScale(trace, blend);
  return {
    blend,
    scale,
    parts: blend.parts(),
    quality: blend.quality(),
    /** If set, the parts are stacked in these colours. */
    bands:
      blend.unit === "shares"
        ? shares.filter((share) => !share.parent).map((share) => shareColour(share.name))
        : null,
    /** @type {(ramp: Uint32Array, row: number) => number | null} Null if it is unknown. */
    colourOf: (ramp, row) =>
      Number.isNaN(values[row]) ? null : rampColour(ramp, scale.place(values[row])),
    legend: () => [
      ...(blend.unit === "shares" ? shareKeys(shares) : [rampKey(scale, blend.unit)]),
      markKey("estimated"),
      markKey("unknown"),
    ],
  };
}
