// Measures, in the page, the time from a click to the frame that shows the move, and to that with its first evaluation.

import { launchBrowser, sandbox } from "./harness.js";

const GAME = "e2 e8 e3 e7 e4 e6 d3h c6h f3h e4v h3h a6h d5v e6h c4v f6 d4 g6 d5 g5".split(" ");
const ROUNDS = 3;

const browser = await launchBrowser();
const ends = [];
const box = sandbox({ after: (end) => ends.push(end) }, browser);
const url = await box.board();
const times = [];
for (let round = 0; round < ROUNDS; round++) {
  const page = await box.visit(url);
  for (const move of GAME) {
    await page.locator(".lines li").first().waitFor();
    await page.waitForTimeout(300);
    const timed = await page.evaluate(async (move) => {
      const surface = document.getElementById("surface");
      const { x, y, width, height } = surface.querySelector(`[data-move=${move}]`).getBoundingClientRect();
      const at = { clientX: x + width * (move.endsWith("h") ? 0.65 : 0.5), clientY: y + height * (move.endsWith("v") ? 0.65 : 0.5) };
      const before = surface.dataset.fen;
      const started = performance.now();
      const frameWith = async (isThere) => {
        do await new Promise(requestAnimationFrame);
        while (!isThere());
        return performance.now() - started;
      };
      for (const kind of ["pointerdown", "pointerup"]) surface.dispatchEvent(new PointerEvent(kind, { ...at, bubbles: true }));
      const shown = await frameWith(() => surface.dataset.fen !== before);
      const isEvaluated = () => document.querySelector(".lines li");
      return [shown, isEvaluated() ? shown : await frameWith(isEvaluated)];
    }, move);
    times.push(timed);
  }
  await page.close();
}
for (const [at, name] of ["a move", "its first evaluation"].entries()) {
  const sorted = times.map((timed) => timed[at]).sort((a, b) => a - b);
  console.log(`${name}: median ${sorted[sorted.length >> 1].toFixed(0)} ms, longest of ${sorted.length} ${sorted.at(-1).toFixed(0)} ms`);
}
await Promise.all(ends.map((end) => end()));
await browser.close();
