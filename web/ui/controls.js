// Buttons, menus, tabs and splitters, all of which work from the keyboard.
import { div, drag, element, onKeys } from "./dom.js";

/** @import { Store } from "../state.js" */
/** @typedef {{name: string, label: string, lack?: {cause: string}}} Choice */
/** @typedef {"rows" | "colour" | "plot" | "tab" | "source" | "tint" | "detail"} ChoiceKey */

/**
 * @param {string} text
 * @param {string} title Says what it does.
 * @param {() => void} act
 */
export function button(text, title, act) {
  const made = element("button", { type: "button", title }, text);
  if (text.length === 1) {
    made.setAttribute("aria-label", title);
    made.className = "icon";
  }
  made.addEventListener("click", act);
  return made;
}

/**
 * The choice that the state names, or else the first.
 * @template {{name: string}} T
 * @param {T[]} choices
 * @param {string} name
 */
export function chosen(choices, name) {
  return choices.find((choice) => choice.name === name) ?? choices[0];
}

/**
 * @param {Store} store
 * @param {ChoiceKey} key
 * @param {{label: string, choices: Choice[], clears?: Partial<Store["state"]>}} how
 */
export function menu(store, key, { label, choices, clears }) {
  const options = choices.map((choice) => element("option", { value: choice.name }, choice.label));
  const select = element("select", { name: key }, ...options);
  const update = () => {
    select.value = chosen(choices, store.state[key]).name;
  };
  select.addEventListener("change", () => store.set({ ...clears, [key]: select.value }));
  store.watch([key], update);
  update();
  return element("label", { class: "menu" }, label, select);
}

/**
 * @param {Store} store
 * @param {ChoiceKey} key
 * @param {{label: string, choices: Choice[], fallback?: string, className?: string}} how
 */
export function tabs(store, key, { label, choices, fallback = "", className = "tabs" }) {
  const buttons = choices.map((choice) => {
    const tab = element("button", { type: "button", role: "tab" }, choice.label);
    tab.classList.toggle("is-empty", Boolean(choice.lack));
    tab.addEventListener("click", () => store.set({ [key]: choice.name }));
    return tab;
  });
  const current = () => choices.indexOf(chosen(choices, store.state[key] || fallback));
  const update = () => {
    buttons.forEach((tab, index) => {
      tab.setAttribute("aria-selected", String(index === current()));
      tab.tabIndex = index === current() ? 0 : -1;
    });
  };
  const step = (/** @type {number} */ by) => {
    const next = buttons[(current() + by + buttons.length) % buttons.length];
    next.click();
    next.focus();
  };
  const list = element(
    "div",
    { class: className, role: "tablist", "aria-label": label },
    ...buttons,
  );
  onKeys(list, { ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
  store.watch([key], update);
  update();
  return list;
}

/** @param {Store} store */
export function searchBox(store) {
  const label = "Search functions";
  const input = element("input", { type: "search", placeholder: label, "aria-label": label });
  const update = () => {
    input.value = store.state.search;
  };
  input.addEventListener("input", () => store.set({ search: input.value }));
  store.watch(["search"], update);
  update();
  return input;
}

/**
 * Two panels, and between them a bar that moves.
 * @param {"row" | "column"} direction
 * @param {number} share Of the first, from 0 to 1.
 * @param {HTMLElement} first
 * @param {HTMLElement} second
 */
export function split(direction, share, first, second) {
  const isRow = direction === "row";
  const bar = element("div", {
    class: "splitter",
    role: "separator",
    tabindex: "0",
    "aria-label": "Resize the panels",
    "aria-orientation": isRow ? "vertical" : "horizontal",
  });
  const made = div(`split ${direction}`, first, bar, second);
  const move = (/** @type {number} */ to) => {
    share = Math.min(Math.max(to, 0.1), 0.9);
    first.style.flex = `${share * 100} 1 0`;
    second.style.flex = `${100 - share * 100} 1 0`;
    bar.setAttribute("aria-valuenow", (share * 100).toFixed());
  };
  bar.addEventListener("pointerdown", (press) => {
    const { x, y, width, height } = made.getBoundingClientRect();
    drag(press, { move: (e) => move(isRow ? (e.clientX - x) / width : (e.clientY - y) / height) });
  });
  onKeys(bar, {
    [isRow ? "ArrowLeft" : "ArrowUp"]: () => move(share - 0.03),
    [isRow ? "ArrowRight" : "ArrowDown"]: () => move(share + 0.03),
  });
  move(share);
  return made;
}
