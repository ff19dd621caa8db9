// The tree of moves, and the comment on the present one.

import { button, byId, html, onActions, quiet, show } from "../dom.js";
import { count } from "../format.js";
import { marked } from "../verdicts.js";
import { changed, goTo } from "./game.js";
import { comment, verdictOn } from "./review.js";
import { message, nameOf, on, state } from "./state.js";
import { outline } from "./surface.js";
import { find, isInMainLine, lineFrom, promote, remove, rivalsOf } from "./tree.js";

const SIGNS = ["", "!", "?", "!!", "??", "!?", "?!"];

/** Half moves since the beginning of round 1. @param {import("./tree.js").Node} node */
const halfMovesBefore = (node) => node.ply - 1 + Number(state.game.start.endsWith("2"));
const roundOf = (/** @type {import("./tree.js").Node} */ node) => Math.floor(halfMovesBefore(node) / 2) + 1;
const isPlayerOnes = (/** @type {import("./tree.js").Node} */ node) => halfMovesBefore(node) % 2 === 0;

/** @param {import("./tree.js").Node} node */
function move(node) {
  const verdict = verdictOn(node);
  const name = verdict?.mistake ? marked(nameOf(node.move), verdict) : nameOf(node.move) + (SIGNS[node.marks[0]] ?? "");
  const isHere = node === state.node;
  // Only one stop for the Tab key: the arrows lead to the others.
  const tabindex = isHere || (state.node.ply === 0 && node === state.game.root.children[0]) ? 0 : -1;
  return button(name, "go", { "data-path": node.path, class: verdict?.mistake, "aria-current": isHere ? "step" : null, tabindex });
}

const remarks = (/** @type {import("./tree.js").Node} */ node) => node.comments.map((text) => html("span", { class: "remark" }, text));

/** @param {import("./tree.js").Node} first @returns {Element} */
function sideLine(first) {
  const parts = lineFrom(first).flatMap((node) => [
    (isPlayerOnes(node) || node === first) && html("small", {}, `${roundOf(node)}${isPlayerOnes(node) ? "." : "…"}`),
    move(node),
    ...remarks(node),
    ...rivalsOf(node).map(sideLine),
  ]);
  return html("div", { class: "side-line" }, parts);
}

/** In two columns, which comments and side lines interrupt. */
function mainLine() {
  let isBroken = true;
  return lineFrom(state.game.root.children[0]).flatMap((node) => {
    const number = (isPlayerOnes(node) || isBroken) && html("small", {}, roundOf(node));
    const gap = isBroken && !isPlayerOnes(node) && html("span", { class: "gap" }, "…");
    const asides = [...remarks(node), ...rivalsOf(node).map(sideLine)];
    isBroken = asides.length > 0;
    return [number, gap, move(node), isBroken && html("div", { class: "aside" }, asides)];
  });
}

function heading() {
  const { file, game } = state;
  if (!file || file.count < 2) return game.title && html("h2", {}, game.title);
  const option = (/** @type {typeof file.games[0]} */ { title }, /** @type {number} */ at) =>
    html("option", { value: at, selected: at === file.chosen ? "" : null }, `Game ${at + 1} of ${count(file.count)}${title ? `: ${title}` : ""}`);
  return html("select", { id: "games", "aria-label": "The game of the file" }, file.games.map(option));
}

function drawMoves() {
  const { game, node, mode } = state;
  byId("record").hidden = mode.kind === "edit";
  const isEmpty = game.root.children.length === 0;
  const edits = mode.kind === "analysis" && node.parent && [!isInMainLine(node) && button("Make it the main line", "promote"), button("Delete from here", "delete")];
  show(
    byId("moves"),
    heading(),
    html(
      "div",
      { class: "tree", "data-key": "tree" },
      game.root.comments.length > 0 && html("div", { class: "aside" }, remarks(game.root)),
      isEmpty ? quiet("Move a pawn, or point between the cells to place a wall.", mode.kind === "analysis" && " Paste or drop a game to have it reviewed.") : mainLine(),
    ),
    html("div", { class: "buttons small", "data-key": "edits" }, edits),
  );
  // Measuring before the frame would lay the page out twice.
  requestAnimationFrame(keepInView);
}

function keepInView() {
  const tree = /** @type {HTMLElement} */ (byId("moves").querySelector(".tree"));
  const here = tree.querySelector("[aria-current]");
  const top = here instanceof HTMLElement ? here.offsetTop - tree.scrollTop : -1;
  if (top < 0 || top > tree.clientHeight - 40) tree.scrollTop += here ? top - tree.clientHeight / 2 : -tree.scrollTop;
  if (here instanceof HTMLElement && tree.contains(document.activeElement)) here.focus({ preventScroll: true });
}

function drawComment() {
  const { node, mode, view } = state;
  const verdict = mode.kind === "analysis" ? verdictOn(node) : undefined;
  const played = node.parent && mode.kind !== "edit" && `Player ${3 - (view?.turn ?? 0)} has played ${nameOf(node.move)}.`;
  const text = message.text || (verdict && comment(verdict)) || played;
  show(byId("say"), html("p", { class: message.text ? (message.isError ? "error" : null) : (verdict?.mistake ?? "quiet") }, text));
}

onActions({
  go: ({ path = "" }) => state.mode.kind !== "practice" && goTo(find(state.game.root, path)),
  promote() {
    promote(state.node);
    state.game.result = "*";
    changed();
  },
  delete() {
    if (isInMainLine(state.node)) state.game.result = "*";
    remove(state.node);
    goTo(state.node.parent);
  },
});
on("message", drawComment);
on("game", () => {
  drawMoves();
  drawComment();
  const verdict = state.mode.kind === "analysis" ? verdictOn(state.node) : undefined;
  if (verdict?.mistake) outline(verdict.best);
});
