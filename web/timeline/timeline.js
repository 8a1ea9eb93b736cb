// The timeline: a track for each thread or CPU.
import { cached, once } from "../data/memo.js";
import { threadName, threadTitle } from "../data/names.js";
import { categoryColour, toCss } from "../draw/colours.js";
import { roundStep } from "../draw/scale.js";
import { Surface } from "../draw/surface.js";
import { SELECTION } from "../state.js";
import { button, chosen, menu, tabs } from "../ui/controls.js";
import { div, element, emptyPanel, fill, lackHint, span, swatch } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { markKey } from "../ui/legend.js";
import { makeColouring } from "./colouring.js";
import { describeExecution, describeExecutions, describeSamples } from "./describe.js";
import { listen, zoom } from "./input.js";
import { HEADER, Layout } from "./layout.js";
import { MOST_LINKED_THREADS, paintLinks } from "./links.js";
import { paintDetails, paintLabels, paintTracks } from "./paint.js";
import { measureActivity, paintOverview, paintRange, paintTimes } from "./ruler.js";
import { makeTracks } from "./tracks.js";

/** @import { Session } from "../session.js" */
/** @import { Tip } from "../ui/tooltip.js" */
/** @import { Track } from "./tracks.js" */

const THREADS_IN_LEGEND = 6;
const BY_THREAD = { name: "thread", label: "thread" };

export class Timeline {
  #session;
  #legend = div("legend");
  #filler = div("filler");
  /** @type {number[] | null} The range that is being dragged out. */
  #previewed = null;
  #tracks;
  #colouring;
  #focus;
  #activity;
  #tracksOfThreads;

  /** @param {Session} session */
  constructor(session) {
    const { trace, store } = session;
    this.#session = session;
    this.#tracks = {
      thread: once(() => makeTracks(trace, "thread")),
      cpu: once(() => makeTracks(trace, "cpu")),
    };
    this.#tracksOfThreads = once(() => new Map(this.#tracks.thread().map((t) => [t.id, t])));
    this.#activity = once(() => measureActivity(trace));
    this.#colouring = cached(
      () => store.state.colour,
      () => {
        const blend = chosen(session.metrics.blends, store.state.colour);
        return blend && store.state.colour !== BY_THREAD.name ? makeColouring(trace, blend) : null;
      },
    );
    this.#focus = cached(
      () => [
        store.state.plot,
        store.state.brush,
        store.state.cpus,
        store.state.threads,
        this.#byCpu,
      ],
      () => this.#findFocus(),
    );

    this.surface = new Surface(store, "Timeline of executions", () => this.#paint());
    this.layout = new Layout(this.surface, session.view, [], 0);
    this.scroller = element(
      "div",
      { class: "scroller", tabindex: "0", "aria-label": "Timeline tracks" },
      this.surface.root,
      this.#filler,
    );
    this.root = element("section", { class: "panel timeline", "aria-label": "Timeline" });
    this.isEmpty = !this.#tracks.thread().length;
    if (this.isEmpty) {
      const lack = trace.lacks.executions ?? { cause: "nothing was selected", remedy: null };
      fill(this.root, div("toolbar", element("h2", {}, "Timeline")), emptyPanel(lack));
      return;
    }
    fill(this.root, this.#makeToolbar(), this.scroller, this.#legend);
    listen(session, this);
    this.scroller.addEventListener("scroll", () => this.surface.draw());
    store.watch(["threads", "cpus", "rows"], () => this.#reveal());
    store.watch(["colour", "rows", "threads"], () => this.#fillLegend());
    store.watch([...SELECTION, "zoom", "rows", "colour"], () => this.surface.draw());
    this.#fillLegend();
    store.touch(["rows"]); // A link may name a track that is out of view.
  }

  get #byCpu() {
    return this.#session.state.rows === "cpu";
  }

  get #key() {
    return this.#byCpu ? "cpus" : "threads";
  }

  get #shownTracks() {
    return this.#tracks[this.#byCpu ? "cpu" : "thread"]();
  }

  /** @param {number[] | null} range */
  preview(range) {
    this.#previewed = range;
    this.surface.draw();
  }

  /** @param {number} time With no more digits than a pixel tells apart. */
  roundTime(time) {
    const step = roundStep(Math.max(this.layout.grain / 2, 1));
    return Math.round(time / step) * step;
  }

  /**
   * Selects the track at a point; on a CPU's execution, its thread.
   * @param {number} x
   * @param {number} y
   * @param {boolean} add
   */
  pick(x, y, add) {
    const session = this.#session;
    const track = this.layout.trackAt(y);
    const [row] = track && x >= this.layout.left ? this.#rowsAt(track.runs, x) : [];
    if (row !== undefined) session.toggle("threads", session.trace.executions.thread[row], add);
    else if (track && track.id >= 0 && x < this.layout.left)
      session.toggle(this.#key, track.id, add);
    else session.store.set({ time: [] });
  }

  /** @param {number} by Selects the track that is so many further down. */
  step(by) {
    const tracks = this.#shownTracks.filter((track) => track.id >= 0);
    const index = tracks.findIndex((track) => track.id === this.#session.state[this.#key].at(-1));
    const next = tracks[Math.max(index + by, 0)];
    if (next) this.#session.store.set({ [this.#key]: [next.id] });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Tip | null}
   */
  describe(x, y) {
    const { trace } = this.#session;
    const track = this.layout.trackAt(y);
    if (!track || (x < this.layout.left && this.#byCpu)) return null;
    if (x < this.layout.left) {
      const pid = String(trace.threads[track.id].pid ?? "unknown");
      return { title: threadTitle(trace, track.id), facts: [["process", pid]] };
    }
    const rows = this.#rowsAt(track.runs, x);
    if (rows.length === 1 && !trace.binLength) return describeExecution(this.#session, rows[0]);
    if (rows.length) return describeExecutions(trace, rows);
    const samples = this.#rowsAt(track.samples, x);
    return samples.length ? describeSamples(trace, samples) : null;
  }

  /**
   * The rows under a pixel, or failing that, near it.
   * @param {Track["runs"]} lane
   * @param {number} x
   */
  #rowsAt(lane, x) {
    const bin = this.#session.trace.binLength;
    const within = (/** @type {number} */ reach) => {
      let [from, to] = [this.layout.timeAt(x - reach), this.layout.timeAt(x + reach)];
      if (bin) [from, to] = [Math.floor(from / bin) * bin, Math.ceil(to / bin) * bin];
      const last = lane.find(to);
      return lane.rows.subarray(lane.find(from), last + Number(lane.starts[last] < to));
    };
    return within(0.5).length ? within(0.5) : within(3);
  }

  /** What the tracks cannot show by themselves to be selected. */
  #findFocus() {
    const { state, trace } = this.#session;
    if (!state.brush.length && !(this.#byCpu ? state.threads : state.cpus).length) return null;
    const selection = this.#byCpu ? this.#session.selection() : this.#session.anyThread();
    const { thread, cpu } = trace.executions;
    return {
      key: selection,
      has: (/** @type {number} */ row) => selection.admits(thread[row], cpu[row], row),
    };
  }

  #makeToolbar() {
    const session = this.#session;
    const { store, trace } = session;
    const rows = [
      { name: "thread", label: "Threads" },
      { name: "cpu", label: "CPUs" },
    ];
    const hasCpus = [trace.executions, trace.samples].some((all) =>
      all.cpu.some((cpu) => cpu >= 0),
    );
    return div(
      "toolbar",
      element("h2", {}, "Timeline"),
      hasCpus && tabs(store, "rows", { label: "Tracks", choices: rows, className: "segments" }),
      menu(store, "colour", { label: "Colour", choices: [...session.metrics.blends, BY_THREAD] }),
      span("spacer"),
      button("−", "Zoom out (S)", () => zoom(session, 2)),
      button("+", "Zoom in (W)", () => zoom(session, 0.5)),
      button("All", "Show all the time (0)", () => store.set({ zoom: [] })),
    );
  }

  /** The colours of the selected threads, or else of the first. */
  #threadKeys() {
    const { trace, state } = this.#session;
    const ids = state.threads.length ? state.threads : this.#tracks.thread().map(({ id }) => id);
    return ids
      .slice(0, THREADS_IN_LEGEND)
      .map((id) => span("key", swatch(toCss(categoryColour(id))), threadName(trace, id)));
  }

  #fillLegend() {
    const { trace, state } = this.#session;
    const all = trace.executions;
    const linked = all.count > 0 && state.threads.length > 0;
    const lack = trace.showsRuns && !this.#session.metrics.blends.length && trace.lacks.counters;
    fill(
      this.#legend,
      ...(this.#colouring()?.legend() ?? (this.#byCpu ? this.#threadKeys() : [])),
      !this.#byCpu && all.wasReady.includes(1) && markKey("ready"),
      trace.showsRuns && trace.samples.count > 0 && markKey("samples"),
      !trace.showsRuns && span("key", "height: number of samples"),
      linked && markKey("migration"),
      linked && all.wakerKind.some((kind) => kind > 0) && markKey("wake-up"),
      lack && lackHint(lack),
    );
  }

  /** Scrolls to the track that was selected last, unless it is in view. */
  #reveal() {
    const id = this.#session.state[this.#key].at(-1);
    const index = this.#shownTracks.findIndex((track) => track.id === id);
    if (index < 0) return;
    this.surface.draw();
    const { pitch, height } = this.layout;
    const top = Math.max(this.scroller.scrollTop, (index + 1) * pitch - height);
    this.scroller.scrollTop = Math.min(top, index * pitch);
  }

  #paint() {
    const { surface } = this;
    const { trace, state, view } = this.#session;
    const tracks = this.#shownTracks;
    const { pitch, height } = new Layout(surface, view, tracks, 0);
    const overflow = Math.max(tracks.length * pitch - height, 0);
    this.#filler.style.height = `${overflow}px`;
    const layout = new Layout(surface, view, tracks, Math.min(this.scroller.scrollTop, overflow));
    this.layout = layout;

    const byCpu = this.#byCpu;
    const chosen = new Set(state[this.#key]);
    const scene = {
      trace,
      surface,
      layout,
      byCpu,
      chosen,
      colouring: this.#colouring(),
      focus: this.#focus(),
    };
    paintTracks(scene);
    paintDetails(scene);
    if (state.threads.length && state.threads.length <= MOST_LINKED_THREADS) {
      paintLinks(surface, layout, trace, {
        threads: state.threads,
        byCpu,
        threadTracks: this.#tracksOfThreads(),
      });
    }
    paintLabels(scene);
    paintOverview(surface, layout, {
      activity: this.#activity(),
      extent: trace.extent,
      time: state.time,
    });
    const colour = surface.theme.faint;
    surface.text(plural(tracks.length, byCpu ? "CPU" : "thread"), 10, HEADER - 10, { colour });
    paintTimes(surface, layout);
    paintRange(surface, layout, this.#previewed ?? state.time);
  }
}
