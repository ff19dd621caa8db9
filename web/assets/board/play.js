// A game against the engine.

import { ask, listen, reasonOf } from "../api.js";
import { button, byId, html, onActions, quiet } from "../dom.js";
import { sentence } from "../format.js";
import { usualStart } from "./editor.js";
import { changed, enterMode, goTo, replaceGame } from "./game.js";
import { saveSettings } from "./memory.js";
import { startReview } from "./review.js";
import { complain, gameTo, nameOf, on, say, state, whileHere } from "./state.js";
import { outline } from "./surface.js";
import { emptyGame, grow, movesOf, promote, remove } from "./tree.js";

const LEVELS = ["Beginner", "Novice", "Casual", "Club", "Strong", "Expert", "Master", "Full strength"];
/** A reply that came at once would be missed. */
const LEAST_THINKING_MS = 350;
const HINT_MS = 500;

const dialog = /** @type {HTMLDialogElement} */ (byId("play-dialog"));
const field = (/** @type {string} */ name) => /** @type {HTMLSelectElement} */ (byId(`play-${name}`));
let trouble = "";

const playing = () => (state.mode.kind === "play" ? state.mode : null);
const isOwnTurn = () => state.view?.turn === playing()?.side;

/** A move from further back makes a side line of what followed. @param {string} move */
function carryOn(move) {
  const node = grow(state.node, [move]);
  promote(node);
  return goTo((isOwnTurn() && node.children[0]) || node);
}

/** @param {string} move */
export function playOwnMove(move) {
  if (isOwnTurn()) carryOn(move);
  else say("It is qfarm's move.");
}

async function reply() {
  const game = playing();
  trouble = "";
  if (!game) return;
  if (state.node.children.length === 0) state.game.result = ["*", "1-0", "0-1"][state.view?.winner ?? 0];
  if (isOwnTurn() || state.view?.winner || state.node.children.length > 0) return;
  const signal = whileHere();
  try {
    const pause = new Promise((resolve) => setTimeout(resolve, LEAST_THINKING_MS));
    const [{ move }] = await Promise.all([ask("board/reply", { game: gameTo(), level: game.level, seed: game.seed }, signal), pause]);
    signal.throwIfAborted();
    carryOn(move);
  } catch (error) {
    if (signal.aborted) return;
    trouble = reasonOf(error) ?? "";
    changed();
  }
}

/** @param {import("./state.js").Playing} game */
export function playCard({ level, side }) {
  const { view, node } = state;
  const end = view?.winner && (view.winner === side ? "You have won" : "qfarm has won");
  const waiting = node.children.length > 0 ? "An earlier position" : "qfarm is thinking";
  const ownMoves = node.ply - Number(isOwnTurn());
  return [
    html("p", { class: "standing" }, end || (isOwnTurn() ? "Your move" : waiting)),
    quiet(`Level ${level}, ${LEVELS[level - 1].toLowerCase()}. You are Player ${side}.`),
    trouble && html("p", { class: "error", role: "alert" }, sentence(trouble), " ", button("Try again", "reply")),
    html(
      "div",
      { class: "buttons" },
      end ? button("Review the game", "stop-and-review", { class: "primary" }) : button("Hint", "hint", { disabled: isOwnTurn() ? null : "" }),
      button("Take back", "take-back", { disabled: ownMoves > 0 && node.children.length === 0 ? null : "" }),
      button(end ? "Analyse" : "Stop", "analyse"),
    ),
  ];
}

field("level").append(...LEVELS.map((name, at) => html("option", { value: at + 1 }, `${at + 1}: ${name}`)));
dialog.addEventListener("submit", async (event) => {
  if (event.submitter?.hasAttribute("formmethod")) return;
  event.preventDefault();
  dialog.close();
  const [level, side] = [field("level"), field("side")].map(({ value }) => Number(value));
  const isFromHere = field("from").value === "here";
  const { board, start } = state.game;
  const fen = isFromHere ? start : await usualStart(board, start).catch(complain);
  if (!fen) return;
  const game = emptyGame(board, fen);
  game.tags = { [`Player${side}`]: "You", [`Player${3 - side}`]: `qfarm, level ${level}` };
  const node = grow(game.root, isFromHere ? movesOf(state.node.path) : []);
  state.settings.level = level;
  saveSettings();
  replaceGame(game, { kind: "play", level, side, seed: Math.floor(Math.random() * 2 ** 32) }, node, side === 2);
});

onActions({
  "choose-opponent"() {
    if (!state.site?.may_work) return byId("unlock").click();
    field("level").value = String(state.settings.level);
    dialog.showModal();
  },
  reply,
  async hint() {
    let best = "";
    try {
      for await (const { lines } of listen("board/search", { game: gameTo(), is_flipped: false, time_ms: HINT_MS }, whileHere())) {
        best = lines?.[0]?.move ?? best;
      }
    } catch (error) {
      return complain(error);
    }
    outline(best);
    say(`Try ${nameOf(best)}.`);
  },
  "take-back"() {
    const own = isOwnTurn() ? state.node.parent : state.node;
    if (!own?.parent || !state.isCurrent || state.node.children.length > 0) return;
    remove(own);
    goTo(own.parent);
  },
  async "stop-and-review"() {
    await enterMode({ kind: "analysis" });
    startReview();
  },
});
on("position", reply);
