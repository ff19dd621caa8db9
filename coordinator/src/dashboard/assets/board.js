// A position, with Player 1 at the bottom and some lines of play drawn on it.

import { html, svg } from "./dom.js";

/** So many moves of the best line are drawn, and only the first of each other. */
const PLIES_DRAWN = 5;

/** @param {string} size @param {string} fen @param {string[][]} lines best first */
export function board(size, fen, lines) {
  const [width, height] = size.split("x").map(Number);
  const [level, upright, pawns, hands, turn] = fen.split("/").map((field) => field.trim());
  const centre = (/** @type {string} */ cell) => [
    10 * (cell.charCodeAt(0) - 97) + 5,
    10 * (height - Number(cell[1])) + 5,
  ];
  const wall = (/** @type {string} */ move, /** @type {string} */ kind) => {
    const [[x, y], [across, up]] = [centre(move), move[2] === "h" ? [18.4, 1.6] : [1.6, 18.4]];
    const place = { x: x + 5 - across / 2, y: y - 5 - up / 2, width: across, height: up };
    return svg("rect", { class: kind, rx: 0.8, ...place });
  };
  const token = (/** @type {number[]} */ [x, y], /** @type {number} */ r, kind = "", text = "") =>
    svg("g", { class: kind }, svg("circle", { cx: x, cy: y, r }), svg("text", { x, y }, text));

  const parts = [];
  for (let file = 0; file < width; file++) {
    parts.push(svg("text", { x: 10 * file + 5, y: 10 * height + 2 }, "abcdefghi"[file]));
    for (let rank = 0; rank < height; rank++) {
      const place = { x: 10 * file + 0.8, y: 10 * rank + 0.8, width: 8.4, height: 8.4 };
      parts.push(svg("rect", { class: "cell", rx: 1, ...place }));
      if (file === 0) parts.push(svg("text", { x: -2, y: 10 * rank + 5 }, height - rank));
    }
  }
  for (const [cells, letter] of [[level, "h"], [upright, "v"]]) {
    parts.push(...(cells.match(/../g) ?? []).map((cell) => wall(cell + letter, "wall")));
  }
  const players = ["one", "two"];
  parts.push(...pawns.split(" ").map((cell, at) => token(centre(cell), 3.4, players[at], `P${at + 1}`)));

  const marks = [];
  for (const [rank, line] of [...lines.entries()].reverse()) {
    const places = pawns.split(" ").map(centre);
    for (const [ply, move] of line.slice(0, rank === 0 ? PLIES_DRAWN : 1).entries()) {
      const mover = (Number(turn) - 1 + ply) % 2;
      const kind = ply === 0 ? `plan rank-${rank}` : `plan later ${players[mover]}`;
      let [x, y] = centre(move);
      if (move.length === 3) {
        parts.push(wall(move, kind));
        [x, y] = [x + 5, y - 5];
      } else {
        parts.unshift(svg("path", { class: kind, d: `M${places[mover]}L${x},${y}` }));
        places[mover] = [x, y];
      }
      // A line's letter goes on top of any later ply on its cell.
      if (ply === 0) marks.push(token([x, y], 2.1, kind, "ABC"[rank]));
      else marks.unshift(token([x, y], 2.1, kind, `${ply + 1}`));
    }
  }
  const isGround = (/** @type {Element} */ part) => Number(part.classList.contains("cell"));
  parts.sort((a, b) => isGround(b) - isGround(a));
  const viewBox = `-4 0 ${10 * width + 4} ${10 * height + 4}`;
  const hand = (/** @type {string} */ walls, /** @type {number} */ at) =>
    html("span", { class: players[at] }, `Player ${at + 1}: ${walls} in hand`, `${at + 1}` === turn && ", to move");
  return html(
    "figure",
    { class: "board" },
    svg("svg", { viewBox, role: "img", "aria-label": fen }, parts, marks),
    html("figcaption", {}, hands.split(" ").map(hand)),
  );
}
