// Measures a page of `weft view`, and prints JSON. Usage: view.js CHROMIUM PAGE
// Times are the CPU time of the page's main thread, in ms. With no GPU, that includes the drawing.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** In to a few thousand executions, along, and out again. */
const TOUR = "w".repeat(18) + "d".repeat(6) + "s".repeat(18);
const SCENES = {
  "threads by IPC": "colour=ipc",
  "CPUs by thread, one selected": "rows=cpu&colour=thread&threads=3",
};

const [executablePath, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
try {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  page.setDefaultTimeout(300_000);
  page.on("pageerror", (error) => {
    console.error(error);
    process.exitCode = 1;
  });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const clock = async () => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  };
  const measure = async (act) => {
    const before = await clock();
    await act();
    return (await clock()) - before;
  };
  const url = pathToFileURL(path).href;

  // The page has a process of its own, so its clock starts at 0.
  await page.goto(url);
  await page.waitForSelector(".flame canvas");
  const load = await clock();
  const selection = await measure(() => page.goto(`${url}#time=1000000000,11000000000`));

  const frames = {};
  for (const [scene, fragment] of Object.entries(SCENES)) {
    await measure(() => page.goto(`${url}#${fragment}`));
    frames[scene] = [];
    for (const key of TOUR) frames[scene].push(await measure(() => page.keyboard.press(key)));
  }

  await page.goto(`${url}#tab=threads`);
  await page.waitForSelector(".sum");
  const cells = await page
    .locator(".sum td")
    .evaluateAll((all) => all.map(({ dataset }) => [dataset.name, Number(dataset.value)]));
  console.log(JSON.stringify({ load, selection, frames, totals: Object.fromEntries(cells) }));
} finally {
  await browser.close();
}
