// Maps values to positions from 0 to 1, for axes and for colours.

/**
 * @typedef {object} Scale
 * @property {number} least
 * @property {number} most
 * @property {(value: number) => number} place
 * @property {(position: number) => number} valueAt
 * @property {(count: number) => number[]} ticks About that many round values, or fewer.
 */

/** @param {number} least The smallest of 1, 2 or 5 times a power of ten that is no less. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {number} least
 * @param {number} most
 * @returns {Scale}
 */
export function linearScale(least, most) {
  const range = most - least || most || 1;
  return {
    least,
    most: least + range,
    place: (value) => (value - least) / range,
    valueAt: (position) => least + position * range,
    ticks(count) {
      const step = roundStep(range / Math.max(count, 1));
      const first = Math.ceil(least / step);
      const length = Math.floor((least + range) / step) - first + 1;
      return Array.from({ length }, (_, index) => (first + index) * step);
    },
  };
}

/**
 * Logarithmic, except below `knee`, so that 0 has a place too.
 * @param {number} least
 * @param {number} most
 * @param {number} knee
 * @returns {Scale}
 */
function logScale(least, most, knee) {
  const bend = (/** @type {number} */ value) => Math.log(1 + value / knee);
  const [low, range] = [bend(least), bend(most) - bend(least)];
  const place = (/** @type {number} */ value) => (bend(value) - low) / range;
  return {
    least,
    most,
    place,
    valueAt: (position) => knee * Math.expm1(low + position * range),
    ticks(count) {
      const ticks = least ? [] : [0];
      for (let power = Math.ceil(Math.log10(least || knee)); 10 ** power <= most; power++) {
        const last = ticks[ticks.length - 1];
        if (!ticks.length || place(10 ** power) - place(last) >= 1 / count) ticks.push(10 ** power);
      }
      return ticks;
    },
  };
}

/**
 * A scale that suits some values, which are never negative. It is logarithmic if a linear one
 * would crowd most of them together.
 * @param {ArrayLike<number>} values
 * @param {number} trim The share at each end that may fall outside.
 */
export function fitScale(values, trim = 0) {
  const stride = Math.ceil(values.length / 20000);
  const some = [];
  let [least, most] = [Infinity, 0];
  for (let i = 0; i < values.length; i++) {
    if (!(values[i] >= 0)) continue;
    least = Math.min(least, values[i]);
    most = Math.max(most, values[i]);
    if (i % stride === 0) some.push(values[i]);
  }
  if (least > most) return linearScale(0, 1);
  const all = Float64Array.from(some).sort();
  const positive = all.filter((value) => value > 0);
  /** @type {(sorted: Float64Array, share: number) => number} */
  const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];
  if (trim && positive.length) {
    [least, most] = [quantile(all, trim), quantile(positive, 1 - trim)];
  }
  if (most > 30 * quantile(positive, 0.25)) {
    return logScale(least, most, least || Math.min(positive[0], most / 100));
  }
  // Equal values go in the middle, where they do not pass for the highest.
  if (least === most) return linearScale(0, 2 * most);
  return linearScale(least < most / 4 ? 0 : least, most);
}
