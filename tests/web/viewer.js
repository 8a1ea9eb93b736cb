// Drives the page as a user does, and asks the command line the same questions.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export class Viewer {
  /** Console messages, errors, dialogs and requests: no test may cause any. */
  complaints = [];
  #pages = 0;

  constructor(page, weft, folder) {
    Object.assign(this, { page, weft, folder });
    page.on("console", (message) => this.complaints.push(message.text()));
    page.on("pageerror", (error) => this.complaints.push(error.stack));
    page.on("dialog", (dialog) => {
      this.complaints.push("a dialog opened");
      dialog.dismiss();
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith("data:") && url !== this.url) this.complaints.push(`requested ${url}`);
    });
  }

  assertQuiet() {
    assert.deepEqual(this.complaints.splice(0), []);
  }

  run(...words) {
    return execFileSync(this.weft, [...words, "--quiet"], { cwd: this.folder, encoding: "utf8" });
  }

  /** `trace` is its name and the flags that every command gets; `own` are those of `view` alone. */
  async open(trace, { own = [], fragment = "", size = { width: 1300, height: 900 } } = {}) {
    const path = join(this.folder, `${this.#pages++}.html`);
    this.run("view", ...trace, ...own, "-o", path);
    this.trace = trace;
    this.url = pathToFileURL(path).href;
    await this.page.setViewportSize(size);
    await this.page.goto(`${this.url}#${fragment}`);
    await this.page.waitForSelector("main", { state: "attached" });
    await this.settle();
  }

  /** Waits until the page has drawn what it was asked to. */
  settle() {
    return this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }

  /** Changes the state as a link does. */
  async go(fragment) {
    await this.page.evaluate(
      (hash) =>
        new Promise((done) => {
          addEventListener("hashchange", done, { once: true });
          location.hash = `${hash}&${Math.random()}`;
        }),
      fragment,
    );
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.settle();
  }

  async click(selector) {
    await this.page.locator(selector).first().dispatchEvent("click");
    await this.settle();
  }

  text(selector) {
    return this.page.locator(selector).first().innerText();
  }

  /** The point at fractions of the size of a panel's canvas. */
  async point(panel, x, y) {
    const box = await this.page.locator(`.${panel} canvas`).boundingBox();
    return [box.x + x * box.width, box.y + (y > 1 ? y : y * box.height)];
  }

  async drag(panel, from, to) {
    const { mouse } = this.page;
    await mouse.move(...(await this.point(panel, ...from)));
    await mouse.down();
    await mouse.move(...(await this.point(panel, ...to)), { steps: 2 });
    await mouse.up();
    await this.settle();
  }

  /** The text of the tooltip at a point; `y` is in pixels if it is above 1. */
  async hover(panel, x, y) {
    await this.page.mouse.move(...(await this.point(panel, x, y)));
    await this.settle();
    return (await this.page.locator(".tooltip:visible").allInnerTexts())
      .join()
      .replace(/\s+/g, " ");
  }

  picture(panel) {
    return this.page.locator(`.${panel} canvas`).evaluate((canvas) => canvas.toDataURL());
  }

  /** The value of a key in the address, once it has one. */
  async saved(key) {
    await this.page.waitForFunction((key) => location.hash.includes(`${key}=`), key);
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(key);
  }

  /** The flags that the page says its selection amounts to. */
  async flags() {
    const [text = ""] = await this.page.locator(".flags").allTextContents();
    return (text.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replaceAll("'", ""));
  }

  /** The command line's rows for the page's trace and selection. */
  async ask(command, ...words) {
    const flags = await this.flags();
    // The page's flags include those that it was written for.
    const trace = this.trace.filter(
      (w, i) => !flags.includes(w) && !flags.includes(this.trace[i - 1]),
    );
    return JSON.parse(this.run(command, ...trace, ...words, ...flags, "--format", "json"));
  }

  /** A table's rows, with the exact value of each cell. What is unknown is null. */
  rows(label, part = "tbody") {
    return this.page
      .locator(`table[aria-label="${label}"] ${part} tr:has(td)`)
      .evaluateAll((lines) =>
        lines.map((line) => {
          const cells = [...line.cells].map(({ dataset: { name, value }, className }) => {
            if (/^(name|text|code)/.test(className)) return [name, value];
            return [name, value === "NaN" ? null : Number(value)];
          });
          return Object.fromEntries(cells);
        }),
      );
  }
}
