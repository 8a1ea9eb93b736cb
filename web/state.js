// All that the user has chosen. It lives in the URL's fragment, so a link restores the view.

/**
 * Lists and numbers that are empty mean "all" or "none".
 * @typedef {object} State
 * @property {number[]} time The selected range.
 * @property {number[]} threads
 * @property {number[]} cpus
 * @property {number[]} brush Least and most duration, then least and most of `plot`.
 * @property {number[]} zoom The range that the timeline shows.
 * @property {string} rows "thread" or "cpu".
 * @property {string} colour The timeline's metric.
 * @property {string} plot The plot's metric.
 * @property {string} tab
 * @property {string} source Of the flame graph.
 * @property {string} tint The ratio that colours it.
 * @property {boolean} inverted
 * @property {number[]} path The functions that lead to the box that it is zoomed to.
 * @property {string} search
 * @property {number[]} func The function whose details are shown.
 * @property {string} detail "calls" or "lines".
 * @property {string} sortFunctions
 * @property {string} sortThreads
 * @property {string} theme "light" or "dark", or else the system's.
 */

/** @type {State} */
const DEFAULTS = {
  time: [],
  threads: [],
  cpus: [],
  brush: [],
  zoom: [],
  rows: "thread",
  colour: "",
  plot: "",
  tab: "",
  source: "",
  tint: "",
  inverted: false,
  path: [],
  search: "",
  func: [],
  detail: "calls",
  sortFunctions: "",
  sortThreads: "",
  theme: "",
};

const KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));

/** @type {(keyof State)[]} */
export const SELECTION = ["time", "threads", "cpus", "brush"];

/** @param {string} fragment */
function parse(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  const entries = KEYS.map((key) => {
    const [text, fallback] = [given.get(key), DEFAULTS[key]];
    if (!text) return [key, fallback];
    if (typeof fallback === "string") return [key, text];
    if (typeof fallback === "boolean") return [key, text === "true"];
    const numbers = text.split(",").map(Number);
    return [key, numbers.every(Number.isFinite) ? numbers : []];
  });
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {State} state */
function serialize(state) {
  const changed = KEYS.filter((key) => String(state[key]) !== String(DEFAULTS[key]));
  const text = new URLSearchParams(changed.map((key) => [key, String(state[key])])).toString();
  return `#${text.replaceAll("%2C", ",")}`;
}

export class Store {
  /** @type {{keys: (keyof State)[], update: () => void}[]} */
  #watchers = [];
  /** @type {Set<keyof State>} */
  #changed = new Set();
  #saving = 0;
  #mend;

  /** @param {(state: State) => State} mend Makes any state one that the trace can show. */
  constructor(mend) {
    this.#mend = mend;
    this.state = mend(parse(location.hash));
    // A save that was due may have put the old address back before this event arrives.
    addEventListener("hashchange", ({ newURL }) => this.set(parse(new URL(newURL).hash)));
  }

  /** @param {Partial<State>} changes Watchers hear of them once, before the next frame. */
  set(changes) {
    const next = this.#mend({ ...this.state, ...changes });
    const keys = KEYS.filter((key) => String(next[key]) !== String(this.state[key]));
    this.state = next;
    if (keys.length) this.touch(keys);
  }

  /** @param {(keyof State)[]} keys Tells their watchers, whether or not they changed. */
  touch(keys) {
    if (!this.#changed.size) requestAnimationFrame(() => this.#notify());
    for (const key of keys) this.#changed.add(key);
  }

  /**
   * @param {(keyof State)[]} keys
   * @param {() => void} update
   */
  watch(keys, update) {
    this.#watchers.push({ keys, update });
  }

  #notify() {
    const changed = this.#changed;
    this.#changed = new Set();
    for (const { keys, update } of this.#watchers) {
      if (keys.some((key) => changed.has(key))) update();
    }
    // Browsers limit how often the address may change.
    clearTimeout(this.#saving);
    this.#saving = window.setTimeout(
      () => history.replaceState(null, "", serialize(this.state)),
      200,
    );
  }
}
