// Colours that readers with any common colour blindness can tell apart: Okabe and Ito's for
// categories, and viridis, whose lightness rises steadily, for quantities.

/** @typedef {number} Pixel Opaque, with its bytes in the order of an ImageData. */

const CATEGORIES = ["#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#d8cb3a"];

/** @type {Record<string, string>} */
const SHARES = {
  frontend_bound: "#56b4e9",
  bad_speculation: "#cc79a7",
  retiring: "#009e73",
  backend_bound: "#e69f00",
  smt_contention: "#0072b2",
};

const bytes = new Uint8Array([0, 0, 0, 255]);
const word = new Uint32Array(bytes.buffer);

/** @param {string} hex As in "#0072b2". */
export function toPixel(hex) {
  bytes.set([...[1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16)), 255]);
  return word[0];
}

/** @param {Pixel} pixel */
export function toCss(pixel) {
  word[0] = pixel;
  return `rgb(${bytes[0]} ${bytes[1]} ${bytes[2]})`;
}

/**
 * @param {Pixel} a
 * @param {Pixel} b
 * @param {number} share Of `b`.
 */
export function mix(a, b, share) {
  let mixed = 0;
  for (let shift = 0; shift < 32; shift += 8) {
    const [from, to] = [(a >>> shift) & 255, (b >>> shift) & 255];
    mixed |= Math.round(from + (to - from) * share) << shift;
  }
  return mixed >>> 0;
}

/** @param {Pixel} background The colour of text that can be read on it. */
export function inkOn(background) {
  word[0] = background;
  return 0.299 * bytes[0] + 0.587 * bytes[1] + 0.114 * bytes[2] > 125 ? "#10151c" : "#ffffff";
}

const categories = CATEGORIES.map(toPixel);

/** @param {number} index */
export function categoryColour(index) {
  return categories[index % categories.length];
}

/** @param {string} name Of a share of level 1. */
export function shareColour(name) {
  return toPixel(SHARES[name]);
}

/** @param {string} list Of evenly spaced colours, as in a CSS gradient. */
function makeRamp(list) {
  const stops = list.split(",").map((stop) => toPixel(stop.trim()));
  return Uint32Array.from({ length: 256 }, (_, index) => {
    const at = (index / 256) * (stops.length - 1);
    return mix(stops[Math.floor(at)], stops[Math.floor(at) + 1], at % 1);
  });
}

/**
 * @param {Uint32Array} ramp A theme's.
 * @param {number} fraction What lies beyond 0 or 1 gets the colour of that end.
 */
export function rampColour(ramp, fraction) {
  return ramp[Math.floor(Math.min(Math.max(fraction, 0), 1) * 255)];
}

/** @typedef {ReturnType<typeof readTheme>} Theme */

/** The style sheet's colours, for canvases. */
export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const get = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  return {
    surface: get("surface"),
    raised: get("raised"),
    line: get("line"),
    grid: get("grid"),
    ink: get("ink"),
    faint: get("faint"),
    accent: get("accent"),
    selected: get("selected"),
    unknown: get("unknown"),
    ramp: makeRamp(get("ramp")),
    font: `11px ${get("font")}`,
  };
}
