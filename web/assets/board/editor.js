// Setting a position up. Each change is made to its FEN, and stands only if the server takes that.

import { button, byId, html, onActions, quiet } from "../dom.js";
import { changed, describe, enterMode, replaceGame } from "./game.js";
import { complain, say, state } from "./state.js";
import { emptyGame } from "./tree.js";

const MOST_WALLS = 20;

const editing = () => (state.mode.kind === "edit" ? state.mode : null);

/** @param {string} fen */
function partsOf(fen) {
  const [h, v, pawns, hands, turn] = fen.split("/").map((field) => field.trim());
  const slots = (/** @type {string} */ list) => /** @type {string[]} */ (list.match(/[a-i]\d/g) ?? []);
  return { h: slots(h), v: slots(v), pawns: pawns.split(" "), hands: hands.split(" "), turn };
}

/** @param {ReturnType<typeof partsOf>} parts */
function fenOf({ h, v, pawns, hands, turn }) {
  return [h.join(""), v.join(""), pawns.join(" "), hands.join(" "), turn].join(" / ");
}

/** Whether the server has taken the latest change. */
let proposal = Promise.resolve(true);

/** @typedef {{ board: string, fen: string }} SetUp */

/** Each change is made to what those before it have left. @param {(mode: import("./state.js").Editing) => SetUp | Promise<SetUp> | undefined} change */
function propose(change) {
  const make = async () => {
    const before = editing();
    const setUp = before && (await change(before));
    const view = setUp && (await describe({ ...setUp, moves: "" }));
    const mode = editing();
    if (view && mode) await enterMode({ ...mode, board: view.board, fen: view.fen });
  };
  proposal = proposal.then(make).then(() => true, (error) => Boolean(complain(error)));
}

/** The start of `board`, with the hands that a game at `fen` most likely began with. @param {string} board @param {string} fen */
export async function usualStart(board, fen) {
  const start = partsOf((await describe({ board, fen: "", moves: "" })).fen);
  const { h, v, hands } = partsOf(fen);
  const placed = h.length + v.length;
  const most = Math.max(...[...hands, ...start.hands].map(Number));
  const each = String(Math.min(most, Math.ceil((placed + Number(hands[0]) + Number(hands[1])) / 2)));
  return fenOf({ ...start, hands: placed > 0 ? [each, each] : hands });
}

/** A cell takes the chosen pawn, and a slot gets or loses its wall. @param {string} move */
export function edit(move) {
  const [cell, way] = [move.slice(0, 2), move.slice(2)];
  propose((mode) => {
    const parts = partsOf(mode.fen);
    if (way === "h" || way === "v") {
      parts[way] = parts[way].includes(cell) ? parts[way].filter((slot) => slot !== cell) : [...parts[way], cell];
    } else if (parts.pawns.includes(cell)) {
      mode.pawn = parts.pawns.indexOf(cell) + 1;
      changed();
      say(`Now choose a cell for Player ${mode.pawn}.`);
      return undefined;
    } else parts.pawns[mode.pawn - 1] = cell;
    return { board: mode.board, fen: fenOf(parts) };
  });
}

/** @param {import("./state.js").Editing} mode */
export function editorCard({ board, fen, pawn }) {
  const { hands, turn } = partsOf(fen);
  const [files, ranks] = board.split("x");
  const choice = (/** @type {string} */ label, /** @type {string} */ name, /** @type {string} */ value, /** @type {number} */ least, /** @type {number} */ most) => {
    const numbers = Array.from({ length: most - least + 1 }, (_, at) => String(least + at));
    const options = numbers.map((number) => html("option", { selected: number === value ? "" : null }, number));
    return html("label", {}, label, html("select", { name, "data-value": value }, options));
  };
  const pawnButton = (/** @type {number} */ player) => button(`Player ${player}`, "choose-pawn", { "data-player": player, "aria-pressed": String(pawn === player) });
  return [
    html("p", { class: "standing" }, "Set up a position"),
    quiet("Point between the cells to add or remove a wall, and at a cell to put a pawn there."),
    html("div", { class: "buttons" }, "Pawn:", pawnButton(1), pawnButton(2)),
    html(
      "div",
      { class: "fields", "data-key": "fields" },
      [choice("Files", "files", files, 2, 9), choice("Ranks", "ranks", ranks, 3, 9), choice("To move", "turn", turn, 1, 2)],
      [choice("Walls of P1", "one", hands[0], 0, MOST_WALLS), choice("Walls of P2", "two", hands[1], 0, MOST_WALLS)],
      html("label", { class: "wide" }, "FEN", html("input", { name: "fen", value: fen, "data-value": fen, spellcheck: "false", autocapitalize: "off" })),
    ),
    html("div", { class: "buttons", "data-key": "ends" }, button("Done", "finish-set-up", { class: "primary" }), button("Clear", "clear"), button("Cancel", "cancel-set-up")),
  ];
}

byId("mode").addEventListener("change", ({ target }) => {
  if (!editing() || !(target instanceof HTMLSelectElement || target instanceof HTMLInputElement)) return;
  const { name, value } = target;
  propose(async (mode) => {
    const parts = partsOf(mode.fen);
    const [files, ranks] = mode.board.split("x");
    const board = { files: `${value}x${ranks}`, ranks: `${files}x${value}` }[name];
    if (board) return { board, fen: await usualStart(board, mode.fen) };
    if (name === "turn") parts.turn = value;
    else parts.hands[name === "one" ? 0 : 1] = value;
    return { board: mode.board, fen: name === "fen" ? value : fenOf(parts) };
  });
});

onActions({
  "set-up"() {
    const { view, mode } = state;
    proposal = Promise.resolve(true);
    if (view && mode.kind !== "edit") enterMode({ kind: "edit", board: view.board, fen: view.fen, pawn: 1, before: mode });
  },
  "cancel-set-up": () => enterMode(editing()?.before ?? { kind: "analysis" }),
  "choose-pawn"({ player }) {
    Object.assign(editing() ?? {}, { pawn: Number(player) });
    changed();
  },
  clear: () => propose(async ({ board, fen }) => ({ board, fen: await usualStart(board, fen) })),
  async "finish-set-up"() {
    // A FEN that was typed is sent only when its field is left, which may be just now.
    const isTaken = await proposal;
    const mode = editing();
    const typed = /** @type {HTMLInputElement} */ (byId("mode").querySelector("[name=fen]"));
    if (!mode || (!isTaken && typed.value !== mode.fen)) return;
    state.mode = mode.before;
    replaceGame(emptyGame(mode.board, mode.fen));
  },
});
