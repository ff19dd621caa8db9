// The live analysis, and the bar. A search lasts only while its position is on a page that can be seen.

import { listen, reasonOf } from "../api.js";
import { button, byId, html, onActions, quiet, show } from "../dom.js";
import { magnitude, sentence } from "../format.js";
import { LETTERS } from "../position.js";
import { playOn } from "./game.js";
import { saveSettings } from "./memory.js";
import { gameTo, nameOf, on, state } from "./state.js";
import { outline, showPlans } from "./surface.js";

const PLIES_SHOWN = 12;

/** @type {import("./state.js").Report | null} */
let report = null;
/** @type {AbortController | null} */
let search = null;
let trouble = "";
let frame = 0;
/** The search was stopped because the page was hidden. */
let isSuspended = false;

const isAnalysing = () => state.mode.kind === "analysis" && state.settings.isEngineOn;
/** Tables know better than any search. */
const exact = () => (state.known?.is_exact ? state.known : null);

function stop() {
  search?.abort();
  search = null;
}

async function start() {
  stop();
  report = null;
  trouble = "";
  isSuspended = document.hidden;
  const isWanted = isAnalysing() && state.site?.may_work && state.isCurrent && !state.view?.winner && !exact() && !isSuspended;
  const own = isWanted ? new AbortController() : null;
  search = own;
  draw();
  if (!own) return;
  // The move is painted first, as the search takes a core from the browser.
  await new Promise(requestAnimationFrame);
  try {
    for await (const next of listen("board/search", { game: gameTo(), is_flipped: state.isFlipped }, own.signal)) {
      if (next.error) trouble = next.error;
      else report = next;
      drawSoon();
    }
  } catch (error) {
    if (search === own) trouble = reasonOf(error) ?? "";
  }
  if (search !== own) return;
  search = null;
  draw();
}

/** @param {import("./state.js").Standing | null | undefined} standing */
function drawBar(standing) {
  const bar = byId("bar");
  bar.classList.toggle("off", !isAnalysing() || (!standing && !search));
  bar.classList.toggle("flipped", state.isFlipped);
  bar.setAttribute("aria-label", standing?.words ?? "No evaluation");
  // Until the first depth it stays where it was, so that it does not jump twice.
  if (standing) bar.style.setProperty("--share", String(standing.share));
}

/** @param {import("./state.js").ScoredLine} line @param {number} rank */
function row({ pv, score_text, chance_text }, rank) {
  const move = (/** @type {string} */ name, /** @type {number} */ at) =>
    button(nameOf(name), "follow", { "data-key": null, "data-moves": pv.slice(0, at + 1).join(" "), tabindex: at > 0 ? -1 : null });
  const isByChance = chance_text !== "-" && /^[+-]?\d/.test(score_text);
  return html(
    "li",
    {},
    html("span", { class: `letter ${state.view?.turn === 2 ? "two" : "one"}` }, LETTERS[rank]),
    html("b", { title: `Score ${score_text}` }, isByChance ? chance_text : score_text),
    html("span", { class: "variation" }, pv.slice(0, PLIES_SHOWN).map(move)),
  );
}

function progress() {
  if (exact()) return "Exact, from the store";
  if (!report) return search ? "Thinking" : "";
  const rate = search && report.seconds > 0.05 ? `, ${magnitude(report.nodes / report.seconds)} nodes/s` : "";
  return `Depth ${report.depth}${rate}${search ? "" : ", done"}`;
}

function draw() {
  const { view, site, settings } = state;
  const ended = view?.winner ? { words: `Player ${view.winner} has won`, share: 2 - view.winner } : null;
  const standing = isAnalysing() ? (ended ?? exact()?.standing ?? report?.standing) : null;
  const lines = (isAnalysing() && (exact()?.moves ?? report?.lines)) || [];
  drawBar(standing);
  showPlans(isAnalysing() && !exact() ? (report?.plans ?? null) : null);
  if (isAnalysing() && exact()) outline(lines[0]?.move);

  const toggle = { role: "switch", class: "switch", "aria-checked": String(settings.isEngineOn), "aria-label": "The engine", title: "The engine (E)" };
  const isLocked = !site?.may_work && !exact();
  const idle = isLocked ? "The engine is locked" : settings.isEngineOn ? " " : "The engine is off";
  byId("engine").hidden = state.mode.kind !== "analysis";
  show(
    byId("engine"),
    html(
      "div",
      { class: "verdict" },
      html("div", {}, html("p", { class: "standing" }, standing?.words ?? idle), html("small", { class: "quiet" }, isAnalysing() && [progress(), lines.length > 0 && ` · for Player ${view?.turn}`])),
      button("", "toggle-engine", toggle),
    ),
    isLocked && quiet("Searching needs the full token. The moves that the store knows are shown all the same."),
    trouble && html("p", { class: "error", "data-key": "trouble" }, sentence(trouble), " ", button("Try again", "restart-engine")),
    isAnalysing() && !isLocked && !ended && html("ol", { class: "lines" }, lines.slice(0, LETTERS.length).map(row)),
  );
}

/** The first depths come within one frame. */
function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

export function toggleEngine() {
  state.settings.isEngineOn = !state.settings.isEngineOn;
  saveSettings();
  if (exact()) outline(undefined);
  start();
}

/** @returns {string | undefined} */
export function bestMove() {
  return isAnalysing() ? (exact()?.moves ?? report?.lines)?.[0]?.move : undefined;
}

onActions({
  "toggle-engine": toggleEngine,
  "restart-engine": start,
  follow: ({ moves = "" }) => state.isCurrent && playOn(moves.split(" ")),
});
on("leaving", stop);
on("position", start);
on("known", () => exact() && start());
document.addEventListener("visibilitychange", () => (document.hidden ? search : isSuspended) && start());
addEventListener("pagehide", stop);
