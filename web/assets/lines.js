// Lines of play, with their scores.

import { LETTERS } from "./position.js";
import { html, table } from "./dom.js";

/** @typedef {{ variation: string, score: number, proven: boolean, depth: number }} Line */

/** The score of a win in no plies. */
const WIN = 30000;
/** A win that seems to take so long has no known length. */
const UNKNOWN_PLIES = 1000;

/** @param {{score: number, proven: boolean}} line */
export function score({ score, proven }) {
  if (!proven) return score > 0 ? `+${score}` : String(score);
  if (score === 0) return "draw";
  const plies = WIN - Math.abs(score);
  return (score > 0 ? "win" : "loss") + (plies < UNKNOWN_PLIES ? ` in ${plies}` : "");
}

/** The score at which a network's odds of winning are e to 1. */
const SCORE_PER_LOGIT = 200;

/** The chance of winning that a score is judged by. @param {number} score */
export function prospects(score) {
  return 1 / (1 + Math.exp(-score / SCORE_PER_LOGIT));
}

/** Only what is proven shows as certain. @param {Line} line @param {boolean} byRoutes */
function chance({ score, proven }, byRoutes) {
  if (proven) return `${50 * (Math.sign(score) + 1)}%`;
  const percent = Math.round(100 * prospects(score));
  return byRoutes ? "-" : `${Math.max(1, Math.min(99, percent))}%`;
}

/** @param {string | null | undefined} fen */
export function moverOf(fen) {
  return `Player ${fen?.at(-1) ?? "to move"}`;
}

/** @param {Line[]} lines @param {string | null | undefined} fen @param {string | undefined} version @param {boolean} [areDrawn] */
export function linesTable(lines, fen, version, areDrawn = true) {
  return table(
    ["", "Score#", `${moverOf(fen)} wins#`, "Depth#", "Variation"],
    lines.map((line, rank) => [
      {},
      areDrawn && rank < LETTERS.length && html("span", { class: `letter ${fen?.endsWith("2") ? "two" : "one"}` }, LETTERS[rank]),
      score(line),
      chance(line, version?.startsWith("routes") ?? false),
      line.depth,
      html("code", {}, line.variation),
    ]),
    "stacks",
  );
}
