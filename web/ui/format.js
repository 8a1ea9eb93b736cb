// Numbers for people: three digits and a unit. What is unknown is never shown as a number.

/** @import { Unit } from "../analysis/metrics.js" */

export const UNKNOWN = "–";

/** @param {number} value */
function digits(value) {
  return String(Number(value.toPrecision(3)));
}

/**
 * @param {number} value
 * @param {string[]} units Each is a thousand of the one before.
 */
function scaled(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return digits(value) + units[unit];
}

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function format(value, unit) {
  if (Number.isNaN(value)) return UNKNOWN;
  if (unit === "ns") return scaled(value, [" ns", " µs", " ms", " s"]);
  if (unit === "percent") return `${value.toFixed(1)}%`;
  if (unit === "ratio" && value >= 1e-4 && value < 999.5) return value.toPrecision(3);
  return scaled(value, ["", "k", "M", "G", "T", "P"]) + (unit === "rate" ? "/s" : "");
}

/**
 * With all its digits.
 * @param {number} value
 * @param {Unit} unit
 */
export function formatExact(value, unit) {
  if (Number.isNaN(value)) return "unknown";
  const text = value.toLocaleString("en", { maximumFractionDigits: 6 });
  return text + ({ ns: " ns", percent: "%", rate: "/s", count: "", ratio: "" }[unit] ?? "");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A point in time, with enough digits to tell apart those that are `step` from each other.
 * @param {number} time
 * @param {number} step
 * @param {number} largest Chooses the unit.
 */
export function formatTime(time, step, largest = time) {
  const power = Math.min(Math.floor(Math.log10(Math.max(largest, 1)) / 3), 3);
  const decimals = Math.max(3 * power - Math.floor(Math.log10(Math.max(step, 1))), 0);
  return `${(time / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}
