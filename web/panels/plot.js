// Each execution as a point: its duration against a metric. Dragging a box selects those in it.
import { cached } from "../data/memo.js";
import { EXACT } from "../data/trace.js";
import { mix, toPixel } from "../draw/colours.js";
import { fitScale } from "../draw/scale.js";
import { Surface } from "../draw/surface.js";
import { SELECTION } from "../state.js";
import { describeExecution } from "../timeline/describe.js";
import { menu } from "../ui/controls.js";
import { div, drag, element, emptyPanel, fill, onKeys, span } from "../ui/dom.js";
import { format, plural } from "../ui/format.js";
import { tipOnHover } from "../ui/tooltip.js";

/** @import { Metric } from "../analysis/metrics.js" */
/** @import { Session } from "../session.js" */

const MARGIN = { left: 54, right: 14, top: 12, bottom: 24 };
/** Between the axes and the outermost points. */
const PADDING = 6;
/** What a point is. A later kind covers an earlier one. */
const [OTHER, ESTIMATE, SELECTED] = [0, 1, 2];

class Plot {
  /** @type {number[] | null} The box that is being dragged out. */
  #previewed = null;
  /** A row of executions for each pixel, or -1. */
  #rowAt = new Int32Array();

  /** @param {Session} session */
  constructor(session) {
    const { store, trace } = session;
    const { start, end } = trace.executions;
    this.session = session;
    this.legend = div("legend");
    this.lengths = end.map((time, row) => time - start[row]);
    this.xScale = fitScale(this.lengths);
    this.xs = this.lengths.map(this.xScale.place);
    this.yAxis = cached(
      () => store.state.plot,
      () => {
        const scale = fitScale(this.metric.values());
        return { scale, ys: this.metric.values().map(scale.place) };
      },
    );
    this.surface = new Surface(store, "Plot of executions", () => this.#paint());
    this.points = cached(
      () => [
        session.selectionKey(),
        store.state.plot,
        this.#area,
        this.surface.theme,
        this.surface.ratio,
      ],
      () => this.#rasterize(),
    );
    store.watch([...SELECTION, "plot"], () => this.surface.draw());

    const { canvas } = this.surface;
    canvas.tabIndex = 0;
    canvas.addEventListener("pointerdown", (press) => this.#startBrush(press));
    tipOnHover(canvas, (event) => {
      const row = this.#nearest(event);
      return row < 0 ? null : describeExecution(session, row);
    });
    onKeys(canvas, {
      ArrowUp: () => this.#brushPart([0, 1, 0.5, 1]),
      ArrowDown: () => this.#brushPart([0, 1, 0, 0.5]),
      ArrowLeft: () => this.#brushPart([0, 0.5, 0, 1]),
      ArrowRight: () => this.#brushPart([0.5, 1, 0, 1]),
    });
  }

  get metric() {
    return /** @type {Metric} */ (this.session.plotMetric);
  }

  get #area() {
    const { width, height } = this.surface;
    return {
      width: Math.max(width - MARGIN.left - MARGIN.right, 1 + 2 * PADDING),
      height: Math.max(height - MARGIN.top - MARGIN.bottom, 1 + 2 * PADDING),
    };
  }

  /** @param {number} place From 0 to 1. */
  #xOf(place) {
    return MARGIN.left + PADDING + place * (this.#area.width - 2 * PADDING);
  }

  /** @param {number} place */
  #yOf(place) {
    return MARGIN.top + PADDING + (1 - place) * (this.#area.height - 2 * PADDING);
  }

  /** The brush's sides as places, or else those of the whole plot. */
  get #box() {
    const { brush } = this.session.state;
    const scales = [this.xScale, this.yAxis().scale];
    return brush.length ? brush.map((value, i) => scales[i >> 1].place(value)) : [0, 1, 0, 1];
  }

  /** @param {number[]} box Places: left, right, bottom and top. Its values are rounded outwards. */
  #setBrush(box) {
    const scales = [this.xScale, this.yAxis().scale];
    const brush = box.map((place, i) => {
      const value = Math.max(scales[i >> 1].valueAt(place), 0);
      const step = 10 ** Math.max(Math.floor(Math.log10(value)) - 3, -9);
      return Number(((i % 2 ? Math.ceil : Math.floor)(value / step) * step).toPrecision(5));
    });
    this.session.store.set({ brush, plot: this.metric.name });
  }

  /** @param {number[]} part Of the current box. */
  #brushPart(part) {
    const box = this.#box;
    this.#setBrush(part.map((share, i) => box[i & 2] + share * (box[i | 1] - box[i & 2])));
  }

  /** @param {PointerEvent} press */
  #startBrush(press) {
    const boxTo = (/** @type {PointerEvent} */ event) => {
      const ends = [press, event].map((end) => this.surface.pointOf(end));
      const xs = ends.map(({ x }) => (x - this.#xOf(0)) / (this.#xOf(1) - this.#xOf(0)));
      const ys = ends.map(({ y }) => (y - this.#yOf(0)) / (this.#yOf(1) - this.#yOf(0)));
      const box = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
      return box.map((place) => Math.min(Math.max(place, -0.02), 1.02));
    };
    /** @param {number[] | null} box */
    const preview = (box) => {
      this.#previewed = box;
      this.surface.draw();
    };
    drag(press, {
      move: (event) => preview(boxTo(event)),
      drop: (event) => {
        this.#setBrush(boxTo(event));
        preview(null);
      },
      click: () => this.#goTo(this.#nearest(press)),
    });
  }

  /** @param {number} row Shows it in the timeline. With -1, the brush is cleared. */
  #goTo(row) {
    const { store, trace } = this.session;
    const { start, end, thread } = trace.executions;
    const margin = 2 * this.lengths[row];
    if (row < 0) store.set({ brush: [] });
    else store.set({ zoom: [start[row] - margin, end[row] + margin], threads: [thread[row]] });
  }

  /** @param {PointerEvent} event */
  #nearest(event) {
    const { x, y } = this.surface.pointOf(event);
    const { width } = this.#area;
    const [column, line] = [Math.round(x - MARGIN.left), Math.round(y - MARGIN.top)];
    let [best, nearest] = [-1, Infinity];
    for (let dy = -4; dy <= 4; dy++) {
      for (let dx = Math.max(-4, -column); dx <= 4 && column + dx < width; dx++) {
        const row = this.#rowAt[(line + dy) * width + column + dx];
        if (row >= 0 && Math.hypot(dx, dy) < nearest) [best, nearest] = [row, Math.hypot(dx, dy)];
      }
    }
    return best;
  }

  /** Counts the points of each kind in each CSS pixel. */
  #count() {
    const all = this.session.trace.executions;
    const selection = this.session.selection();
    const { width, height } = this.#area;
    const { ys } = this.yAxis();
    const quality = this.metric.quality?.();
    const counts = [OTHER, ESTIMATE, SELECTED].map(() => new Uint32Array(width * height));
    const sums = [0, 0, 0];
    let unknown = 0;
    this.#rowAt = new Int32Array(width * height).fill(-1);
    for (let row = 0; row < all.count; row++) {
      const selected =
        selection.admits(all.thread[row], all.cpu[row], row) &&
        selection.slice(all.start[row], all.end[row]).selected;
      const x = Math.round(PADDING + this.xs[row] * (width - 2 * PADDING));
      const at = Math.round(PADDING + (1 - ys[row]) * (height - 2 * PADDING)) * width + x;
      if (Number.isNaN(at)) {
        unknown += Number(selected);
        continue;
      }
      const kind = selected ? (quality && quality[row] > EXACT ? ESTIMATE : SELECTED) : OTHER;
      counts[kind][at]++;
      sums[kind]++;
      if (selected || this.#rowAt[at] < 0) this.#rowAt[at] = row;
    }
    fill(
      this.legend,
      span("key", span("swatch is-point"), plural(sums[SELECTED], "execution")),
      sums[ESTIMATE] > 0 && span("key", span("swatch is-ring"), `${sums[ESTIMATE]} estimated`),
      unknown > 0 && span("key", `${unknown.toLocaleString("en")} unknown, not shown`),
      span("hint", "duration →"),
    );
    return { counts, sums };
  }

  /** The points as an image: the more of them fall together, the stronger their colour. */
  #rasterize() {
    const { ratio, theme } = this.surface;
    const area = this.#area;
    const [width, height] = [area.width, area.height].map((size) => Math.round(size * ratio));
    const { image, pixels } = this.surface.image(width, height);
    const { counts, sums } = this.#count();
    pixels.fill(toPixel(theme.surface));
    for (const value of this.yAxis().scale.ticks(area.height / 40)) {
      const y = Math.round((this.#yOf(this.yAxis().scale.place(value)) - MARGIN.top) * ratio);
      pixels.fill(toPixel(theme.grid), y * width, (y + Math.round(ratio)) * width);
    }
    [theme.unknown, "#e69f00", theme.accent].map(toPixel).forEach((colour, kind) => {
      const radius = (sums[kind] > 30000 ? 1.1 : sums[kind] > 2000 ? 1.6 : 2.3) * ratio;
      const reach = Math.ceil(radius);
      const cover = new Float32Array(pixels.length);
      let most = 1;
      counts[kind].forEach((count, at) => {
        if (!count) return;
        const centre =
          Math.round(Math.floor(at / area.width) * ratio) * width +
          Math.round((at % area.width) * ratio);
        for (let dy = -reach; dy <= reach; dy++) {
          for (let dx = -reach; dx <= reach; dx++) {
            const depth = radius + 0.5 - Math.sqrt(dx * dx + dy * dy);
            if (depth <= 0 || (kind === ESTIMATE && depth > 1.4 * ratio)) continue;
            cover[centre + dy * width + dx] += count * Math.min(depth, 1);
            most = Math.max(most, cover[centre + dy * width + dx] || 0);
          }
        }
      });
      const [lone, gain] = most > 3 ? [0.45, 0.55 / Math.log(most)] : [0.8, 0.1];
      cover.forEach((amount, at) => {
        if (amount)
          pixels[at] = mix(
            pixels[at],
            colour,
            amount < 1 ? lone * amount : lone + gain * Math.log(amount),
          );
      });
    });
    return image;
  }

  #paint() {
    const { surface, xScale } = this;
    const { theme, ratio } = surface;
    const { width, height } = this.#area;
    const bottom = MARGIN.top + height;
    surface.context.putImageData(this.points(), MARGIN.left * ratio, MARGIN.top * ratio);
    surface.box(MARGIN.left, bottom, width, 1, theme.line);
    for (const value of xScale.ticks(width / 64)) {
      const x = this.#xOf(xScale.place(value));
      surface.box(x, bottom, 1, 4, theme.line);
      surface.text(format(value, "ns"), x, bottom + 13, { colour: theme.faint, align: "center" });
    }
    const { scale } = this.yAxis();
    for (const value of scale.ticks(height / 40)) {
      const text = format(value, this.metric.unit);
      surface.text(text, MARGIN.left - 6, this.#yOf(scale.place(value)), {
        colour: theme.faint,
        align: "right",
      });
    }

    if (!this.#previewed && !this.session.state.brush.length) return;
    const box = (this.#previewed ?? this.#box).map((place) =>
      Math.min(Math.max(place, -0.02), 1.02),
    );
    const [x, y] = [this.#xOf(box[0]), this.#yOf(box[3])];
    const size = /** @type {const} */ ([this.#xOf(box[1]) - x, this.#yOf(box[2]) - y]);
    surface.box(x, y, ...size, `${theme.accent}18`);
    surface.context.strokeStyle = theme.accent;
    surface.context.strokeRect(Math.round(x) + 0.5, Math.round(y) + 0.5, ...size);
  }
}

/** @param {Session["trace"]} trace */
function whyEmpty({ lacks, binLength, executions }) {
  if (lacks.executions) return lacks.executions;
  if (binLength) {
    const remedy = "write it for less of the trace, as with --time, or raise --limit";
    return { cause: "this page holds bins, not single executions", remedy };
  }
  const cause = executions.count ? "no execution has both a start and an end" : "none was selected";
  return { cause, remedy: null };
}

/** @param {Session} session */
export function plotPanel(session) {
  const { trace, store, metrics } = session;
  const heading = element("h2", {}, "Executions");
  const root = element("section", { class: "panel plot", "aria-label": "Executions" });
  if (trace.binLength || !metrics.plotted.length) {
    fill(root, div("toolbar", heading), emptyPanel(whyEmpty(trace)));
    return root;
  }
  const plot = new Plot(session);
  const choice = menu(store, "plot", {
    label: "Plot",
    choices: metrics.plotted,
    clears: { brush: [] },
  });
  fill(root, div("toolbar", heading, choice), plot.surface.root, plot.legend);
  return root;
}
