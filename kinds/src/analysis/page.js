// The best lines of an analysis, and its score by depth.

import { besideBoard } from "../board.js";
import { chart } from "../chart.js";
import { card, html, quiet } from "../dom.js";
import { linesTable, moverOf, score } from "../lines.js";

/**
 * @typedef {import("../lines.js").Line} Line
 * @typedef {{ analyze?: { depth: number, lines: Line[] } }} Outcome
 */

/** Past this score a game is decided, and a chart need go no further. */
const DECIDED = 2000;

/** @param {JobPage<{ analyze?: { version: string } }, Outcome, { depths: Line[] }>} page */
export function findings(page) {
  const { question, outcome, so_far, tally } = page.job;
  const analysis = (outcome ?? so_far)?.analyze;
  const version = question.analyze?.version;
  const depths = tally?.depths ?? [];
  const scores = chart(
    depths.map((line) => [
      line.depth,
      Math.max(-DECIDED, Math.min(DECIDED, line.score)),
      `depth ${line.depth}: ${line.variation}, ${score(line)}`,
    ]),
    { x: (depth) => `depth ${depth}`, y: (value) => score({ score: value, proven: false }), empty: "It takes two depths." },
  );
  const scale = version?.startsWith("routes") ? "a step" : "a 62% chance of winning";
  const cards = html(
    "div",
    { class: "pile" },
    card("Best lines", analysis ? linesTable(analysis.lines, page.fen, version) : quiet("No depth is finished yet.")),
    card("Score by depth", scores, quiet(`For ${moverOf(page.fen)}: +100 is ${scale}.`)),
  );
  return besideBoard(page, cards);
}
