// The best lines of an analysis, and its score by depth.

import { LETTERS, besideBoard } from "../board.js";
import { chart } from "../chart.js";
import { card, html, quiet, table } from "../dom.js";

/**
 * @typedef {{ variation: string, score: number, proven: boolean, depth: number }} Line
 * @typedef {{ analyze?: { depth: number, lines: Line[] } }} Outcome
 */

/** Past this score a game is decided, and a chart need go no further. */
const DECIDED = 2000;
/** The score of a win in no plies. */
const WIN = 30000;
/** A win that seems to take so long has no known length. */
const UNKNOWN_PLIES = 1000;

/** @param {{score: number, proven: boolean}} line */
function score({ score, proven }) {
  if (!proven) return score > 0 ? `+${score}` : String(score);
  if (score === 0) return "draw";
  const plies = WIN - Math.abs(score);
  return (score > 0 ? "win" : "loss") + (plies < UNKNOWN_PLIES ? ` in ${plies}` : "");
}

/** The score at which a network's odds of winning are e to 1. */
const SCORE_PER_LOGIT = 200;

/** Only what is proven shows as certain. @param {Line} line @param {boolean} byRoutes */
function chance({ score, proven }, byRoutes) {
  if (proven) return `${50 * (Math.sign(score) + 1)}%`;
  const percent = Math.round(100 / (1 + Math.exp(-score / SCORE_PER_LOGIT)));
  return byRoutes ? "-" : `${Math.max(1, Math.min(99, percent))}%`;
}

/** @param {Outcome["analyze"]} analysis @param {Line[]} depths @param {string} mover @param {boolean} byRoutes */
function analysisCards(analysis, depths, mover, byRoutes) {
  const lines = table(
    ["", "Score#", `${mover} wins#`, "Depth#", "Variation"],
    (analysis?.lines ?? []).map((line, rank) => [
      {},
      rank < LETTERS.length && html("span", { class: `letter rank-${rank}` }, LETTERS[rank]),
      score(line),
      chance(line, byRoutes),
      line.depth,
      html("code", {}, line.variation),
    ]),
  );
  const scores = chart(
    depths.map((line) => [
      line.depth,
      Math.max(-DECIDED, Math.min(DECIDED, line.score)),
      `depth ${line.depth}: ${line.variation}, ${score(line)}`,
    ]),
    { x: (depth) => `depth ${depth}`, y: (value) => score({ score: value, proven: false }), empty: "It takes two depths." },
  );
  return html(
    "div",
    { class: "pile" },
    card("Best lines", analysis ? lines : quiet("No depth is finished yet.")),
    card("Score by depth", scores, quiet(`For ${mover}: +100 is ${byRoutes ? "a step" : "a 62% chance of winning"}.`)),
  );
}

/** @param {JobPage<{ analyze?: { version: string } }, Outcome, { depths: Line[] }>} page */
export function findings(page) {
  const { question, outcome, so_far, tally } = page.job;
  const mover = `Player ${page.fen?.at(-1) ?? "to move"}`;
  const byRoutes = question.analyze?.version.startsWith("routes") ?? false;
  return besideBoard(page, analysisCards((outcome ?? so_far)?.analyze, tally?.depths ?? [], mover, byRoutes));
}
