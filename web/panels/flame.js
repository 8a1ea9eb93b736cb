// The flame graph of one source, or of the waits. Its root is at the top.

import { callTree, heaviestFirst, invertedTree, layOut } from "../analysis/flame.js";
import { rankModules } from "../analysis/modules.js";
import { amountThrough, WAITS } from "../analysis/profile.js";
import { cached } from "../data/memo.js";
import { briefName, functionName, moduleName, searchFunctions, visible } from "../data/names.js";
import { categoryColour, inkOn, mix, rampColour, toCss, toPixel } from "../draw/colours.js";
import { fitScale } from "../draw/scale.js";
import { Surface } from "../draw/surface.js";
import { SELECTION } from "../state.js";
import { button, menu, searchBox } from "../ui/controls.js";
import {
  div,
  element,
  emptyPanel,
  fill,
  lackHint,
  NOTHING_SELECTED,
  onKeys,
  show,
  span,
  swatch,
} from "../ui/dom.js";
import { format } from "../ui/format.js";
import { markKey, rampKey } from "../ui/legend.js";
import { tipOnHover } from "../ui/tooltip.js";

/** @import { Placed } from "../analysis/flame.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Session } from "../session.js" */
/** @import { Panel } from "./deck.js" */
/** @import { Tip } from "../ui/tooltip.js" */

const LEVEL = 19;
/** Its multiples spread evenly. */
const GOLDEN_RATIO = 0.618034;
const BY_MODULE = { name: "module", label: "module" };
/** Indexes for categoryColour(). */
const KERNEL_HUE = 1;
const MODULE_HUES = [0, 2, 3, 6, 4];

/**
 * @param {Trace} trace
 * @param {string} name Of a ratio of two sources.
 */
function tints({ sources }, name = "") {
  /** @type {{name: string, label: string, evaluate: (totals: Float64Array) => number}[]} */
  const all = sources.ratios.map((ratio) => ({ ...ratio, label: ratio.name }));
  const weighed = sources.events.flatMap((event, index) => (event.weighed ? [index] : []));
  for (const a of weighed) {
    // With many sources, all the pairs would make too long a list.
    for (const b of weighed.slice(0, weighed.length > 6 ? 2 : 6).filter((b) => b !== a)) {
      const label = `${sources.events[a].name} / ${sources.events[b].name}`;
      all.push({ name: label, label, evaluate: (totals) => totals[a] / (totals[b] || NaN) });
    }
  }
  return { all, chosen: all.find((tint) => tint.name === name) };
}

/** @param {Placed} placed */
function pathTo(placed) {
  const path = [];
  for (let at = placed; at.parent; at = at.parent) path.push(at.box.func);
  return path.reverse();
}

/** @implements {Panel} */
export class FlamePanel {
  /** @type {Panel["keys"]} */
  keys = [...SELECTION, "source", "tint", "inverted", "path", "search", "func", "theme"];
  #body = div("body");
  #legend = div("legend");
  #filler = div("filler");

  /** @param {Session} session */
  constructor(session) {
    const { store, trace } = session;
    const ofTree = () => [session.selectionKey(), store.state.inverted];
    const tree = cached(ofTree, () =>
      (store.state.inverted ? invertedTree : callTree)(session.profile()),
    );
    const ofLayout = () => [ofTree(), session.event, store.state.path, this.surface.width];
    this.session = session;
    this.coloured = rankModules(trace).slice(0, MODULE_HUES.length);
    this.surface = new Surface(store, "Flame graph", () => this.#paint());
    this.layout = cached(ofLayout, () => {
      const narrowest = 1 / (this.surface.width || 1000);
      return layOut(tree(), { event: session.event, path: store.state.path, narrowest });
    });
    this.tint = cached(
      () => [ofLayout(), store.state.tint],
      () => {
        const { chosen } = tints(trace, store.state.tint);
        if (!chosen) return null;
        const wide = this.layout()
          .levels.flat()
          .filter((placed) => placed.width > 0.005);
        return {
          ...chosen,
          scale: fitScale(
            wide.map(({ box }) => chosen.evaluate(box.total)),
            0.02,
          ),
        };
      },
    );
    this.scroller = element(
      "div",
      { class: "scroller", tabindex: "0", "aria-label": "Flame graph" },
      this.surface.root,
      this.#filler,
    );
    this.invert = button("Inverted", "Start from the functions that were sampled (I)", () =>
      store.set({ inverted: !store.state.inverted, path: [] }),
    );
    const colours = [BY_MODULE, ...tints(trace).all];
    const sources = session.events.map(({ name }) => ({
      name,
      label: name === WAITS ? "waits (off-CPU time)" : name,
    }));
    const toolbar = div(
      "toolbar",
      menu(store, "source", { label: "Source", choices: sources }),
      colours.length > 1 && menu(store, "tint", { label: "Colour", choices: colours }),
      this.invert,
      span("spacer"),
      searchBox(store),
    );
    this.root = div("panel flame", toolbar, this.#body, this.#legend);
    this.#listen();
  }

  update() {
    const { session } = this;
    this.invert.setAttribute("aria-pressed", String(session.state.inverted));
    const isEmpty = !session.profile().sums[session.event];
    show(this.#body, isEmpty ? emptyPanel(NOTHING_SELECTED) : this.scroller);
    this.surface.draw();
    fill(this.#legend, ...(isEmpty ? [] : this.#keys()));
  }

  #listen() {
    const { canvas } = this.surface;
    const { store } = this.session;
    this.scroller.addEventListener("scroll", () => this.surface.draw());
    tipOnHover(canvas, (event) => this.#describe(this.#boxAt(event)));
    /** @param {Placed | null | undefined} placed */
    const zoomTo = (placed) => {
      if (!placed) return;
      const { func } = placed.box;
      store.set({ path: pathTo(placed), func: func < 0 ? [] : [func] });
    };
    canvas.addEventListener("click", (event) => zoomTo(this.#boxAt(event)));
    const current = () => this.layout().levels[this.layout().zoomed][0];
    const sibling = (/** @type {number} */ by) => () => {
      const { parent, box } = current();
      const { event } = this.session;
      const boxes = (parent?.box.children() ?? []).filter(({ total }) => total[event] > 0);
      boxes.sort(heaviestFirst(event));
      const next = boxes[boxes.indexOf(box) + by];
      zoomTo(next && { ...current(), box: next });
    };
    onKeys(this.scroller, {
      ArrowUp: () => zoomTo(current().parent),
      ArrowDown: () => zoomTo(this.layout().levels[this.layout().zoomed + 1]?.[0]),
      ArrowLeft: sibling(-1),
      ArrowRight: sibling(1),
    });
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const { x, y } = this.surface.pointOf(event);
    const at = x / this.surface.width;
    const level = this.layout().levels[Math.floor((y + this.scroller.scrollTop) / LEVEL)];
    return level?.find((placed) => at >= placed.x && at < placed.x + placed.width);
  }

  /**
   * @param {Placed | undefined} placed
   * @returns {Tip | null}
   */
  #describe(placed) {
    if (!placed) return null;
    const { trace, events } = this.session;
    const { func, total } = placed.box;
    const { sums } = this.session.profile();
    /** @type {Tip["facts"]} */
    const facts = events.map(({ name, unit }, e) => [
      name,
      `${format(total[e], unit)}   ${format((100 * total[e]) / sums[e], "percent")}`,
    ]);
    const tint = this.tint();
    for (const { name, evaluate } of new Map(
      [...trace.sources.ratios, ...(tint ? [tint] : [])].map((r) => [r.name, r]),
    ).values()) {
      facts.push([
        name,
        Number.isNaN(evaluate(total)) ? "unknown" : `~${format(evaluate(total), "ratio")}`,
      ]);
    }
    const title = placed.parent ? functionName(trace, func) : "All that is selected";
    return { title, subtitle: moduleName(trace, func), facts };
  }

  /**
   * @param {number} func
   * @returns {{label: string, colour: number} | null} What has its colour; null with no module.
   */
  #groupOf(func) {
    const { trace } = this.session;
    const module = trace.modules[trace.functions[func]?.module];
    if (!module) return null;
    if (module.inKernel) return { label: "kernel", colour: categoryColour(KERNEL_HUE) };
    const rank = this.coloured.indexOf(module.name);
    return rank < 0
      ? { label: "other modules", colour: toPixel(this.surface.theme.faint) }
      : { label: module.name, colour: categoryColour(MODULE_HUES[rank]) };
  }

  /**
   * @param {number} colour
   * @param {number} shade From 0 to 1. It tells the functions of one module apart.
   */
  #soften(colour, shade = 0.5) {
    return mix(colour, toPixel(this.surface.theme.surface), 0.36 + 0.3 * shade);
  }

  /** @param {Placed} placed */
  #colourOf({ box }) {
    const tint = this.tint();
    const { theme } = this.surface;
    if (!tint) {
      const group = this.#groupOf(box.func);
      return group
        ? this.#soften(group.colour, (box.func * GOLDEN_RATIO) % 1)
        : toPixel(theme.line);
    }
    const value = tint.evaluate(box.total);
    return Number.isNaN(value)
      ? toPixel(theme.unknown)
      : rampColour(theme.ramp, tint.scale.place(value));
  }

  /** An entry for each colour in the graph. */
  #moduleKeys() {
    const groups = this.layout()
      .levels.flat()
      .flatMap(({ box }) => this.#groupOf(box.func) ?? []);
    const colours = new Map(groups.map(({ label, colour }) => [label, colour]));
    return Array.from(colours, ([label, colour]) =>
      span("key", swatch(toCss(this.#soften(colour))), visible(label)),
    );
  }

  /** The legend's entries. */
  #keys() {
    const { trace, state, event, events } = this.session;
    const profile = this.session.profile();
    const tint = this.tint();
    const matched =
      state.search && amountThrough(profile, searchFunctions(trace, state.search), event);
    const lacksWaits = trace.hasLengths && !events.some(({ name }) => name === WAITS);
    const lack = trace.hasStacks ? lacksWaits && trace.lacks.waitStacks : trace.lacks.stacks;
    return [
      matched !== "" &&
        span(
          "key matched",
          `Matches: ${format(matched, events[event].unit)}, ${format((100 * matched) / profile.sums[event], "percent")}`,
        ),
      ...(tint
        ? [
            rampKey(tint.scale, "ratio"),
            markKey("unknown"),
            span("key", "ratios of samples are estimates"),
          ]
        : this.#moduleKeys()),
      lack && lackHint(lack),
    ];
  }

  #paint() {
    const { surface, session } = this;
    const { trace, state, event } = session;
    const { levels, zoomed } = this.layout();
    const background = toPixel(surface.theme.surface);
    const matches = state.search ? searchFunctions(trace, state.search) : null;
    const overflow = Math.max(levels.length * LEVEL - surface.height, 0);
    this.#filler.style.height = `${overflow}px`;
    const scrolled = Math.min(this.scroller.scrollTop, overflow);
    const first = Math.floor(scrolled / LEVEL);
    levels.slice(first, first + Math.ceil(surface.height / LEVEL) + 1).forEach((level, index) => {
      const y = (first + index) * LEVEL - scrolled;
      for (const placed of level) {
        const { func, total } = placed.box;
        const [x, width] = [placed.x * surface.width, placed.width * surface.width];
        const faded = matches ? !matches[func] : first + index < zoomed;
        const colour = faded
          ? mix(this.#colourOf(placed), background, matches ? 0.8 : 0.55)
          : this.#colourOf(placed);
        surface.box(x, y + 1, width - (width > 3 ? 1 : 0.5), LEVEL - 1, toCss(colour));
        if (func === state.func[0]) surface.box(x, y + LEVEL - 2, width - 1, 2, surface.theme.ink);
        if (width < 24) continue;
        const ink = faded ? surface.theme.faint : inkOn(colour);
        const name = placed.parent ? functionName(trace, func) : "all";
        const room = width - 9;
        const label = placed.parent && surface.measure(name) > room ? briefName(trace, func) : name;
        const amount = format(total[event], session.events[event].unit);
        surface.text(label, x + 5, y + LEVEL / 2, { colour: ink, room });
        if (width > 150 && width > surface.measure(name + amount) + 40) {
          surface.text(amount, x + width - 6, y + LEVEL / 2, { colour: ink, align: "right" });
        }
      }
    });
  }
}
