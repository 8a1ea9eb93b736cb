// A canvas that fills its box, with one of its pixels for each of the screen's.
import { div, element } from "../ui/dom.js";
import { readTheme } from "./colours.js";

/** @import { Store } from "../state.js" */

export class Surface {
  width = 0;
  height = 0;
  ratio = 1;
  theme = readTheme();
  /** @type {ImageData | undefined} */
  #image;
  /** @type {Map<string, number>} */
  #textWidths = new Map();
  #paint;

  /**
   * @param {Store} store
   * @param {string} label For those who cannot see it.
   * @param {() => void} paint Draws in CSS pixels, on a cleared canvas.
   */
  constructor(store, label, paint) {
    this.#paint = paint;
    this.canvas = element("canvas", { role: "img", "aria-label": label });
    this.root = div("surface", this.canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    new ResizeObserver(() => this.draw()).observe(this.root);
    addEventListener("resize", () => this.ratio !== devicePixelRatio && this.draw());
    store.watch(["theme"], () => {
      this.theme = readTheme();
      this.draw();
    });
  }

  draw() {
    const { canvas, context, root } = this;
    [this.width, this.height, this.ratio] = [root.clientWidth, root.clientHeight, devicePixelRatio];
    if (!this.width || !this.height) return;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * this.ratio));
    if (canvas.width !== width || canvas.height !== height) {
      [canvas.width, canvas.height] = [width, height];
      canvas.style.width = `${width / this.ratio}px`;
      canvas.style.height = `${height / this.ratio}px`;
    }
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.font = this.theme.font;
    context.textBaseline = "middle";
    this.box(0, 0, this.width, this.height, this.theme.surface);
    this.#paint();
  }

  /**
   * An image to set pixel by pixel, which is much faster than a shape for each. It is reused.
   * @param {number} width
   * @param {number} height
   */
  image(width, height) {
    if (this.#image?.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
    }
    return { image: this.#image, pixels: new Uint32Array(this.#image.data.buffer) };
  }

  /** @param {MouseEvent} event */
  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /**
   * Fills a rectangle whose edges lie between the screen's pixels.
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   * @param {string} colour
   */
  box(x, y, width, height, colour) {
    const snap = (/** @type {number} */ at) => Math.round(at * this.ratio) / this.ratio;
    const [left, top] = [snap(x), snap(y)];
    this.context.fillStyle = colour;
    this.context.fillRect(
      left,
      top,
      Math.max(snap(x + width) - left, 1 / this.ratio),
      Math.max(snap(y + height) - top, 1 / this.ratio),
    );
  }

  /** @param {string} text */
  measure(text) {
    let width = 0;
    for (const letter of text) width += this.#widthOf(letter);
    return width;
  }

  /**
   * Writes as much of the text as fits in `room`.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {{colour: string, room?: number, align?: CanvasTextAlign}} how
   */
  text(text, x, y, { colour, room = Infinity, align = "left" }) {
    let [width, fitting] = [0, ""];
    for (const letter of text) {
      width += this.#widthOf(letter);
      if (width > room) break;
      if (width <= room - this.#widthOf("…")) fitting += letter;
    }
    if (width > room && fitting.length < 2) return;
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    this.context.fillText(width > room ? `${fitting}…` : text, Math.round(x), Math.round(y) + 0.5);
  }

  /** @param {string} letter */
  #widthOf(letter) {
    const width = this.#textWidths.get(letter) ?? this.context.measureText(letter).width;
    this.#textWidths.set(letter, width);
    return width;
  }
}
