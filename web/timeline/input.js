// What the mouse and the keyboard do on the timeline.
import { drag, isAdding, onKeys } from "../ui/dom.js";
import { tipOnHover } from "../ui/tooltip.js";
import { HEADER, OVERVIEW } from "./layout.js";

/** @import { Session } from "../session.js" */
/** @import { Timeline } from "./timeline.js" */

const ZOOM_STEP = 1.4;
const PAN_STEP = 0.15;

/**
 * @param {Session} session
 * @param {number} factor Of the length in view.
 * @param {number} fixed The time that stays in its place.
 */
export function zoom(session, factor, fixed = (session.view[0] + session.view[1]) / 2) {
  session.store.set({ zoom: session.view.map((time) => fixed + (time - fixed) * factor) });
}

/**
 * @param {Session} session
 * @param {number} share Of the length in view.
 */
function pan({ store, view }, share) {
  store.set({ zoom: view.map((time) => time + share * (view[1] - view[0])) });
}

/**
 * @param {Session} session
 * @param {Timeline} timeline
 * @param {PointerEvent} press
 */
function startDrag(session, timeline, press) {
  const { store, trace, view } = session;
  const { layout, surface, scroller } = timeline;
  const { x, y } = surface.pointOf(press);
  const xOf = (/** @type {PointerEvent} */ event) =>
    Math.min(Math.max(surface.pointOf(event).x, layout.left), surface.width);
  const click = () => timeline.pick(x, y, isAdding(press));
  if (y < OVERVIEW && x >= layout.left) {
    const [first, last] = trace.extent;
    const timeAt = (/** @type {number} */ at) =>
      first + ((at - layout.left) / layout.width) * (last - first);
    const half = (view[1] - view[0]) / 2;
    drag(press, {
      move: (event) => store.set({ zoom: [timeAt(x), timeAt(xOf(event))].sort((a, b) => a - b) }),
      click: () => store.set({ zoom: [timeAt(x) - half, timeAt(x) + half] }),
    });
  } else if (
    press.shiftKey ||
    press.button === 1 ||
    press.pointerType === "touch" ||
    x < layout.left
  ) {
    const move = (/** @type {PointerEvent} */ event) => {
      store.set({
        zoom: view.map((time) => time - (event.clientX - press.clientX) * layout.grain),
      });
      scroller.scrollTop = layout.scrolled - (event.clientY - press.clientY);
    };
    drag(press, { move, click });
  } else {
    const rangeTo = (/** @type {PointerEvent} */ event) =>
      [x, xOf(event)].sort((a, b) => a - b).map((at) => timeline.roundTime(layout.timeAt(at)));
    const drop = (/** @type {PointerEvent} */ event) => {
      store.set({ time: rangeTo(event) });
      timeline.preview(null);
    };
    drag(press, { move: (event) => timeline.preview(rangeTo(event)), drop, click });
  }
}

/**
 * @param {Session} session
 * @param {Timeline} timeline
 */
export function listen(session, timeline) {
  const { surface, scroller } = timeline;
  const { canvas } = surface;
  /** @type {number | undefined} */
  let pointerX;
  canvas.addEventListener("pointerdown", (press) => {
    if (press.button < 2) startDrag(session, timeline, press);
  });
  canvas.addEventListener("pointerleave", () => {
    pointerX = undefined;
  });
  tipOnHover(canvas, (event) => {
    const { x, y } = surface.pointOf(event);
    pointerX = x >= timeline.layout.left ? x : undefined;
    canvas.style.cursor = pointerX === undefined ? "pointer" : "";
    return timeline.describe(x, y);
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      const { x, y } = surface.pointOf(event);
      const { layout } = timeline;
      const unit = event.deltaMode ? 16 : 1;
      const scrolls = scroller.scrollHeight > scroller.clientHeight;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        pan(session, ((event.deltaX || event.deltaY) * unit) / layout.width);
      } else if (event.ctrlKey || event.metaKey || y < HEADER || !scrolls) {
        const turn = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY * unit), 40);
        zoom(session, Math.exp(turn / 120), layout.timeAt(Math.max(x, layout.left)));
      } else {
        return;
      }
      event.preventDefault();
    },
    { passive: false },
  );

  const zoomBy = (/** @type {number} */ factor) => () =>
    zoom(session, factor, pointerX && timeline.layout.timeAt(pointerX));
  const [left, right] = [-PAN_STEP, PAN_STEP].map((share) => () => pan(session, share));
  onKeys(document, {
    w: zoomBy(1 / ZOOM_STEP),
    s: zoomBy(ZOOM_STEP),
    "+": zoomBy(1 / ZOOM_STEP),
    "=": zoomBy(1 / ZOOM_STEP),
    "-": zoomBy(ZOOM_STEP),
    a: left,
    d: right,
    0: () => session.store.set({ zoom: [] }),
    f: () => session.store.set({ zoom: session.state.time }),
    v: () => session.store.set({ time: [...session.view] }),
  });
  onKeys(scroller, {
    ArrowLeft: left,
    ArrowRight: right,
    ArrowUp: () => timeline.step(-1),
    ArrowDown: () => timeline.step(1),
  });
}
