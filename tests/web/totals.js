// The page's figures equal the command line's, for whole traces and under selections.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const DEMO = fileURLToPath(new URL("../../examples/demo", import.meta.url));

/** Each cell in the page's rows equals that of the command line's row with the same key. */
function assertAgree(shown, expected, keyOf, tolerance = 1e-9) {
  assert.ok(shown.length > 0);
  assert.deepEqual(shown.map(keyOf).sort(), expected.map(keyOf).sort());
  for (const row of shown) {
    const other = expected.find((candidate) => keyOf(candidate) === keyOf(row));
    for (const [name, value] of Object.entries(row)) {
      if (typeof value === "string" || name.startsWith("off-CPU")) continue;
      const message = `${name} of ${keyOf(row)}: ${value} in the page, ${other[name]} outside`;
      if (value === null || other[name] === null) assert.equal(value, other[name], message);
      else assert.ok(Math.abs(value - other[name]) <= tolerance, message);
    }
  }
}

const functionOf = (row) => row.function ?? `[unknown in ${row.module}]`;

async function checkThreads(viewer) {
  await viewer.press("3");
  const expected = await viewer.ask("threads");
  const chosen = (await viewer.flags()).includes("--tid");
  const shown = (await viewer.rows("Threads")).filter(
    (row) => !chosen || expected.some((e) => e.tid === row.tid),
  );
  const isActive = (row) => row.executions || row.samples || shown.some((s) => s.tid === row.tid);
  assertAgree(shown, expected.filter(isActive), (row) => row.tid);
  const [sum] = await viewer.rows("Threads", "thead");
  assert.equal(
    sum.executions ?? 0,
    expected.reduce((all, row) => all + row.executions, 0),
  );
}

async function checkFunctions(viewer) {
  await viewer.press("2");
  const isSampled = (row) =>
    Object.keys(row).some(
      (key) => /_(self|total)$/.test(key) && !key.startsWith("off") && row[key],
    );
  const shown = (await viewer.rows("Functions")).filter(isSampled);
  assertAgree(shown, await viewer.ask("report"), functionOf);
}

async function checkCallers(viewer) {
  const shown = await viewer.rows("Callers and callees");
  const own = shown.find((row) => row.relation === "function");
  assertAgree(
    shown,
    await viewer.ask("callers", own.function),
    (row) => row.relation + row.function,
  );
}

async function checkWaits(viewer) {
  await viewer.press("2");
  const waits = await viewer.ask("waits", "--by", "stack");
  for (const row of await viewer.rows("Functions")) {
    const through = waits.filter((wait) => wait.stack?.split(";").includes(row.function));
    assert.equal(
      row["off-CPU_total"],
      through.reduce((sum, wait) => sum + wait.total_ns, 0),
    );
  }
}

async function checkTopdown(viewer, tolerance = 1e-5) {
  await viewer.press("4");
  const expected = await viewer.ask("topdown", "--level", "2");
  const shown = (await viewer.rows("Top-down")).filter((row) =>
    expected.some((e) => e.tid === row.tid),
  );
  assertAgree(shown, expected, (row) => row.tid, tolerance);
}

async function checkAll(viewer) {
  for (const check of [checkThreads, checkFunctions, checkCallers, checkWaits]) await check(viewer);
}

export async function totalsOfAWholeTraceAgree(viewer) {
  await viewer.open(["busy"]);
  await checkAll(viewer);
}

export async function totalsAreThoseWorkedOutByHand(viewer) {
  await viewer.open(["example"], { fragment: "tab=threads" });
  const rows = await viewer.rows("Threads");
  assert.deepEqual(
    rows.map((row) => [row.comm, row.executions, row.on_cpu_ns, row.cache_misses]),
    [
      ["app", 2, 500, 60],
      ["worker-1", 1, 400, 500],
      ["other", 1, 200, 20],
    ],
  );
  // It ran only once, so nothing is known of its waits.
  assert.equal(await viewer.text('tbody tr:has-text("other") [data-name=wait_ns]'), "–");
  await checkThreads(viewer);
  await checkFunctions(viewer);
}

export async function totalsAgreeInADraggedRange(viewer) {
  await viewer.open(["busy"]);
  await viewer.drag("timeline", [0.41, 0.5], [0.73, 0.5]);
  assert.equal((await viewer.flags())[0], "--time");
  await checkAll(viewer);
}

export async function totalsAgreeForThreadsThatOnlyWaitInTheRange(viewer) {
  await viewer.open(["busy"], { fragment: "tab=threads&time=500000,500100" });
  assert.ok((await viewer.rows("Threads")).some((row) => row.executions === 0));
  await checkThreads(viewer);
}

export async function totalsAgreeForClickedThreadsAndCpus(viewer) {
  await viewer.open(["busy"]);
  await viewer.page.mouse.click(...(await viewer.point("timeline", 0.05, 50)));
  await viewer.settle();
  assert.equal((await viewer.flags())[0], "--tid");
  await checkAll(viewer);
  await viewer.go("rows=cpu&threads=0,1");
  await viewer.page.mouse.click(...(await viewer.point("timeline", 0.05, 50)));
  await viewer.settle();
  assert.deepEqual((await viewer.flags()).slice(0, 3), ["--cpu", "0", "--tid"]);
  await checkAll(viewer);
}

export async function totalsAgreeForBrushedExecutions(viewer) {
  await viewer.open(["busy"]);
  await viewer.drag("plot", [0.45, 0.3], [0.95, 0.8]);
  assert.match((await viewer.flags()).join(" "), /^--during duration_ns >= .* ipc <= /);
  const { length } = await viewer.ask("executions");
  assert.ok(length > 10 && length < 230);
  assert.match(await viewer.text(".plot .legend"), new RegExp(`^${length} executions`));
  await checkAll(viewer);
  await viewer.drag("timeline", [0.3, 0.5], [0.8, 0.5]);
  await checkAll(viewer);
}

export async function totalsAgreeInAPageWrittenForAPart(viewer) {
  await viewer.open([
    "busy",
    "--time",
    "301500ns..1502500ns",
    "--cpu",
    "1",
    "--during",
    "ipc > 0.5",
  ]);
  await viewer.go("threads=0,1,2");
  await checkAll(viewer);
}

export async function totalsAgreeBetweenTheEdgesOfBins(viewer) {
  await viewer.open(["busy"], { own: ["--limit", "200"] });
  assert.match(await viewer.text(".notices"), /holds bins of 500 µs.* more than 200 executions/);
  assert.match(await viewer.text(".plot .empty"), /--time/);
  await checkAll(viewer);
  await viewer.go("time=600000,1400000");
  assert.deepEqual(await viewer.flags(), ["--time", "500000ns..1500000ns"]);
  await checkAll(viewer);
}

export async function totalsAgreeInOtherFormats(viewer) {
  for (const [trace, time, checks] of [
    [["ctf"], "103000,405000", [checkThreads]],
    [["etl"], "25000,92000", [checkThreads, checkFunctions]],
    [
      ["pmclog", "--sysroot", "root"],
      "505000,1805000",
      [checkThreads, checkFunctions, checkCallers],
    ],
  ]) {
    await viewer.open(trace);
    for (const check of checks) await check(viewer);
    await viewer.go(`time=${time}`);
    for (const check of checks) await check(viewer);
  }
}

export async function topdownSharesAgree(viewer) {
  await viewer.open(["topdown"], { fragment: "tab=topdown" });
  assert.match(await viewer.text(".shares"), /retiring 33%/);
  for (const fragment of ["", "time=300,1500", "plot=retiring&brush=0,900,30,50"]) {
    await viewer.go(fragment);
    await checkTopdown(viewer);
  }
  await viewer.open(["topdown-sampled"]);
  await checkTopdown(viewer);
}

export async function topdownSharesAgreeWhereCountsHaveGaps(viewer) {
  const intervals = [
    [1000000, 700000, 1500000, 1300000, 20000],
    [3000000, "<not counted>", 2500000, 2400000, 70000],
    ["<not counted>", 900000, 1100000, 800000, 10000],
  ];
  const events = [
    "cycles",
    "idq_uops_not_delivered.core",
    "uops_issued.any",
    "uops_retired.retire_slots",
    "int_misc.recovery_cycles",
  ];
  const lines = intervals.flatMap((counts, i) =>
    counts.map(
      (count, e) =>
        `     ${i + 1}.000000000,${count},,${events[e]},${count > 0 ? "1000000000,100.00" : "0,0.00"},,\n`,
    ),
  );
  writeFileSync(join(viewer.folder, "stat.csv"), lines.join(""));
  await viewer.open(["stat.csv", "--model", "intel-4wide"]);
  await checkTopdown(viewer, 1e-4);
  await viewer.go("time=500000000,2500000000");
  await checkTopdown(viewer, 1e-4);
}

export async function kindsOfCoreAreWeightedByTheirSlots(viewer) {
  const counts = {
    cpu_core: { slots: 1500, retiring: 900, "bad-spec": 0, "fe-bound": 300, "be-bound": 300 },
    cpu_atom: { cycles: 100, retiring: 100, "fe-bound": 100, "be-bound": 250 },
  };
  const lines = Object.entries(counts).flatMap(([core, events]) =>
    Object.entries(events).map(([event, count]) => {
      const name = /slots|cycles/.test(event) ? event : `topdown-${event}`;
      return `${count},,${core}/${name}/,1000000000,100.00,,\n`;
    }),
  );
  writeFileSync(join(viewer.folder, "hybrid.csv"), lines.join(""));
  // With no timeline to show, the page opens at the top-down panel.
  await viewer.open(["hybrid.csv", "--model", "intel-gracemont"]);
  const [row] = await viewer.rows("Top-down");
  // 1,500 slots at 20, 0, 60 and 20%, and 5 times 100 at 20, 10, 20 and 50%.
  const shares = [row.frontend_bound, row.bad_speculation, row.retiring, row.backend_bound];
  assert.equal(row.slots, 2000);
  assert.deepEqual(
    shares.map((share) => share.toFixed(3)),
    ["20.000", "2.500", "50.000", "27.500"],
  );

  // No flag selects counts that belong to no thread.
  await viewer.click(".topdown tbody tr:has(td)");
  assert.match(await viewer.text(".chip"), /no thread/);
  assert.deepEqual(await viewer.flags(), []);
}

export async function commSelectsWhatAThreadDidUnderThatName(viewer) {
  await viewer.open(["renamed", "--comm", "shell"], { fragment: "tab=threads" });
  const rows = await viewer.rows("Threads");
  assert.deepEqual(
    rows.map((row) => [row.comm, row.executions, row.on_cpu_ns]),
    [["app", 1, 100]],
  );
  assert.equal((await viewer.ask("executions")).length, 1);
  assert.match(await viewer.text(".threads .legend"), /while its name matched/);
}

export async function linesAgreeAndTheirTextIsEmbeddedOnlyOnRequest(viewer) {
  const trace = [`${DEMO}/perf.data.xz`, "--symbols", `${DEMO}/symbols`];
  await viewer.open(trace, { fragment: "detail=lines&time=100000000,700000000" });
  const expected = (await viewer.ask("report", "--by", "line")).filter(
    (row) => row.function === "find_longest_match",
  );
  assertAgree(await viewer.rows("Source lines"), expected, (row) => row.line);
  assert.match(await viewer.text(".panel.lines .legend"), /--embed-code/);

  const own = ["--embed-code", "--path-map", `${expected[0].file}=${DEMO}/server.c`];
  await viewer.open(trace, { own, fragment: "detail=lines" });
  const text = (await viewer.rows("Source lines")).map((row) => row.source).join("\n");
  assert.match(text, /find_longest_match\(/);
}
