// A job's position, as the server has drawn it.

import { card, html } from "./dom.js";

/** Of the lines of play that the drawing shows. */
export const LETTERS = "ABC";

/** @param {string} drawing @param {string} fen */
function board(drawing, fen) {
  const [, , , hands, turn] = fen.split("/").map((field) => field.trim());
  const hand = (/** @type {string} */ walls, /** @type {number} */ at) =>
    html("span", { class: ["one", "two"][at] }, `Player ${at + 1}: ${walls} in hand`, `${at + 1}` === turn && ", to move");
  const picture = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  return html("figure", { class: "board" }, picture, html("figcaption", {}, hands.split(" ").map(hand)));
}

/**
 * The position with `cards` beside it, or nothing for a job that is about no one position.
 * @param {JobPage} page @param {import("./dom.js").Child} cards
 */
export function besideBoard({ drawing, fen }, cards) {
  if (!drawing || !fen) return null;
  const position = card("Position", board(drawing, fen), html("code", { class: "quiet" }, fen));
  return html("div", { class: "columns beside-board" }, position, cards);
}
