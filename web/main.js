// Reads the trace out of the page, and puts the panels together.
import { DamagedPage } from "./data/blocks.js";
import { readTrace } from "./data/trace.js";
import { aboutPanel } from "./panels/about.js";
import { deck } from "./panels/deck.js";
import { callsPanel, linesPanel } from "./panels/details.js";
import { FlamePanel } from "./panels/flame.js";
import { functionsPanel } from "./panels/functions.js";
import { notices, selectionBar, titleBar, traceName } from "./panels/header.js";
import { helpDialog } from "./panels/help.js";
import { plotPanel } from "./panels/plot.js";
import { threadsPanel } from "./panels/threads.js";
import { topdownPanel } from "./panels/topdown.js";
import { Session } from "./session.js";
import { Timeline } from "./timeline/timeline.js";
import { split } from "./ui/controls.js";
import { element, fill, onKeys } from "./ui/dom.js";

/** @import { Card } from "./panels/deck.js" */
/** @import { Store } from "./state.js" */

/** @param {Store} store It must be the first to watch the theme, since canvases read the result. */
function followTheme(store) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const update = () => {
    const isDark = store.state.theme ? store.state.theme === "dark" : system.matches;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
  };
  system.addEventListener("change", () => store.touch(["theme"]));
  store.watch(["theme"], update);
  update();
}

/** @param {Session} session */
function makeCards(session) {
  const { trace } = session;
  const lack = session.events.length ? undefined : trace.lacks.profile;
  /** @type {Card[]} */
  const main = [
    { name: "flame", label: "Flame graph", lack, make: () => new FlamePanel(session) },
    { name: "functions", label: "Functions", lack, make: () => functionsPanel(session) },
    { name: "threads", label: "Threads", make: () => threadsPanel(session) },
    {
      name: "topdown",
      label: "Top-down",
      lack: trace.lacks.topdown,
      make: () => topdownPanel(session),
    },
    { name: "trace", label: "Trace", make: () => aboutPanel(trace) },
  ];
  /** @type {Card[]} */
  const details = [
    { name: "calls", label: "Callers and callees", make: () => callsPanel(session) },
    { name: "lines", label: "Source lines", make: () => linesPanel(session) },
  ];
  return { main, details: lack ? null : details };
}

/**
 * Panels with nothing to show get only the room to say so.
 * @param {Session} session
 * @param {Timeline} timeline
 * @param {HTMLElement} lower
 */
function arrange(session, timeline, lower) {
  if (timeline.isEmpty) return split("column", 0.2, timeline.root, lower);
  const { trace } = session;
  const hasPlot = trace.hasLengths && !trace.binLength;
  const upper = split("row", hasPlot ? 0.68 : 0.8, timeline.root, plotPanel(session));
  return split("column", trace.threads.length > 8 ? 0.5 : 0.42, upper, lower);
}

/** @param {Session} session */
function start(session) {
  const { store, trace } = session;
  followTheme(store);
  const help = helpDialog();
  const cards = makeCards(session);
  const timeline = new Timeline(session);
  // Top-down is all that a trace of nothing but those counts was recorded for.
  const preferred = timeline.isEmpty && !trace.lacks.topdown ? "topdown" : undefined;
  const main = deck(store, "tab", "Analyses", cards.main, preferred);
  const lower = cards.details
    ? split("row", 0.68, main, deck(store, "detail", "Function", cards.details))
    : main;
  document.title = `${traceName(trace)} · weft`;
  fill(
    document.body,
    titleBar(session, () => help.showModal()),
    notices(session),
    selectionBar(session, !timeline.isEmpty),
    element("main", {}, arrange(session, timeline, lower)),
    help,
  );
  onKeys(document, {
    ...Object.fromEntries(cards.main.map(({ name }, i) => [i + 1, () => store.set({ tab: name })])),
    Escape: () => session.clearSelection(),
    i: () => store.set({ inverted: !store.state.inverted, path: [] }),
    "/": () => /** @type {HTMLElement | null} */ (document.querySelector("[type=search]"))?.focus(),
    "?": () => help.showModal(),
  });
}

try {
  start(new Session(await readTrace()));
} catch (error) {
  const cause = error instanceof Error ? error.message : error;
  fill(
    document.body,
    element("p", { id: "loading", role: "alert" }, `This page cannot be shown: ${cause}`),
  );
  if (!(error instanceof DamagedPage)) throw error;
}
