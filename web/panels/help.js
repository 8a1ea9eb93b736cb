// The list of keys and gestures.
import { button } from "../ui/controls.js";
import { div, element } from "../ui/dom.js";

const HELP = {
  Timeline: [
    ["Drag", "select a time range; in the top strip, zoom to it"],
    ["Click", "select a thread or CPU; with Ctrl, add it"],
    ["W  S  or  Ctrl+wheel", "zoom in and out"],
    ["A  D  or  Shift+drag", "pan"],
    ["F  /  0", "zoom to the selection  /  show all"],
    ["V", "select the time in view"],
    ["↑  ↓", "select the next track"],
  ],
  "Executions plot": [
    ["Drag", "select the executions in a box"],
    ["Click a point", "show it in the timeline"],
    ["←  →  ↑  ↓", "keep that half of the box"],
  ],
  "Flame graph": [
    ["Click", "zoom to a function, and show its details"],
    ["←  →  ↑  ↓", "move to a neighbour, the caller or a callee"],
    ["I", "invert"],
    ["/", "search"],
  ],
  Anywhere: [
    ["1 to 5", "choose a panel"],
    ["Esc", "clear the selection"],
    ["?", "show this help"],
  ],
};

export function helpDialog() {
  const dialog = element("dialog", { "aria-label": "Keys and mouse" });
  const lines = Object.entries(HELP).flatMap(([title, entries]) => [
    element("h3", {}, title),
    element(
      "dl",
      {},
      ...entries.flatMap(([keys, does]) => [element("dt", {}, keys), element("dd", {}, does)]),
    ),
  ]);
  const close = button("×", "Close", () => dialog.close());
  dialog.append(div("title", element("h2", {}, "Keys and mouse"), close), ...lines);
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  return dialog;
}
