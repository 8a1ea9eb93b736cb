// The bars that span the page: what the trace is, what is wrong with it, and what is selected.
import { threadTitle, visible } from "../data/names.js";
import { SELECTION } from "../state.js";
import { button } from "../ui/controls.js";
import { div, element, fill, span } from "../ui/dom.js";
import { format, formatTime, plural } from "../ui/format.js";

/** @import { Facts, Trace } from "../data/trace.js" */
/** @import { Session } from "../session.js" */
/** @import { State } from "../state.js" */

/** @param {Trace} trace */
export function traceName({ info }) {
  return visible(info.path.replace(/\/+$/, "").replace(/.*\//, "") || info.path);
}

/** @param {string} word As a shell needs it. */
function quote(word) {
  return /^[\w.,:=/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {Record<string, string>} flags */
function joinFlags(flags) {
  return Object.entries(flags)
    .map(([flag, value]) => (value ? `${flag} ${quote(value)}` : flag))
    .join(" ");
}

/**
 * @param {Session} session
 * @param {() => void} showHelp
 */
export function titleBar({ trace, store }, showHelp) {
  const info = /** @type {Facts} */ (/** @type {unknown} */ (trace.info));
  const facts = [
    info.format,
    trace.length !== null && format(trace.length, "ns"),
    info.executions && plural(Number(info.executions), "execution"),
    info.samples && plural(Number(info.samples), "sample"),
    info.cpu_name,
    joinFlags(trace.flags) && `written for ${joinFlags(trace.flags)}`,
  ];
  const flip = () =>
    store.set({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  return element(
    "header",
    {},
    span("logo", "weft"),
    element("h1", {}, traceName(trace)),
    span("facts", visible(facts.filter(Boolean).join("  ·  "))),
    button("◐", "Light or dark", flip),
    button("?", "Keys and mouse", showHelp),
  );
}

/**
 * Bins, losses and missing symbols. A click leads to all that is known of them.
 * @param {Session} session
 */
export function notices({ trace, store }) {
  const { trust, modules } = trace.info;
  const flaws = trust.filter((line) => !line.startsWith("Nothing was lost"));
  const unnamed = modules.filter(({ symbols }) => !/^(found|unverified|null)$/.test(`${symbols}`));
  const names = unnamed
    .slice(0, 3)
    .map(({ module }) => module)
    .join(", ");
  const more = unnamed.length > 3 ? ` and ${unnamed.length - 3} more` : "";
  const limit = trace.mostRows.toLocaleString("en");
  const lines = [
    trace.binLength > 0 &&
      `This page holds bins of ${format(trace.binLength, "ns")}, since there are more than ${limit} executions or samples.`,
    unnamed.length > 0 && `Symbols are missing for ${names}${more}.`,
    // The remedies are in the panel that the bar leads to.
    ...flaws.map((line) => `${line.replace(/(; .*|\.)$/, "")}.`),
  ].filter((line) => line !== false);
  if (!lines.length) return null;
  const bar = element(
    "button",
    { type: "button", class: "notices", title: lines.join("\n") },
    span("sign", "!"),
    span("lines", ...lines.map((line) => span("", visible(line)))),
    span("more", lines.length > 1 ? `${lines.length} notes` : "Details"),
  );
  bar.addEventListener("click", () => store.set({ tab: "trace" }));
  return bar;
}

/**
 * The flags that select the same on the command line, or none if no flags can.
 * @param {Session} session
 */
function selectionFlags({ trace, state, plotMetric }) {
  const flags = { ...trace.flags };
  if (state.time.length) flags["--time"] = `${state.time[0]}ns..${state.time[1]}ns`;
  if (state.cpus.length) flags["--cpu"] = state.cpus.join();
  const threads = state.threads.map((id) => trace.threads[id]);
  if (threads.length) {
    const key = threads.every(({ tid }) => tid === null) ? "pid" : "tid";
    if (threads.some((thread) => thread[key] === null)) return "";
    flags[`--${key}`] = threads.map((thread) => thread[key]).join();
  }
  if (state.brush.length) {
    const sides = state.brush.map(
      (value, i) => `${i < 2 ? "duration_ns" : plotMetric?.name} ${i % 2 ? "<=" : ">="} ${value}`,
    );
    const before = flags["--during"] ? [`(${flags["--during"]})`] : [];
    flags["--during"] = [...before, ...sides].join(" and ");
  }
  return joinFlags(flags);
}

/** @param {Session} session */
function describeSelection({ trace, state, plotMetric }) {
  const { time, threads, cpus, brush } = state;
  const [from, to] = time.map((at) => formatTime(at, (time[1] - time[0]) / 100, time[1]));
  const [shortest, longest, least, most] = brush.map((value, i) =>
    format(value, i < 2 ? "ns" : (plotMetric?.unit ?? "count")),
  );
  return {
    time: `${from} to ${to}`,
    threads:
      threads.length === 1 ? threadTitle(trace, threads[0]) : plural(threads.length, "thread"),
    cpus: `CPU ${cpus.join(", ")}`,
    brush: `${shortest} to ${longest} long, ${plotMetric?.label} ${least} to ${most}`,
  };
}

/**
 * @param {Session} session
 * @param {boolean} canDrag
 */
export function selectionBar(session, canDrag) {
  const { store } = session;
  const bar = element("div", { class: "selection", role: "status" });
  const update = () => {
    const chips = Object.entries(describeSelection(session))
      .filter(([key]) => String(store.state[/** @type {keyof State} */ (key)]))
      .map(([key, text]) =>
        span(
          "chip",
          text,
          button("×", `Unselect ${text}`, () => store.set({ [key]: [] })),
        ),
      );
    if (!chips.length) {
      const how = canDrag
        ? "Drag in the timeline or the plot, or click a thread,"
        : "Click a thread";
      fill(bar, span("faint", `Everything is selected. ${how} to narrow it.`));
      return;
    }
    const flags = element(
      "code",
      { title: "The same selection for weft's other commands" },
      visible(selectionFlags(session)),
    );
    fill(
      bar,
      span("faint", "Selected"),
      ...chips,
      button("Clear", "Select everything (Esc)", () => session.clearSelection()),
      div("flags", flags),
    );
  };
  store.watch(SELECTION, update);
  update();
  return bar;
}
