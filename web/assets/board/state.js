// All that the board's parts share, and how they hear that it has changed.

import { reasonOf } from "../api.js";
import { sentence } from "../format.js";
import { emptyGame } from "./tree.js";

/**
 * @typedef {object} View a position, as the server describes it
 * @property {string} board
 * @property {string} start
 * @property {string} fen
 * @property {number} turn
 * @property {number | null} winner
 * @property {number[]} hands
 * @property {number[]} distances
 * @property {string[]} typed
 * @property {Record<string, { name: string, refusal?: string, distances?: number[] }>} choices every cell and slot
 * @property {string} ground the part of the drawing that moves leave as it is
 * @property {string} pieces
 *
 * @typedef {{ words: string, share: number }} Standing who is ahead, and Player 1's part of the bar
 * @typedef {{ move: string, pv: string[], depth: number, score_text: string, chance_text: string, prospects: number }} ScoredLine
 * @typedef {{ depth: number, nodes: number, seconds: number, standing: Standing, lines: ScoredLine[], plans: string, error?: string }} Report
 * @typedef {{ is_exact: boolean, standing: Standing | null, moves: (ScoredLine & { positions: number, at_most: boolean })[] }} Known
 *
 * @typedef {object} BoardJob
 * @property {number} id
 * @property {number} created_ms
 * @property {string} question
 * @property {string} state
 * @property {string} activity
 * @property {number | null} progress
 * @property {string | null} headline
 * @property {string | null} failure
 * @property {{ games?: ReviewedGame[] } | null} findings
 *
 * @typedef {object} Review
 * @property {number} job
 * @property {string[]} firsts the path to the first move of each line that was sent, in the server's order
 * @property {ReviewedGame | null} game
 *
 * @typedef {{ kind: "analysis" }} Analysing
 * @typedef {{ kind: "play", level: number, side: number, seed: number }} Playing
 * @typedef {{ kind: "practice", path: string, miss?: string, stage: "asking" | "judging" | "right" | "shown" }} Practising
 * @typedef {{ kind: "edit", board: string, fen: string, pawn: number, before: Analysing | Playing | Practising }} Editing
 * @typedef {Analysing | Playing | Practising | Editing} Mode
 */

const game = emptyGame("9x9", "");

export const state = {
  /** @type {Site | null} */
  site: null,
  game,
  node: game.root,
  /** @type {View | null} */
  view: null,
  /** Whether `view` is that of `node`. Until it is, a move has to wait. */
  isCurrent: false,
  /** @type {Mode} */
  mode: { kind: "analysis" },
  /** @type {Review | null} */
  review: null,
  /** What the store has of the position. @type {Known | null} */
  known: null,
  /** The games of the file that was opened. @type {{ key: number, games: import("./tree.js").GameRecord[], count: number, chosen: number } | null} */
  file: null,
  isFlipped: false,
  /** Kept from visit to visit. */
  settings: { notation: "modern", showsRoutes: true, isEngineOn: true, level: 3 },
};

/**
 * `leaving`: the position is about to change. `position`: a new one is drawn. `game`: the moves, the review or
 * the mode have changed, or the position has. `known`: the store has answered. `message`: see `say`.
 * @typedef {"leaving" | "position" | "game" | "known" | "message"} Topic
 */
const topics = new EventTarget();

/** @param {Topic} topic @param {() => unknown} listener */
export function on(topic, listener) {
  topics.addEventListener(topic, listener);
}

/** @param {Topic} topic */
export function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/** What stands under the board, in the place of the comment on the move. */
export const message = { text: "", isError: false, isFleeting: false };

/** It stays until the position changes, or something else is said. @param {string} text @param {boolean} [isError] */
export function say(text, isError = false) {
  Object.assign(message, { text, isError, isFleeting: false });
  announce("message");
}

/** Of what is pointed at. Saying nothing takes back only what was said so. @param {string} text @param {boolean} [isError] */
export function remark(text, isError = false) {
  if (!text && !message.isFleeting) return;
  Object.assign(message, { text, isError, isFleeting: true });
  announce("message");
}

/** Says why a request has failed, unless the page gave it up itself. @param {unknown} error */
export function complain(error) {
  const reason = reasonOf(error);
  if (reason) say(sentence(reason), true);
}

/** In the chosen notation. @param {string} move */
export function nameOf(move) {
  return state.view?.choices[move]?.name ?? move;
}

/** @param {string[]} moves */
export function namesOf(moves) {
  return moves.map(nameOf).join(state.settings.notation === "qtp" ? ", " : " ");
}

/** The game up to a node, as the server takes it. @param {{ path: string }} [node] @returns {GameText} */
export function gameTo(node = state.node) {
  return { board: state.game.board, fen: state.game.start, moves: node.path };
}

/** Ends when the position is left. */
let stay = new AbortController();
on("leaving", () => {
  stay.abort();
  stay = new AbortController();
});

export function whileHere() {
  return stay.signal;
}
