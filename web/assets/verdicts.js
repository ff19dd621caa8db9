// What a review says of a game, as the dashboard and the board both show it.

import { html, svg } from "./dom.js";
import { wholePercent } from "./format.js";
import { prospects, score } from "./lines.js";

const SIGNS = { inaccuracy: "?!", mistake: "?", blunder: "??" };

/** A move's name with its mark. @param {string} name @param {Verdict | undefined} verdict */
export function marked(name, verdict) {
  return name + (verdict?.mistake ? SIGNS[verdict.mistake] : "");
}

/** From what the best move is worth to what this one is, such as `62% to 31%`. @param {Verdict} verdict */
export function change(verdict) {
  const shown = (/** @type {number} */ points, /** @type {number | null} */ chance, /** @type {string | null} */ proven) =>
    chance === null || proven ? score({ score: points, proven: proven !== null }) : wholePercent(Math.max(0.01, Math.min(0.99, chance)));
  return `${shown(verdict.best_score, verdict.best_chance, verdict.best_proven)} to ${shown(verdict.score, verdict.chance, verdict.proven)}`;
}

/** @param {{ accuracy: (number | null)[] }} game */
export function accuracies({ accuracy }) {
  const each = accuracy.flatMap((share, at) => (share === null ? [] : `${wholePercent(share)} for Player ${at + 1}`));
  return each.length > 0 ? `Accuracy: ${each.join(", ")}.` : "";
}

/**
 * Player 1's chance after each ply, as the share of the height that has its colour.
 * @param {Verdict[]} verdicts @param {number} [ply] the one to pick out
 */
export function graph(verdicts, ply) {
  if (verdicts.length === 0) return null;
  const across = (/** @type {number} */ at) => ((100 * at) / verdicts.length).toFixed(2);
  const down = (/** @type {number} */ points, /** @type {number} */ player) => (100 * prospects(player === 1 ? -points : points)).toFixed(2);
  const points = [
    `0,${down(verdicts[0].best_score, verdicts[0].player)}`,
    ...verdicts.map((verdict, at) => `${across(at + 1)},${down(verdict.score, verdict.player)}`),
  ];
  const dot = (/** @type {Verdict} */ { mistake, turning_point }, /** @type {number} */ at) =>
    mistake && svg("path", { class: `mark ${mistake}${turning_point ? " turning" : ""}`, d: `M${points[at + 1]}h0` });
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Each player's chance of winning, ply by ply" },
    svg("polygon", { class: "two", points: `0,0 ${points.join(" ")} 100,0` }),
    svg("polygon", { class: "one", points: `0,100 ${points.join(" ")} 100,100` }),
    svg("path", { class: "middle", d: "M0,50h100" }),
    svg("polyline", { points: points.join(" ") }),
    ply !== undefined && svg("path", { class: "now", d: `M${across(ply)},0v100` }),
    verdicts.map(dot),
  );
  return html("div", { class: "graph" }, plot, html("span", { class: "two" }, "Player 2"), html("span", { class: "one" }, "Player 1"));
}
