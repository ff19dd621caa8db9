// Getting from one position to another: every change ends in asking the server what to draw.

import { Refusal, ask } from "../api.js";
import { save, turnPage } from "./memory.js";
import { announce, complain, gameTo, say, state, whileHere } from "./state.js";
import { grow } from "./tree.js";

const RETRY_MS = 1000;

/** @param {GameText} game @param {{ typed?: string, signal?: AbortSignal }} [more] @returns {Promise<import("./state.js").View>} */
export function describe(game, { typed, signal } = {}) {
  return ask("board/position", { game, typed, notation: state.settings.notation, is_flipped: state.isFlipped }, signal);
}

/** Draws the position anew. It fails if the server refuses that. */
export async function redraw() {
  state.isCurrent = false;
  announce("leaving");
  const { mode } = state;
  const game = mode.kind === "edit" ? { board: mode.board, fen: mode.fen, moves: "" } : gameTo();
  const view = await describe(game, { signal: whileHere() });
  if (mode.kind !== "edit") Object.assign(state.game, { board: view.board, start: view.start });
  Object.assign(state, { view, isCurrent: true, known: null });
  say("");
  announce("position");
  changed();
}

/** After a change that leaves the position as it is. */
export function changed() {
  announce("game");
  save();
}

/** @param {import("./tree.js").Node | null | undefined} node */
export async function goTo(node) {
  if (!node) return;
  state.node = node;
  const drawn = redraw();
  const signal = whileHere();
  await drawn.catch((error) => {
    complain(error);
    if (signal.aborted || error instanceof Refusal) return;
    // The move is kept, and shows once the server is back.
    save();
    setTimeout(() => signal.aborted || goTo(node), RETRY_MS);
  });
}

/** @param {import("./state.js").Mode} mode @param {import("./tree.js").Node} [node] */
export function enterMode(mode, node = state.node) {
  state.mode = mode;
  return goTo(node);
}

/** @param {import("./tree.js").Game} game @param {import("./state.js").Mode} [mode] */
export function replaceGame(game, mode = { kind: "analysis" }, node = game.root, isFlipped = state.isFlipped) {
  turnPage();
  Object.assign(state, { game, review: null, file: null, isFlipped });
  return enterMode(mode, node);
}

/** Legal moves from the present position. @param {string[]} moves */
export function playOn(moves) {
  return goTo(grow(state.node, moves));
}
