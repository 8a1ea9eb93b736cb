// Says what colours mean.
import { shareColour, toCss } from "../draw/colours.js";
import { span, swatch } from "./dom.js";
import { format } from "./format.js";

/** @import { Unit } from "../analysis/metrics.js" */
/** @import { Share } from "../data/trace.js" */
/** @import { Scale } from "../draw/scale.js" */

/**
 * @param {Scale} scale
 * @param {Unit} unit
 */
export function rampKey(scale, unit) {
  const ramp = span("swatch ramp");
  ramp.title = `The middle is ${format(scale.valueAt(0.5), unit)}`;
  return span("key", format(scale.least, unit), ramp, format(scale.most, unit));
}

/** @param {Share[]} shares */
export function shareKeys(shares) {
  return shares
    .filter((share) => !share.parent)
    .map(({ name }) => span("key", swatch(toCss(shareColour(name))), name.replaceAll("_", " ")));
}

/** @param {"unknown" | "estimated" | "ready" | "migration" | "wake-up" | "samples"} mark */
export function markKey(mark) {
  return span("key", span(`swatch is-${mark}`), mark);
}
