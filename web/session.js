// Joins the trace and the state, and keeps what has been computed for the current selection.

import { findMetrics } from "./analysis/metrics.js";
import { buildProfile, profileEvents } from "./analysis/profile.js";
import { Selection } from "./analysis/selection.js";
import { threadTotals } from "./analysis/threads.js";
import { cached } from "./data/memo.js";
import { SELECTION, Store } from "./state.js";

/** @import { Metric } from "./analysis/metrics.js" */
/** @import { Trace } from "./data/trace.js" */
/** @import { State } from "./state.js" */

const LEAST_ZOOM_NS = 20;
const LEAST_ZOOM_BINS = 8;

export class Session {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.metrics = findMetrics(trace);
    this.events = profileEvents(trace);
    this.store = new Store((state) => this.#mend(state));

    const { store } = this;
    const chosen = () => SELECTION.map((key) => store.state[key]);
    /** Changes whenever the selection does. */
    this.selectionKey = chosen;
    /** For each row of executions, whether it is brushed; null if there is no brush. */
    this.brushed = cached(
      () => [store.state.brush, store.state.brush.length && store.state.plot],
      () => this.#brush(),
    );
    this.selection = cached(chosen, () => new Selection(trace, store.state, this.brushed()));
    this.profile = cached(chosen, () => buildProfile(this.selection(), trace.calls));
    this.lineProfile = cached(chosen, () => buildProfile(this.selection(), trace.lines));
    /** The same, but of all threads, for the panels in which threads are chosen. */
    this.anyThread = cached(
      chosen,
      () => new Selection(trace, { ...store.state, threads: [] }, this.brushed()),
    );
    this.threadTotals = cached(
      () => [store.state.time, store.state.cpus, store.state.brush, store.state.plot],
      () => threadTotals(this.anyThread()),
    );
  }

  get state() {
    return this.store.state;
  }

  /** The range that the timeline shows. */
  get view() {
    return this.state.zoom.length ? this.state.zoom : this.trace.extent;
  }

  /** @returns {Metric | undefined} */
  get plotMetric() {
    const { plotted } = this.metrics;
    return plotted.find((metric) => metric.name === this.state.plot) ?? plotted[0];
  }

  /** The index in `events` of what the flame graph and a function's details show. */
  get event() {
    const named = this.events.findIndex((event) => event.name === this.state.source);
    return Math.max(named, 0);
  }

  /**
   * Selects one thread or CPU alone, or none if it was so; with `add`, it joins or leaves the rest.
   * @param {"threads" | "cpus"} key
   * @param {number} id
   * @param {boolean} add
   */
  toggle(key, id, add) {
    const now = this.state[key];
    const others = now.filter((other) => other !== id);
    const leaves = now.includes(id) && (add || !others.length);
    this.store.set({ [key]: [...(add ? others : []), ...(leaves ? [] : [id])] });
  }

  clearSelection() {
    this.store.set({ time: [], threads: [], cpus: [], brush: [] });
  }

  #brush() {
    const metric = this.plotMetric;
    if (!this.state.brush.length || !metric) return null;
    const [shortest, longest, least, most] = this.state.brush;
    const { start, end, count } = this.trace.executions;
    const values = metric.values();
    const brushed = new Uint8Array(count);
    for (let row = 0; row < count; row++) {
      const length = end[row] - start[row];
      const value = values[row];
      if (length >= shortest && length <= longest && value >= least && value <= most) {
        brushed[row] = 1;
      }
    }
    return brushed;
  }

  /**
   * A link may have been edited, or made for another trace.
   * @param {State} state
   * @returns {State}
   */
  #mend(state) {
    const { trace } = this;
    const canBrush = state.brush.length === 4 && !trace.binLength && trace.hasLengths;
    return {
      ...state,
      time: this.#mendTime(state.time),
      zoom: this.#mendZoom(state.zoom),
      threads: state.threads.filter((id) => id in trace.threads),
      func: state.func.filter((id) => id in trace.functions),
      brush: canBrush ? state.brush : [],
    };
  }

  /**
   * Totals are exact between the edges of bins, so a range grows to those.
   * @param {number[]} time
   */
  #mendTime([from, to]) {
    const step = this.trace.binLength || 1;
    from = Math.max(Math.floor(from / step) * step, this.trace.extent[0]);
    to = Math.min(Math.ceil(to / step) * step, this.trace.to ?? Infinity);
    return from < to ? [from, to] : [];
  }

  /** @param {number[]} zoom */
  #mendZoom([from, to]) {
    const [first, last] = this.trace.extent;
    const length = Math.max(to - from, LEAST_ZOOM_NS, LEAST_ZOOM_BINS * this.trace.binLength);
    if (!(length < last - first)) return [];
    const start = Math.max(first, Math.min((from + to - length) / 2, last - length));
    return [Math.round(start), Math.round(start) + Math.round(length)];
  }
}
