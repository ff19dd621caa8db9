// The winner of a solve, or a frontier's table of them.

import { besideBoard } from "../position.js";
import { card, html, quiet, table } from "../dom.js";
import { countOf } from "../format.js";
import { moverOf } from "../lines.js";

/**
 * @typedef {object} Solution
 * @property {string} board
 * @property {string} winner
 * @property {string} method
 * @property {string} move
 * @property {number} depth
 * @property {number} player1_not_before
 * @property {number} player2_not_before
 * @property {string} confirmation
 * @property {string} line
 * @property {{ move: string, winner: string, depth: number }[]} moves
 * @property {{ bytes: number } | null} tables
 * @property {Certificate | null} certificate
 * @property {{ shards: Shards | null }[]} attempts
 */

/**
 * @typedef {object} Shards
 * @property {number} count
 * @property {number} millionths
 * @property {number} layer
 * @property {number} bytes_written
 * @property {number} bytes_read
 * @property {number} most_bytes
 */

/** @typedef {{ is_whole: boolean, layers: number, positions: number, bytes: number }} Certificate */

/** @type {Record<string, [mark: string, words: string]>} */
const WINNERS = {
  player1: ["1", "Player 1 wins"],
  player2: ["2", "Player 2 wins"],
  draw: ["D", "A draw"],
  unknown: ["", "Not solved"],
};
/** @type {Record<string, string>} */
const CONFIRMATIONS = {
  none: "not checked",
  audit: "audited",
  proof: "audited, and a proof agrees",
  retrograde: "a retrograde solve agrees",
  second_proof: "a second proof agrees",
};

const plies = (/** @type {number} */ number) => countOf(number, "ply", "plies");

/** @param {Solution} solution */
function describeSolution(solution) {
  if (solution.winner !== "unknown") {
    const length = solution.depth ? ` in ${plies(solution.depth)}` : "";
    return `${WINNERS[solution.winner][1]}${length}, by ${solution.method}; ${CONFIRMATIONS[solution.confirmation]}`;
  }
  const soonest = Math.min(solution.player1_not_before, solution.player2_not_before);
  return soonest > 1 ? `Not solved: no win within ${plies(soonest - 1)}` : "Not solved";
}

const mebibytes = (/** @type {number} */ bytes) => `${Math.ceil(bytes / 2 ** 20).toLocaleString("en")} MiB`;

/** @param {Certificate} certificate */
function describeCertificate({ is_whole, layers, positions, bytes }) {
  const size = `${countOf(positions, "position")} in ${countOf(layers, "layer")}, and ${mebibytes(bytes)} of blobs`;
  return is_whole
    ? `Its certificate has ${size}. The command that asked for it writes the file.`
    : `Its certificate is being made. So far it has ${size}.`;
}

/** @param {Solution[]} solutions */
function shards(solutions) {
  const rows = solutions.flatMap(({ board, attempts }) =>
    attempts.flatMap(({ shards }) => {
      if (!shards?.count) return [];
      const bytes = [shards.bytes_written, shards.bytes_read, shards.most_bytes].map(mebibytes);
      const done = `${Math.floor(shards.millionths / 1e4)}%`;
      return [/** @type {const} */ ([{}, board, done, String(shards.layer), String(shards.count), ...bytes])];
    }),
  );
  const header = ["Board", "Done#", "Layer#", "Shards#", "Written#", "Read#", "Most on disk#"];
  return rows.length > 0 && card("Shards", table(header, rows.map((row) => [...row]), "stacks"));
}

/** The moves, by what comes of them. @param {Solution} solution @param {string | null} fen */
function values({ moves }, fen) {
  const own = `player${fen?.at(-1)}`;
  /** @type {Map<string, string[]>} */
  const byValue = new Map();
  for (const { move, winner, depth } of moves) {
    const value = winner === own ? "Win" : ({ draw: "Draw", unknown: "Not known yet" }[winner] ?? "Loss");
    const words = depth ? `${value} in ${plies(depth)}` : value;
    byValue.set(words, [...(byValue.get(words) ?? []), move]);
  }
  /** @type {Parameters<typeof table>[1]} */
  const rows = [...byValue].map(([words, alike]) => [{}, html("span", { class: "whole" }, words), html("code", {}, alike.join(" "))]);
  return moves.length > 0 && card("Every move", table([`For ${moverOf(fen)}`, "Moves"], rows));
}

/** @param {Solution[]} cells @param {number[]} walls */
function winners(cells, walls) {
  const tile = (/** @type {Solution} */ solution) => {
    const isOpen = solution.winner === "unknown" && solution.attempts.length > 0;
    const kind = `tile ${solution.winner}${solution.confirmation === "none" ? "" : " confirmed"}`;
    return html("span", { class: kind, title: describeSolution(solution) }, isOpen ? "?" : WINNERS[solution.winner][0]);
  };
  /** @type {Map<string, Solution[][]>} */
  const byHeight = new Map();
  for (let at = 0; at < cells.length; at += walls.length) {
    const height = cells[at].board.slice(-1);
    byHeight.set(height, [...(byHeight.get(height) ?? []), cells.slice(at, at + walls.length)]);
  }
  const tables = [...byHeight.values()].map((rows) =>
    table(["Walls", ...walls.map(String)], rows.map((row) => [{}, row[0].board, ...row.map(tile)]), "winners"),
  );
  const key = (/** @type {string} */ kind, /** @type {string} */ mark, /** @type {string} */ words) =>
    html("span", {}, html("span", { class: `tile ${kind}` }, mark), words);
  const legend = [
    ["player1", "player2", "draw"].map((kind) => key(kind, ...WINNERS[kind])),
    key("unknown", "?", "Begun"),
    key("unknown confirmed", "", "Checked"),
  ];
  return card("Winners", html("p", { class: "legend" }, legend), html("div", { class: "boards" }, tables));
}

/** @param {JobPage<{ frontier?: { walls: number[] } }, { solve?: { solutions: Solution[] } }>} page */
export function findings(page) {
  const { question, outcome, so_far } = page.job;
  const solutions = (outcome ?? so_far)?.solve?.solutions ?? [];
  if (question.frontier) return solutions.length > 0 && [winners(solutions, question.frontier.walls), shards(solutions)];
  const aim = (/** @type {Solution} */ { winner }) =>
    winner === `player${page.fen?.at(-1)}` ? "wins by" : winner === "draw" ? "keeps the draw by" : "loses whatever it plays, and holds out by";
  const verdict = (/** @type {Solution} */ solution) =>
    card(
      "Solution",
      html("p", {}, `${describeSolution(solution)}.`),
      solution.move && html("p", {}, `${moverOf(page.fen)} ${aim(solution)} `, html("code", {}, solution.move), "."),
      solution.line && html("p", {}, "A winning line: ", html("code", {}, solution.line)),
      solution.tables && html("p", {}, `Its tables are kept, in ${mebibytes(solution.tables.bytes)}.`),
      solution.certificate && html("p", {}, describeCertificate(solution.certificate)),
    );
  const found = solutions.flatMap((solution) => [verdict(solution), values(solution, page.fen)]);
  return [besideBoard(page, found.length > 0 ? found : card("Solution", quiet("Nothing is proved yet."))), shards(solutions)];
}
