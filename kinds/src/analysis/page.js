// An analysis, with its best lines and its score by depth; or a review, with its graphs and mistakes.

import { chart } from "../chart.js";
import { card, html, quiet, table } from "../dom.js";
import { countOf } from "../format.js";
import { linesTable, moverOf, score } from "../lines.js";
import { besideBoard, linkToBoard } from "../position.js";
import { accuracies, change, graph, marked } from "../verdicts.js";

/**
 * @typedef {import("../lines.js").Line} Line
 * @typedef {{ analyze?: { depth: number, lines: Line[], second_opinion: Line[] } }} Outcome
 * @typedef {{ method: string, version: string, agrees_on_move: boolean, agrees_on_leader: boolean }} Opinion
 * @typedef {{ standing?: string, second_opinion?: Opinion | null, games?: ReviewedGame[], count?: number }} Findings
 * @typedef {JobPage<{ analyze?: { version: string } }, Outcome, { depths: Line[] }, Findings>} Page
 */

/** Past this score a game is decided, and a chart need go no further. */
const DECIDED = 2000;
const OPINIONS_SHOWN = 3;

/** @param {Opinion} opinion @param {Line[]} lines @param {string | null} fen */
function secondOpinion({ method, version, agrees_on_move, agrees_on_leader }, lines, fen) {
  const stance = (/** @type {boolean} */ agrees) => (agrees ? "agrees" : "disagrees");
  const verdict = `The ${method} search ${stance(agrees_on_move)} on the move, and ${stance(agrees_on_leader)} on who is ahead.`;
  return card("Second opinion", html("p", {}, verdict), linesTable(lines.slice(0, OPINIONS_SHOWN), fen, version, false));
}

/** @param {Page} page */
function analysisCards(page) {
  const { question, outcome, so_far, tally } = page.job;
  const analysis = (outcome ?? so_far)?.analyze;
  const opinion = page.findings?.second_opinion;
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
  const lines = analysis && [html("p", { class: "standing" }, page.findings?.standing), linesTable(analysis.lines, page.fen, version)];
  return [
    card("Best lines", lines ?? quiet("No depth is finished yet.")),
    analysis && opinion && secondOpinion(opinion, analysis.second_opinion, page.fen),
    card("Score by depth", scores, quiet(`For ${moverOf(page.fen)}: +100 is ${scale}.`)),
  ];
}

/** @param {ReviewedGame} game @param {number} at */
function reviewCard(game, at) {
  const upTo = (/** @type {number} */ plies) => {
    const moves = game.moves.slice(0, plies).map(({ move }) => move);
    return { board: game.board, fen: game.start, moves: moves.join(" ") };
  };
  const mistakes = game.moves.filter(({ mistake }) => mistake);
  const rows = table(
    ["Move", "Player#", "Chance#", "Better", "Note"],
    mistakes.map((verdict) => [
      {},
      linkToBoard(upTo(verdict.ply), `Ply ${verdict.ply}: ${marked(verdict.move, verdict)}`),
      verdict.player,
      change(verdict),
      html("code", {}, verdict.pv.slice(0, 4).join(" ")),
      verdict.turning_point && "A turning point",
    ]),
    "stacks",
  );
  const end = game.winner ? `Player ${game.winner} won` : "Unfinished";
  return card(
    `Game ${at + 1}`,
    html("p", {}, `${end} after ${countOf(game.moves.length, "ply", "plies")}. ${accuracies(game)} `, linkToBoard(upTo(game.moves.length))),
    graph(game.moves),
    mistakes.length > 0 ? rows : quiet("No move is marked."),
  );
}

/** @param {Page} page */
export function findings(page) {
  if (page.job.question.analyze) return besideBoard(page, analysisCards(page));
  const games = page.findings?.games ?? [];
  const more = (page.findings?.count ?? 0) - games.length;
  return [
    ...games.map(reviewCard),
    more > 0 && quiet(`And ${countOf(more, "more game")}, which `, html("code", {}, `qfarm jobs wait ${page.id}`), " prints."),
  ];
}
