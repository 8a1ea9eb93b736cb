// What the page shows and does.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const THREAD = "</script><img src=x onerror=alert(1)>";
const FUNCTION = "<img src=x onerror=alert(1)>";
/** The middle of the first track and of a flame graph's levels, in pixels. */
const TRACK = 60;
const level = (depth) => 10 + 19 * depth;

export async function namesThatAreMarkupStayText(viewer) {
  await viewer.open(["busy"], { fragment: "tab=threads" });
  assert.ok((await viewer.rows("Threads")).some((row) => row.comm === THREAD));
  await viewer.click('tbody tr:has-text("onerror")');
  assert.ok((await viewer.text(".chip")).includes(THREAD));
  await viewer.press("2");
  await viewer.click('.functions tbody tr:has-text("onerror")');
  assert.equal(await viewer.text(".calls h3"), FUNCTION);
  await viewer.press("5");
  assert.equal(await viewer.page.locator("img").count(), 0);
  assert.ok(!readFileSync(fileURLToPath(viewer.url), "utf8").includes("onerror"));
}

export async function thePolicyAllowsNoSourceOutsideThePage(viewer) {
  await viewer.open(["example"]);
  const policy = await viewer.page
    .locator("[http-equiv=Content-Security-Policy]")
    .getAttribute("content");
  assert.match(policy, /^default-src 'none';/);
  for (const source of policy.split("; ").flatMap((rule) => rule.split(" ").slice(1))) {
    assert.match(source, /^('none'|data:|'sha256-.*')$/);
  }
}

export async function hoverShowsCountersWaitAndWaker(viewer) {
  // t21 left CPU 1 at 18 µs, t20 woke it at 34 µs, and from 40 to 48 µs it runs on CPU 0.
  await viewer.open(["ctf", "--tid", "21"], { fragment: "zoom=38000,50000" });
  const tip = await viewer.hover("timeline", 0.6, TRACK);
  assert.match(tip, /^t21 \(21\).* duration 8 µs CPU 0, from another instructions \S+ /);
  assert.match(tip, /blocked before 16 µs ready before 6 µs woken by t20 \(20\) ended sleeping/);
}

export async function theSelectedThreadsWakeUpsAndMovesAreDrawn(viewer) {
  await viewer.open(["ctf"], { fragment: "rows=cpu&zoom=0,100000&colour=thread" });
  const countMarks = () =>
    viewer.page.locator(".timeline canvas").evaluate((canvas) => {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(200, 40, canvas.width - 200, 90);
      const count = (...rgb) =>
        data.filter((_, i) => i % 4 === 0 && rgb.every((v, c) => data[i + c] === v)).length;
      return { wakeUps: count(0x17, 0x69, 0xce), moves: count(0x1b, 0x22, 0x2c) };
    });
  const before = await countMarks();
  await viewer.go("rows=cpu&zoom=0,100000&colour=thread&threads=1");
  const after = await countMarks();
  assert.ok(after.wakeUps > before.wakeUps + 10 && after.moves > before.moves + 10);
}

export async function eachColouringPaintsDifferentlyAndHasALegend(viewer) {
  await viewer.open(["topdown"]);
  assert.match(await viewer.text(".timeline .legend"), /retiring.*estimated.*unknown/s);
  const pictures = new Set();
  for (const label of ["top-down", "topdown_retiring per second", "thread"]) {
    await viewer.page.selectOption("[name=colour]", { label });
    await viewer.settle();
    pictures.add(await viewer.picture("timeline"));
  }
  assert.equal(pictures.size, 3);
}

export async function keysAndWheelZoomAndPan(viewer) {
  await viewer.open(["busy"], { fragment: "time=1000000,1400000" });
  await viewer.page.mouse.move(0, 0);
  await viewer.press("f", "d", "v");
  assert.deepEqual(await viewer.flags(), ["--time", "1060000ns..1460000ns"]);
  const length = async () => {
    const [from, to] = (await viewer.flags())[1].match(/\d+/g);
    return to - from;
  };
  await viewer.press("s", "v");
  assert.equal(await length(), 560000);
  await viewer.hover("timeline", 0.5, 30);
  await viewer.page.mouse.wheel(0, -100);
  await viewer.settle();
  await viewer.press("v");
  assert.ok((await length()) < 450000);
  await viewer.press("Escape");
  assert.deepEqual(await viewer.flags(), []);
}

export async function theFlameGraphZoomsInvertsSearchesAndShowsRatios(viewer) {
  await viewer.open(["example"]);
  assert.match(await viewer.hover("flame", 0.1, level(2)), /^walk .* cycles 700 65.1%/);
  await viewer.page.mouse.click(...(await viewer.point("flame", 0.8, level(2))));
  await viewer.settle();
  assert.equal(await viewer.text(".calls h3"), "parse");
  assert.match(await viewer.hover("flame", 0.1, level(3)), /^hash .* cycles 200 /);
  await viewer.press("i");
  assert.match(await viewer.hover("flame", 0.1, level(1)), /^hash .* cycles 500 /);
  assert.match(await viewer.hover("flame", 0.1, level(2)), /^walk .* cycles 300 /);
  await viewer.press("/", "p", "a", "r");
  assert.equal(await viewer.text(".matched"), "Matches: 325, 30.2%");

  await viewer.go("");
  const plain = await viewer.picture("flame");
  await viewer.go("tint=ipc");
  assert.notEqual(await viewer.picture("flame"), plain);
  assert.match(await viewer.hover("flame", 0.8, level(2)), /^parse .* ipc ~0.923/);
}

export async function theFunctionTableSorts(viewer) {
  await viewer.open(["example"], { fragment: "tab=functions" });
  const names = async () => (await viewer.rows("Functions")).map((row) => row.function).join();
  assert.equal(await names(), "hash,walk,parse,main");
  await viewer.click('.functions th button:text-is("function")');
  assert.equal(await names(), "hash,main,parse,walk");
}

export async function theAddressRestoresTheView(viewer) {
  await viewer.open(["busy"]);
  await viewer.drag("timeline", [0.4, 0.5], [0.6, 0.5]);
  await viewer.press("3", "f");
  await viewer.click('[aria-label="Light or dark"]');
  assert.equal(await viewer.saved("theme"), "dark");
  const view = async () => [
    await viewer.rows("Threads"),
    await viewer.flags(),
    await viewer.picture("timeline"),
  ];
  const before = await view();
  await viewer.page.reload();
  await viewer.page.waitForSelector("[data-theme=dark] td");
  await viewer.settle();
  assert.deepEqual(await view(), before);

  await viewer.go("time=9,1&threads=99,-1,0.5&zoom=1&brush=x&tab=no&func=1e9&path=7,7&colour=no");
  assert.deepEqual(await viewer.flags(), []);
}

export async function aLinkIsFollowedThoughTheOldViewIsSavedMeanwhile(viewer) {
  await viewer.open(["busy"]);
  await viewer.page.evaluate(
    () =>
      new Promise((done) => {
        addEventListener("hashchange", done, { once: true });
        location.hash = "time=1000000,1400000";
        history.replaceState(null, "", "#");
      }),
  );
  await viewer.settle();
  assert.deepEqual(await viewer.flags(), ["--time", "1000000ns..1400000ns"]);
  assert.equal(await viewer.saved("time"), "1000000,1400000");
}

export async function flawsAreInPlainViewAndEmptyPanelsSayHowToRecord(viewer) {
  await viewer.open(["ctf"], { fragment: "tab=flame" });
  assert.match(await viewer.text(".notices"), /7 records were lost/);
  assert.match(await viewer.text("[role=tabpanel] .empty"), /no samples\.\s+\w+/);
  await viewer.open(["pmclog"], { fragment: "tab=topdown" });
  assert.match(await viewer.text(".notices"), /Symbols are missing for .*demo/);
  assert.match(await viewer.text(".plot .empty"), /no context switches.*pmcstat/s);
  assert.match(await viewer.text("[role=tabpanel] .empty"), /top-down/);
}

export async function aSmallWindowAndAnEmptySelectionWork(viewer) {
  await viewer.open(["busy", "--tid", "999"], { size: { width: 400, height: 500 } });
  await viewer.press("1", "2", "3", "?");
  assert.match(await viewer.text("dialog[open]"), /zoom in and out/);
  assert.equal(await viewer.page.evaluate(() => document.documentElement.scrollWidth), 400);
}

export async function thePageFitsItsWindow(viewer) {
  await viewer.open(["busy"]);
  const size = await viewer.page.evaluate(() => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    return { width: scrollWidth, height: scrollHeight };
  });
  assert.deepEqual(size, viewer.page.viewportSize());
}

export async function searchIgnoresHowTextWasTypedOrPasted(viewer) {
  await viewer.open(["example"], { fragment: "tab=functions" });
  for (const text of [" Parse\t", "parse\u00a0", "\ufeffpar\u200bse", "ｐａｒｓｅ"]) {
    await viewer.go(`tab=functions&search=${encodeURIComponent(text)}`);
    const names = (await viewer.rows("Functions")).map((row) => row.function);
    assert.deepEqual(names, ["parse"]);
  }
}

export async function theFlameGraphsLegendNamesEachColourOnce(viewer) {
  for (const [trace, labels] of [
    ["example", ["kernel"]],
    ["etl", ["app.exe", "kernel"]],
  ]) {
    await viewer.open([trace]);
    assert.deepEqual((await viewer.page.locator(".flame .key").allInnerTexts()).sort(), labels);
  }
}

export async function aPageThatIsCutShortSaysSo(viewer) {
  await viewer.open(["example"]);
  const path = fileURLToPath(viewer.url);
  writeFileSync(path, readFileSync(path).subarray(0, -100));
  await viewer.page.reload();
  assert.match(await viewer.text("[role=alert]"), /cut short/);
}
