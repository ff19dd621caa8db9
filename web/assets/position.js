// A job's position, as the server has drawn it.

import { card, html, picture } from "./dom.js";

/** Of the lines of play that the drawing shows. */
export const LETTERS = "ABC";

/** What follows the `#` in the address of the board at the end of a game. @param {GameText} game */
export function addressOf({ board, fen, moves }) {
  const isUsual = board === "9x9" && fen.replaceAll(" ", "") === "//e1e9/1010/1";
  return new URLSearchParams(isUsual ? { moves } : { board, fen, moves }).toString();
}

/** @param {GameText} game @param {string} [label] */
export function linkToBoard(game, label = "Open on the board") {
  return html("a", { href: `board#${addressOf(game)}` }, label);
}

/** @param {string} drawing @param {string} fen */
function board(drawing, fen) {
  const [, , , hands, turn] = fen.split("/").map((field) => field.trim());
  const hand = (/** @type {string} */ walls, /** @type {number} */ at) =>
    html("span", { class: ["one", "two"][at] }, `Player ${at + 1}: ${walls} in hand`, `${at + 1}` === turn && ", to move");
  return html("figure", { class: "board" }, picture(drawing), html("figcaption", {}, hands.split(" ").map(hand)));
}

/**
 * The position with `cards` beside it, or nothing for a job that is about no one position.
 * @param {JobPage} page @param {import("./dom.js").Child} cards
 */
export function besideBoard({ drawing, fen, game }, cards) {
  if (!drawing || !fen) return null;
  const position = card("Position", board(drawing, fen), html("code", { class: "quiet" }, fen), html("p", {}, game && linkToBoard(game)));
  return html("div", { class: "columns beside-board" }, position, html("div", { class: "pile" }, cards));
}
