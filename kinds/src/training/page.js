// The rounds of a training, and how each candidate has done.

import { card, figures, html, quiet, table } from "../dom.js";
import { count } from "../format.js";

/**
 * @typedef {object} Round as `evolve --json` has it
 * @property {string} stage
 * @property {number} games
 * @property {number} positions
 * @property {number} steps_done
 * @property {number} steps
 * @property {number} trial_games
 * @property {number} score
 * @property {number | null} elo
 * @property {(number | null)[]} elo_interval
 * @typedef {{ rounds: Round[], promotions: number }} Rounds
 */

/** @param {number | null} elo @param {string} unbounded */
function signed(elo, unbounded) {
  return elo === null ? unbounded : `${elo < 0 ? "−" : "+"}${Math.abs(Math.round(elo))}`;
}

/** @param {Round} round */
function lead({ trial_games, score, elo, elo_interval: [low, high] }) {
  if (trial_games === 0) return "";
  return [signed(elo, score > 0.5 ? "+∞" : "−∞"), html("small", {}, ` ${signed(low, "−∞")} to ${signed(high, "+∞")}`)];
}

/** @param {JobPage<{}, {}, unknown, Rounds>} page */
export function findings({ findings: found }) {
  if (!found) return card("Rounds", quiet("None has begun yet."));
  /** @type {Parameters<typeof table>[1]} */
  const rows = found.rounds.map((round, at) => [
    {},
    at + 1,
    round.stage,
    count(round.games),
    count(round.positions),
    round.steps > 0 && `${round.steps_done} of ${round.steps}`,
    count(round.trial_games),
    lead(round),
  ]);
  const headings = ["Round#", "Stage", "Games#", "Positions#", "Steps studied#", "Trial games#", "Elo#"];
  const games = found.rounds.reduce((sum, round) => sum + round.games, 0);
  return card(
    "Rounds",
    figures([["Promotions", count(found.promotions)], ["Games", count(games)]]),
    html("div", { class: "tall" }, table(headings, rows.reverse(), "stacks")),
    quiet("Elo is the candidate's over the champion of its round, with a 95% interval. A trial that ends early flatters its winner."),
  );
}
