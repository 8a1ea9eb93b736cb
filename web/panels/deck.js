// Panels behind tabs. A panel is made when it is first shown, and computes only while it is.
import { once } from "../data/memo.js";
import { chosen, tabs } from "../ui/controls.js";
import { div, element, emptyPanel, show } from "../ui/dom.js";

/** @import { Lack } from "../data/trace.js" */
/** @import { State, Store } from "../state.js" */

/**
 * @typedef {object} Panel
 * @property {HTMLElement} root
 * @property {(keyof State)[]} keys What it depends on.
 * @property {() => void} update
 */

/** @typedef {{name: string, label: string, lack?: Lack, make: () => Panel}} Card */

/**
 * @param {Store} store
 * @param {"tab" | "detail"} key
 * @param {string} label
 * @param {Card[]} cards
 * @param {string} [preferred] Shown unless the state names another; else the first with data is.
 */
export function deck(store, key, label, cards, preferred) {
  const fallback = preferred ?? (cards.find((card) => !card.lack) ?? cards[0]).name;
  const body = element("div", { class: "body", role: "tabpanel" });
  const current = () => chosen(cards, store.state[key] || fallback);
  const panels = cards.map((card) =>
    once(() => {
      if (card.lack) return { root: emptyPanel(card.lack), update() {} };
      const panel = card.make();
      store.watch(panel.keys, () => panel.root.isConnected && panel.update());
      return panel;
    }),
  );
  const update = () => {
    const panel = panels[cards.indexOf(current())]();
    show(body, panel.root);
    body.setAttribute("aria-label", current().label);
    panel.update();
  };
  store.watch([key], update);
  store.touch([key]);
  const list = tabs(store, key, { label, choices: cards, fallback });
  return element("section", { class: "panel", "aria-label": label }, div("tabbar", list), body);
}
