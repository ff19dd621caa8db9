// Real qfarm processes and a real Chromium. QFARM names the binary, CHROMIUM the browser, and SCREENSHOTS a
// folder for a picture of each page that is inspected.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

const QFARM = resolve(process.env.QFARM ?? join(import.meta.dirname, "../../target/debug/qfarm"));
/** Only a test that is failing anyway waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 150_000);

export const DESKTOP = { viewport: { width: 1366, height: 800 } };
export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
export const HOSTILE = '<img/src=""/onerror=alert(1)>';

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking", "--disable-component-update"] });
}

export async function eventually(what, check) {
  for (const started = Date.now(); Date.now() - started < PATIENCE_MS; await sleep(30)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** A folder, and the processes and pages of one test. All go when it ends, and no page may have had an error. */
export function sandbox(test, browser) {
  const folder = mkdtempSync(join(tmpdir(), "qfarm-browser-"));
  const options = { cwd: folder, env: { HOME: folder } };
  const children = [];
  const contexts = [];
  const faults = [];
  test.after(async () => {
    for (const context of contexts) await context.close();
    for (const child of children) child.kill("SIGKILL");
    await Promise.all(children.map((child) => child.ended));
    rmSync(folder, { recursive: true });
    assert.deepEqual(faults, []);
  });
  const words = (line) => (Array.isArray(line) ? line : line.split(" "));

  function start(line) {
    const child = spawn(QFARM, words(line), options);
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
      });
    }
    child.ended = new Promise((ended) => child.on("close", ended));
    child.says = (pattern) => eventually(pattern, () => pattern.exec(output)?.[1]);
    children.push(child);
    return child;
  }

  return {
    start,
    path: (name) => join(folder, name),
    write: (name, text) => writeFileSync(join(folder, name), text),
    run: (line) => execFileSync(QFARM, words(line), { ...options, encoding: "utf8", stdio: "pipe" }),
    board: (more = "") => start(`board --no-open --threads 1 --http 127.0.0.1:0 ${more}`.trim()).says(/(http:\S+)\n/),
    async coordinator(more = "") {
      const child = start(`coordinator --store farm --listen 127.0.0.1:0 --http 127.0.0.1:0 ${more}`.trim());
      const grpc = await child.says(/listening on (\S+)\n/);
      return { child, grpc, at: `--coordinator ${grpc}`, url: await child.says(/dashboard at (\S+)\n/) };
    },
    async visit(url, device = DESKTOP) {
      const context = await browser.newContext({ ...device, reducedMotion: "reduce" });
      contexts.push(context);
      const page = await context.newPage();
      page.setDefaultTimeout(PATIENCE_MS);
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("dialog", (dialog) => (dialog.type() === "confirm" ? dialog.accept() : faults.push(dialog.message()) && dialog.dismiss()));
      // Refusals are among the things that are tested.
      page.on("console", (note) => note.type() === "error" && !note.text().startsWith("Failed to load resource") && faults.push(note.text()));
      page.on("request", (request) => /^(blob|data):/.test(request.url()) || request.url().startsWith(new URL("/", url).href) || faults.push(`loaded ${request.url()}`));
      await page.goto(url);
      return page;
    },
  };
}

/** Waits until the first element that `selector` finds has some text. */
export function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/** In light and dark, the page is accessible, nothing sticks out of it or is cut off, and no user's text is an element. */
export async function inspect(page, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { width } = page.viewportSize();
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`), fullPage: true });
    // Only the colours differ.
    const rules = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
    const { violations } = await page.evaluate((rules) => window.axe.run({ ...rules, resultTypes: ["violations"] }), rules);
    assert.deepEqual(violations.map(({ id, nodes }) => `${name}, ${colorScheme}: ${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`), []);
  }
  const tooWide = await page.evaluate(
    (width) => [document.documentElement, ...document.querySelectorAll(".scroll, .card")].filter((box) => box.scrollWidth > Math.min(width, box.clientWidth) + 1 && box.clientWidth > 0).map((box) => box.outerHTML.slice(0, 120)),
    width,
  );
  assert.deepEqual(tooWide, [], `${name} at ${width} pixels`);
  assert.equal(await page.locator("[onerror]").count(), 0);
}

/** The same at both sizes. */
export async function inspectBoth(page, name) {
  for (const { viewport } of [PHONE, DESKTOP]) {
    await page.setViewportSize(viewport);
    await inspect(page, name);
  }
}

/** Whether all of each element is in the window. */
export function areInView(page, ...selectors) {
  const isInView = (selector) => {
    const { top, bottom } = document.querySelector(selector).getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  };
  return Promise.all(selectors.map((selector) => page.evaluate(isInView, selector))).then((each) => each.every(Boolean));
}
