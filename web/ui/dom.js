// Makes elements. Text only ever becomes a text node, so nothing from a trace is parsed as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, value);
  }
  fill(made, ...children);
  return made;
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function div(className, ...children) {
  return element("div", { class: className }, ...children);
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function span(className, ...children) {
  return element("span", { class: className }, ...children);
}

/**
 * @param {Element} parent
 * @param {Child[]} children In place of those that it has.
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * Puts one child in place, leaving it alone (with its focus and scrolling) if it is there already.
 * @param {Element} parent
 * @param {Element} child
 */
export function show(parent, child) {
  if (parent.firstChild !== child) fill(parent, child);
}

/**
 * A rectangle of a colour, as in a legend.
 * @param {string} background
 */
export function swatch(background, className = "swatch") {
  const made = span(className);
  made.style.background = background;
  return made;
}

/** @param {string} text weft's causes and remedies start in lower case and have no full stop. */
export function sentence(text) {
  return text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/** @param {import("../data/trace.js").Lack} lack In one line, for a legend. */
export function lackText({ cause, remedy }) {
  return remedy ? `${cause}; ${remedy}` : cause;
}

/** @param {import("../data/trace.js").Lack} lack */
export function lackHint(lack) {
  return element("span", { class: "hint", title: lackText(lack) }, lackText(lack));
}

/**
 * What a panel with no data shows.
 * @param {import("../data/trace.js").Lack} lack
 */
export function emptyPanel({ cause, remedy }) {
  return div(
    "empty",
    element("p", { class: "cause" }, sentence(cause)),
    remedy && element("p", {}, sentence(remedy)),
  );
}

/** @type {import("../data/trace.js").Lack} */
export const NOTHING_SELECTED = {
  cause: "the selection holds none of this",
  remedy: "widen it, or press Esc to clear it",
};

/**
 * Follows the pointer from a press until its release, wherever it goes.
 * @param {PointerEvent} press
 * @param {{move: (event: PointerEvent) => void, drop?: (event: PointerEvent) => void,
 *   click?: () => void}} on A press that hardly moves is a click.
 */
export function drag(press, on) {
  const target = /** @type {HTMLElement} */ (press.currentTarget);
  const done = new AbortController();
  let moved = false;
  /** @type {(type: "pointermove" | "pointerup" | "pointercancel", act: (event: PointerEvent) => void) => void} */
  const listen = (type, act) => target.addEventListener(type, act, { signal: done.signal });
  target.setPointerCapture(press.pointerId);
  listen("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
    if (moved) on.move(event);
  });
  listen("pointerup", (event) => {
    done.abort();
    if (moved) on.drop?.(event);
    else on.click?.();
  });
  listen("pointercancel", (event) => {
    done.abort();
    if (moved) on.drop?.(event);
  });
}

/** @param {MouseEvent | KeyboardEvent} event Whether it adds to a selection. */
export function isAdding(event) {
  return event.ctrlKey || event.metaKey || event.shiftKey;
}

/**
 * @param {EventTarget} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions By key; letters in lower case.
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (any) => {
    const event = /** @type {KeyboardEvent} */ (any);
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isTyping =
      event.target !== target && /** @type {Element} */ (event.target).matches("input, select");
    const isBrowsers = event.key.length === 1 && (event.ctrlKey || event.metaKey);
    if (!Object.hasOwn(actions, key) || isTyping || isBrowsers || event.altKey) return;
    if (event.defaultPrevented) return;
    event.preventDefault();
    actions[key](event);
  });
}
