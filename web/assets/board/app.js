// The analysis board: it joins its parts, and passes each move and key to the one that it is for.

import { enter } from "../access.js";
import { Refusal, ask } from "../api.js";
import { byId, html, onActions, show } from "../dom.js";
import { sentence } from "../format.js";
import { edit, editorCard } from "./editor.js";
import { bestMove, toggleEngine } from "./engine.js";
import { refreshErrands } from "./farm.js";
import { describe, enterMode, goTo, playOn, redraw } from "./game.js";
import { restore, saveNow, saveSettings } from "./memory.js";
import "./moves.js";
import { playCard, playOwnMove } from "./play.js";
import { practiceCard, tryMove } from "./practice.js";
import { openGames } from "./records.js";
import { waitForReview } from "./review.js";
import { complain, gameTo, on, say, state } from "./state.js";
import { onMove } from "./surface.js";
import { emptyGame, lineFrom } from "./tree.js";

const typed = /** @type {HTMLInputElement} */ (byId("typed"));
const routes = /** @type {HTMLInputElement} */ (byId("routes"));
const notation = /** @type {HTMLSelectElement} */ (byId("notation"));

/** @param {string} move */
function take(move) {
  const byMode = { analysis: () => playOn([move]), play: () => playOwnMove(move), practice: () => tryMove(move), edit: () => edit(move) };
  return byMode[state.mode.kind]();
}

/** @param {import("./tree.js").Node | null | undefined} node */
function step(node) {
  if (state.mode.kind === "analysis" || state.mode.kind === "play") goTo(node);
}

/** To the move before or after this one among those that were tried in its place. @param {number} by */
function sideways(by) {
  const rivals = state.node.parent?.children ?? [];
  step(rivals[rivals.indexOf(state.node) + by]);
}

const steps = {
  first: () => step(state.game.root),
  back: () => step(state.node.parent),
  forth: () => step(state.node.children[0]),
  last: () => step(lineFrom(state.node).at(-1)),
  flip() {
    state.isFlipped = !state.isFlipped;
    goTo(state.node);
  },
};

/** @type {Record<string, () => unknown>} */
const KEYS = {
  Home: steps.first,
  ArrowLeft: steps.back,
  ArrowRight: steps.forth,
  End: steps.last,
  ArrowUp: () => sideways(-1),
  ArrowDown: () => sideways(1),
  f: steps.flip,
  e: toggleEngine,
  m: () => typed.focus(),
  b: () => [bestMove()].map((move) => move && state.isCurrent && take(move)),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), select, textarea, dialog");
  const scrolls = /Arrow(Up|Down)/.test(event.key) && (state.node.parent?.children.length ?? 0) < 2;
  if (isTyping || scrolls || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

byId("typing").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { node } = state;
  const view = await describe(gameTo(), { typed: typed.value }).catch((error) => {
    if (error instanceof Refusal) say(sentence(error.message.replace(/^ply 1: /, "")), true);
    else complain(error);
  });
  if (!view?.typed.length || state.node !== node) return;
  typed.value = "";
  if (state.mode.kind === "analysis") playOn(view.typed);
  else take(view.typed[0]);
});

function applySettings() {
  routes.checked = state.settings.showsRoutes;
  notation.value = state.settings.notation;
  document.body.classList.toggle("with-routes", state.settings.showsRoutes);
}

routes.addEventListener("change", () => {
  state.settings.showsRoutes = routes.checked;
  saveSettings();
  applySettings();
});
notation.addEventListener("change", () => {
  state.settings.notation = notation.value;
  saveSettings();
  goTo(state.node);
});

on("game", () => {
  const { mode, game } = state;
  const card = mode.kind === "play" ? playCard(mode) : mode.kind === "edit" ? editorCard(mode) : mode.kind === "practice" && practiceCard();
  document.body.dataset.mode = mode.kind;
  for (const tool of byId("tools").querySelectorAll("[data-action=choose-opponent], [data-action=export]")) {
    tool.toggleAttribute("disabled", mode.kind === "edit");
  }
  document.title = game.title ? `${game.title} · qfarm` : "qfarm board";
  show(byId("mode"), card && html("section", { class: "card", "data-key": mode.kind, "aria-label": "What you are doing" }, card));
  // What was typed or chosen in a field outlasts its attributes.
  for (const field of byId("mode").querySelectorAll("input, select")) Object.assign(field, { value: field.getAttribute("data-value") });
});

/** Shows the game of the address, or of the history. Says whether there was one. */
async function arrive() {
  const hadGame = restore();
  applySettings();
  try {
    await redraw();
    waitForReview();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    state.game = emptyGame("9x9", "");
    await enterMode({ kind: "analysis" }, state.game.root);
    say(`The address holds no position. ${sentence(error.message)}`, true);
  }
  return hadGame;
}

async function start() {
  state.site = await enter();
  const hadGame = await arrive();
  refreshErrands();
  if (hadGame || !state.site.has_opening) return;
  const opening = await ask("board/opening");
  if (opening.notation !== "modern") state.settings.notation = opening.notation;
  saveSettings();
  applySettings();
  await openGames(opening);
}

onMove(take);
onActions({ ...steps, analyse: () => enterMode({ kind: "analysis" }) });
addEventListener("popstate", () => arrive().catch(complain));
addEventListener("beforeunload", () => state.view && saveNow());
start().catch(complain);
