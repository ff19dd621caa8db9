// How a match or a tournament stands, or how the games of self-play have ended.

import { card, figures, html, quiet, table } from "../dom.js";
import { count, countOf, magnitude } from "../format.js";

/**
 * @typedef {{ depth: number, nodes: number, time_ms: number, threads: number, level: number, clock_ms: number, increment_ms: number }} Settings
 * @typedef {{ name: string, settings: Settings, forfeits: number, mean_seconds: number }} Engine
 * @typedef {{ verdict: string, llr: number, bounds: number[], elo0: number, elo1: number }} Test
 * @typedef {object} Score as `match --json` has it
 * @property {number} games
 * @property {number} wins
 * @property {number} draws
 * @property {number} losses
 * @property {number} score
 * @property {number[]} score_interval
 * @property {number | null} elo
 * @property {(number | null)[]} elo_interval
 * @property {Test | null} sprt
 * @property {Engine[]} engines
 * @property {{ game: number, ply: number, engine: string, fault: string, reason: string }[]} forfeits
 * @typedef {{ name: string, points: number, games: number, forfeits: number, elo: number, elo_interval: number[], against: (number | null)[] }} Standing
 * @typedef {{ games: number, standings: Standing[], pairings: Score[] }} Tournament
 * @typedef {{ games: number, plies: number, player1_wins: number, player2_wins: number }} SelfPlay
 */

/** Three counts side by side, each as wide as its share. @param {number[]} games */
function tally(games) {
  const kinds = ["one", "draw", "two"];
  const parts = games.map((number, at) => number > 0 && html("span", { class: kinds[at] }, count(number)));
  for (const [at, part] of parts.entries()) if (part instanceof HTMLElement) part.style.flexGrow = String(games[at]);
  return html("div", { class: "tally", "data-key": games.join() }, parts);
}

/** @param {Settings} settings */
function limits({ depth, nodes, time_ms, threads, level, clock_ms, increment_ms }) {
  const clock = clock_ms && `${clock_ms / 1000}+${increment_ms / 1000}`;
  const each = [level && `level ${level}`, clock, time_ms && `${time_ms} ms`, nodes && `${magnitude(nodes)} nodes`, depth && `depth ${depth}`];
  return [...each, threads > 1 && `${threads} threads`].filter(Boolean).join(", ") || "its own";
}

/** A score of all or nothing has no Elo, and is infinite on its `side`. @param {number | null} elo @param {number} side */
function signed(elo, side) {
  if (elo === null) return side > 0 ? "+∞" : "−∞";
  return `${elo < 0 ? "−" : "+"}${Math.abs(Math.round(elo))}`;
}

/** @param {Test} test @param {string} name @param {boolean} hasEnded */
function describeTest({ verdict, llr, bounds, elo0, elo1 }, name, hasEnded) {
  const undecided = hasEnded ? "Undecided: the games ran out." : "Not decided yet.";
  const words = { H1: `Passed: ${name} leads by more than ${elo0} Elo.`, H0: `Failed: ${name} leads by less than ${elo1} Elo.` }[verdict];
  const ratio = `The log-likelihood ratio is ${llr.toFixed(2)}. The test ends at ${bounds.map((bound) => bound.toFixed(2)).join(" or ")}.`;
  return card("Sequential test", html("p", { class: "standing" }, words ?? undecided), quiet(ratio));
}

/** @param {Score} score @param {boolean} hasEnded */
function matchCards(score, hasEnded) {
  const { wins, draws, losses, engines, forfeits } = score;
  const tenths = (/** @type {number} */ share) => `${(100 * share).toFixed(1)}%`;
  const range = (/** @type {string[]} */ ends) => html("small", {}, ` ${ends.join(" to ")}`);
  const rows = table(
    ["Engine", "Limits", "Points#", "Won#", "Drawn#", "Lost#", "Forfeits#", "Mean move#"],
    engines.map((engine, side) => {
      const [won, lost] = side === 0 ? [wins, losses] : [losses, wins];
      const name = html("span", { class: `name side ${["one", "two"][side]}` }, engine.name);
      const time = `${magnitude(1000 * engine.mean_seconds)} ms`;
      return [{}, name, limits(engine.settings), won + draws / 2, count(won), count(draws), count(lost), count(engine.forfeits), time];
    }),
    "stacks",
  );
  const lead = figures([
    ["Score", [tenths(score.score), range(score.score_interval.map(tenths))]],
    ["Elo", [signed(score.elo, score.score - 0.5), range(score.elo_interval.map((elo, end) => signed(elo, score.score_interval[end] - 0.5)))]],
  ]);
  const faults = table(
    ["Engine", "Game#", "Ply#", "Fault", "What happened"],
    forfeits.map(({ engine, game, ply, fault, reason }) => [{}, html("span", { class: "name" }, engine), game, ply, fault, reason]),
    "stacks",
  );
  return [
    card(countOf(score.games, "game"), tally([wins, draws, losses]), rows, quiet(`For ${engines[0].name}, with 95% intervals:`), lead),
    score.sprt && describeTest(score.sprt, engines[0].name, hasEnded),
    forfeits.length > 0 && card("Forfeits", faults),
  ];
}

/** @param {Tournament} tournament */
function tournamentCard({ games, standings }) {
  /** @type {Parameters<typeof table>[1]} */
  const rows = standings.map((standing, place) => [
    {},
    place + 1,
    html("span", { class: "name" }, standing.name),
    [signed(standing.elo, 0), html("small", {}, ` ${standing.elo_interval.map((elo) => signed(elo, 0)).join(" to ")}`)],
    String(standing.points),
    count(standing.games),
    count(standing.forfeits),
    ...standing.against.map((points) => (points === null ? "" : String(points))),
  ]);
  const headings = ["Place#", "Engine", "Elo#", "Points#", "Games#", "Forfeits#", ...standings.map((_, place) => `Against ${place + 1}#`)];
  return card(countOf(games, "game"), table(headings, rows, "stacks"), quiet("The ratings fit all games together and average 0, with 95% intervals."));
}

/** @param {SelfPlay} played */
function selfPlayCard({ games, plies, player1_wins, player2_wins }) {
  const ends = [player1_wins, games - player1_wins - player2_wins, player2_wins];
  const headings = ["Player 1 won#", "Drawn#", "Player 2 won#", "Plies#", "Mean plies#"];
  return card(countOf(games, "game"), tally(ends), table(headings, [[{}, ...[...ends, plies, Math.round(plies / games)].map(count)]], "stacks"));
}

/** @param {JobPage<{}, { self_play?: SelfPlay }, unknown, Score | Tournament>} page */
export function findings({ job, findings: score }) {
  const played = (job.outcome ?? job.so_far)?.self_play;
  if (score && "standings" in score) return tournamentCard(score);
  if (score?.games) return matchCards(score, job.outcome !== null);
  return played?.games ? selfPlayCard(played) : card("Games", quiet("None has ended yet."));
}
