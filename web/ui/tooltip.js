// The one box that describes what is under the pointer.
import { div, element, fill, span } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{title: string, subtitle?: string, facts: [Child, string][], note?: string}} Tip */

const OFFSET = 14;
const box = element("div", { class: "tooltip", role: "tooltip", hidden: "" });

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {Tip | null} tip
 */
function showTip({ clientX, clientY }, tip) {
  box.hidden = !tip;
  if (!tip) return;
  if (!box.isConnected) document.body.append(box);
  const facts = tip.facts.flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", {}, value),
  ]);
  fill(
    box,
    div("title", tip.title, tip.subtitle && span("faint", ` ${tip.subtitle}`)),
    element("dl", {}, ...facts),
    tip.note && div("faint", tip.note),
  );
  /** @type {(at: number, size: number, room: number) => string} */
  const place = (at, size, room) =>
    `${Math.max(at + OFFSET + size < room ? at + OFFSET : at - OFFSET - size, 0)}px`;
  box.style.left = place(clientX, box.offsetWidth, innerWidth);
  box.style.top = place(clientY, box.offsetHeight, innerHeight);
}

function hideTip() {
  box.hidden = true;
}

/**
 * @param {HTMLElement} target
 * @param {(event: PointerEvent) => Tip | null} describe
 */
export function tipOnHover(target, describe) {
  target.addEventListener("pointermove", (e) => showTip(e, e.buttons ? null : describe(e)));
  for (const type of ["pointerleave", "wheel", "blur"]) {
    target.addEventListener(type, hideTip, { passive: true });
  }
}
