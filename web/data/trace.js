// The trace, as src/export/html/ wrote it. Times are nanoseconds since its first event.
import { readBlocks } from "./blocks.js";
import { compile } from "./formulas.js";

/** @import { Sheet } from "./blocks.js" */
/** @import { Definition } from "./formulas.js" */
/** @typedef {{name: string, unit: "ns" | "count", weighed?: boolean}} Event */
/** @typedef {{events: Event[], ratios: Definition[]}} EventList */
/** @typedef {{cause: string, remedy: string | null}} Lack */
/** @typedef {{name: string, help: string, meaning: string, parent: string | null}} Share */
/** @typedef {Record<string, string | number | boolean | null>} Facts */

/**
 * @typedef {object} Info What `weft info` says. Its other members are facts.
 * @property {string} path
 * @property {Facts[]} sources
 * @property {Facts[]} counters
 * @property {Facts[]} losses
 * @property {Facts[]} modules
 * @property {string[]} trust
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Description
 * @property {number | null} length
 * @property {number | null} from Set if the page was written for a part of the time.
 * @property {number | null} to
 * @property {number} binLength 0 unless the page holds bins.
 * @property {number} mostRows
 * @property {Record<string, string>} flags The selection that the page was written for.
 * @property {{name: string | null, tid: number | null, pid: number | null}[]} threads
 * @property {(string | null)[]} files
 * @property {{name: string | null, module: number}[]} functions
 * @property {{name: string, inKernel: boolean}[]} modules
 * @property {{file: string, name: string, first: number, lines: string[]}[]} [excerpts]
 * @property {EventList} counters
 * @property {EventList} sources
 * @property {string[]} traced The names of the sources that count every event.
 * @property {{inputs: number, firstCorrection: number, shares: Share[],
 *   cores: {model: string, formulas: Definition[]}[]}} topdown
 * @property {(string | null)[]} endStates
 * @property {(string | null)[]} wakerKinds
 * @property {(string | null)[]} qualities
 * @property {Partial<Record<"executions" | "profile" | "topdown", Lack>> &
 *   Record<"stacks" | "counters" | "waitStacks", Lack>} lacks
 * @property {Info} info
 */

/** Indexes into `qualities`. Each is worse than the one before. */
export const EXACT = 1;
export const ESTIMATED = 2;

/** @param {Sheet} sheet */
function readIntervals(sheet) {
  return {
    count: sheet.rows,
    start: sheet.numbers("start"),
    end: sheet.numbers("end"),
    thread: sheet.ids("thread"),
    cpu: sheet.ids("cpu"),
    quality: sheet.ids("quality"),
  };
}

/**
 * A row is an execution with the wait before it or, where `merged` is known, that many in one bin.
 * @param {Sheet} sheet
 * @param {Event[]} counters
 */
function readExecutions(sheet, counters) {
  return {
    ...readIntervals(sheet),
    left: sheet.numbers("left"),
    unblocked: sheet.numbers("unblocked"),
    wasReady: sheet.ids("wasReady"),
    migrations: sheet.numbers("migrations"),
    preemptions: sheet.numbers("preemptions"),
    waitStack: sheet.ids("waitStack"),
    id: sheet.ids("id"),
    endState: sheet.ids("endState"),
    waker: sheet.ids("waker"),
    wakerKind: sheet.ids("wakerKind"),
    merged: sheet.numbers("merged"),
    onCpu: sheet.numbers("onCpu"),
    offCpu: sheet.numbers("offCpu"),
    blocked: sheet.numbers("blocked"),
    ready: sheet.numbers("ready"),
    counts: counters.map((_, index) => sheet.numbers(index)),
    counted: counters.map((_, index) => sheet.has(index)),
  };
}

/** @param {Sheet} sheet */
function readSamples(sheet) {
  return {
    count: sheet.rows,
    time: sheet.numbers("time"),
    thread: sheet.ids("thread"),
    cpu: sheet.ids("cpu"),
    source: sheet.ids("source"),
    stack: sheet.ids("stack"),
    weight: sheet.numbers("weight"),
    execution: sheet.ids("execution"),
    inside: sheet.numbers("inside"),
    merged: sheet.numbers("merged"),
  };
}

/**
 * Counts that belong to a thread but to none of its executions.
 * @param {Sheet} sheet
 */
function readTallies(sheet) {
  return { ...readIntervals(sheet), counter: sheet.ids("counter"), value: sheet.numbers("value") };
}

/**
 * What was counted of the top-down events, and the formulas for each kind of core.
 * @param {Sheet} sheet
 * @param {Description["topdown"]} about
 */
function readTopdown(sheet, about) {
  const used = Array.from({ length: about.inputs }, (_, i) => i).filter((i) => sheet.has(i));
  const cores = about.cores.map(({ formulas }) => {
    const byName = new Map(compile(formulas, about.inputs).map((f) => [f.name, f.evaluate]));
    const find = (/** @type {string} */ name) => byName.get(name) ?? (() => NaN);
    return { slots: find("slots"), shares: about.shares.map((share) => find(share.name)) };
  });
  return {
    ...about,
    ...readIntervals(sheet),
    models: about.cores.map((core) => core.model),
    cores,
    core: sheet.ids("core"),
    execution: sheet.ids("execution"),
    roles: sheet.ids("roles"),
    used,
    values: used.map((index) => sheet.numbers(index)),
  };
}

/**
 * Stacks as a tree, in which a parent comes before its children.
 * @typedef {{parent: Int32Array, func: Int32Array, ofStack: Int32Array}} Tree
 */

/**
 * `lines` has a node for each path of source lines, and `calls` for each path of functions.
 * @param {(name: string) => Sheet} sheet
 */
function readCode(sheet) {
  const [nodes, places] = [sheet("nodes"), sheet("places")];
  const [place, call, funcOf] = [nodes.ids("place"), nodes.ids("call"), places.ids("function")];
  const lines = {
    parent: nodes.ids("parent"),
    func: place.map((id) => funcOf[id]),
    ofStack: sheet("stacks").ids("node"),
    place,
  };
  const count = call.reduce((most, id) => Math.max(most, id + 1), 0);
  const calls = {
    parent: new Int32Array(count),
    func: new Int32Array(count),
    ofStack: lines.ofStack.map((node) => call[node]),
  };
  for (let node = 0; node < call.length; node++) {
    calls.parent[call[node]] = lines.parent[node] < 0 ? -1 : call[lines.parent[node]];
    calls.func[call[node]] = lines.func[node];
  }
  return {
    lines,
    calls,
    hasStacks: calls.parent.some((parent) => parent >= 0),
    places: { file: places.ids("file"), line: places.ids("line") },
  };
}

/** @param {EventList} list */
function readEvents({ events, ratios }) {
  return { events, ratios: compile(ratios, events.length) };
}

export async function readTrace() {
  const { description, sheet } = await readBlocks();
  const about = /** @type {Description} */ (description);
  const from = about.from ?? 0;
  const last = Math.min(about.to ?? Infinity, about.length ?? 0);
  const samples = readSamples(sheet("samples"));
  for (let row = 0; row < samples.count; row++) {
    if (samples.weight[row] >= 0) about.sources.events[samples.source[row]].weighed = true;
  }
  const executions = readExecutions(sheet("executions"), about.counters.events);
  const hasLengths = executions.start.some((start, row) => start <= executions.end[row]);
  return {
    ...about,
    ...readCode(sheet),
    /** Some formats tell only when executions end. */
    hasLengths,
    /** Whether the timeline is made of executions, and not of samples. */
    showsRuns: hasLengths || (executions.count > 0 && !samples.count),
    /** @type {[number, number]} All the time that can be shown. */
    extent: [from, Math.max(last, from + 1)],
    counters: readEvents(about.counters),
    sources: readEvents(about.sources),
    executions,
    samples,
    tallies: readTallies(sheet("tallies")),
    topdown: readTopdown(sheet("pieces"), about.topdown),
  };
}

/** @typedef {Awaited<ReturnType<typeof readTrace>>} Trace */
