// How the games have ended.

import { card, table } from "../dom.js";
import { count } from "../format.js";

/**
 * @typedef {{ wins: number, draws: number, losses: number }} Score
 * @typedef {{ games: number, player1_wins: number, player2_wins: number }} SelfPlay
 */

/** @param {string[]} headings @param {number[]} games */
function results(headings, games) {
  return card("Games", table(headings.map((heading) => `${heading}#`), [[{}, ...games.map(count)]]));
}

/** @param {JobPage<{}, { match?: Score, self_play?: SelfPlay }>} page */
export function findings({ job }) {
  const { match, self_play } = job.outcome ?? job.so_far ?? {};
  if (match) return results(["First engine won", "Drawn", "Second engine won"], [match.wins, match.draws, match.losses]);
  if (!self_play) return null;
  const { games, player1_wins, player2_wins } = self_play;
  return results(["Player 1 won", "Drawn", "Player 2 won"], [player1_wins, games - player1_wins - player2_wins, player2_wins]);
}
