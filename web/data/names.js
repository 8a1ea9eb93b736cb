// What threads and functions are called in the page.

/** @import { Trace } from "./trace.js" */

/**
 * Control characters and changes of direction could make a name read as another.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * @param {Trace} trace
 * @param {number} thread
 */
export function threadName(trace, thread) {
  const { name, tid, pid } = trace.threads[thread];
  if (name !== null) return visible(name);
  if (tid !== null) return "[unnamed]";
  return pid === null ? "[no thread]" : `[process ${pid}]`;
}

/**
 * The name with the tid.
 * @param {Trace} trace
 * @param {number} thread
 */
export function threadTitle(trace, thread) {
  const { tid } = trace.threads[thread];
  return threadName(trace, thread) + (tid === null ? "" : ` (${tid})`);
}

/**
 * @param {Trace} trace
 * @param {number} func
 */
export function moduleName(trace, func) {
  return visible(trace.modules[trace.functions[func]?.module]?.name ?? "");
}

/**
 * @param {Trace} trace
 * @param {number} func -1 for what has no stack.
 */
export function functionName(trace, func) {
  if (func < 0) return "[no stack]";
  const { name } = trace.functions[func];
  if (name !== null) return visible(name);
  const module = moduleName(trace, func);
  return module ? `[unknown in ${module}]` : "[unknown]";
}

/**
 * For a narrow place, where "[unknown in" would be all that shows of code with no name.
 * @param {Trace} trace
 * @param {number} func
 */
export function briefName(trace, func) {
  const module = trace.functions[func]?.name === null && moduleName(trace, func);
  return module ? `[${module.replace(/^\[(.*)\]$/, "$1")}]` : functionName(trace, func);
}

/** @param {string} text Without what differs between two ways to type or paste it. */
function fold(text) {
  return text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase();
}

/**
 * Whether each function's name or module holds the text, in any case.
 * @param {Trace} trace
 * @param {string} text
 */
export function searchFunctions(trace, text) {
  const wanted = fold(text).trim();
  return trace.functions.map((_, func) =>
    fold(`${functionName(trace, func)}\n${moduleName(trace, func)}`).includes(wanted),
  );
}
