// What outlasts a reload. The address holds the position, and its entry in the browser's history holds the
// rest of the game, so Back also brings back a game that was replaced.

import { addressOf } from "../position.js";
import { gameTo, state } from "./state.js";
import { emptyGame, find, gameOf, grow, movesOf, recordOf } from "./tree.js";

const SETTINGS = "qfarm.settings";
const FILE = "qfarm.file";
/** Browsers refuse to change the history much more often. */
const SAVE_EVERY_MS = 110;
/** Of what is saved. An entry of another is not read. */
const FORMAT = 1;

let lastSaved = 0;
let timer = 0;

/** What this browser, or this tab, has kept under a name. @param {string} name @param {"localStorage" | "sessionStorage"} [storage] */
export function recall(name, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** A browser that keeps nothing is no reason to stop. @param {string} name @param {unknown} value @param {"localStorage" | "sessionStorage"} [storage] */
export function keep(name, value, storage = "localStorage") {
  try {
    window[storage].setItem(name, JSON.stringify(value));
  } catch (error) {
    console.warn(error);
  }
}

export function saveSettings() {
  keep(SETTINGS, state.settings);
}

/** It is too large to be saved with every move, so only the latest is kept. */
export function saveFile() {
  keep(FILE, state.file, "sessionStorage");
}

export function saveNow() {
  clearTimeout(timer);
  lastSaved = performance.now();
  const { game, mode, review, isFlipped } = state;
  const address = new URL(location.href);
  address.hash = addressOf(gameTo());
  const file = state.file && { key: state.file.key, chosen: state.file.chosen };
  history.replaceState({ format: FORMAT, record: recordOf(game), path: state.node.path, mode, review, isFlipped, file }, "", address);
}

export function save() {
  clearTimeout(timer);
  const wait = lastSaved + SAVE_EVERY_MS - performance.now();
  if (wait > 0) timer = setTimeout(saveNow, wait);
  else saveNow();
}

/** Leaves the present game behind in the history, unless it is the bare usual start. */
export function turnPage() {
  if (state.game.root.children.length === 0 && state.mode.kind !== "edit" && addressOf(gameTo()) === "moves=") return;
  saveNow();
  history.pushState(null, "");
}

/** Sets the state from the history, or else from the address. Says whether either had a game. */
export function restore() {
  clearTimeout(timer);
  Object.assign(state.settings, recall(SETTINGS));
  state.file = null;
  const saved = history.state?.format === FORMAT ? history.state : null;
  if (saved) {
    const game = gameOf(saved.record);
    Object.assign(state, { game, node: find(game.root, saved.path) ?? game.root, mode: saved.mode, review: saved.review, isFlipped: saved.isFlipped });
    const file = saved.file && recall(FILE, "sessionStorage");
    if (file && file.key === saved.file.key) state.file = { ...file, chosen: saved.file.chosen };
    if (state.mode.kind === "practice" && state.mode.stage === "judging") {
      state.mode.stage = "asking";
      state.node = state.node.parent ?? state.node;
    }
    return true;
  }
  const fields = new URLSearchParams(location.hash.slice(1));
  const game = emptyGame(fields.get("board") ?? "9x9", fields.get("fen") ?? "");
  const moves = movesOf((fields.get("moves") ?? "").toLowerCase().replace(/[\s,]+/g, " ").trim());
  Object.assign(state, { game, node: grow(game.root, moves), mode: { kind: "analysis" }, review: null });
  return fields.size > 0;
}
