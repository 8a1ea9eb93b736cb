// Runs every test of the page in one browser. Usage: main.js WEFT TRACE_WRITER [PART_OF_A_NAME]
// It reports as cmocka does, so that the cases are counted with the others.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";
import * as behaviour from "./behaviour.js";
import * as totals from "./totals.js";
import { Viewer } from "./viewer.js";

const [weft, writer, wanted = ""] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "weft-web-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  execFileSync(writer, [folder]);
  const page = await browser.newPage({ reducedMotion: "reduce" });
  const viewer = new Viewer(page, resolve(weft), folder);
  for (const [name, test] of Object.entries({ ...totals, ...behaviour })) {
    if (!name.includes(wanted)) continue;
    console.log(`[ RUN      ] ${name}`);
    try {
      await test(viewer);
      viewer.assertQuiet();
      console.log(`[       OK ] ${name}`);
    } catch (error) {
      console.log(error, viewer.complaints.splice(0), `\n[  FAILED  ] ${name}`);
      process.exitCode = 1;
    }
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
