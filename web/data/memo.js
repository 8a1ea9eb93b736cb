// Functions that keep their results.

/**
 * A function that computes only the first time.
 * @template T
 * @param {() => T} compute
 * @returns {() => T}
 */
export function once(compute) {
  /** @type {{value: T} | undefined} */
  let kept;
  return () => {
    kept ??= { value: compute() };
    return kept.value;
  };
}

/**
 * A function that computes again only when its key has changed.
 * @template T
 * @param {() => unknown} key
 * @param {() => T} compute
 * @returns {() => T}
 */
export function cached(key, compute) {
  /** @type {{key: string, value: T} | undefined} */
  let last;
  return () => {
    const now = JSON.stringify(key());
    if (last?.key !== now) last = { key: now, value: compute() };
    return last.value;
  };
}
