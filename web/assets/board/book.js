// What the store knows of the position: the book's moves, or the exact value of each.

import { ask, reasonOf } from "../api.js";
import { button, byId, html, onActions, quiet, show, table } from "../dom.js";
import { count, sentence } from "../format.js";
import { announce, gameTo, nameOf, on, state, whileHere } from "./state.js";

const MOVES_SHOWN = 6;

let showsAll = false;
let trouble = "";

/** Asks again, as when a job has added to the store. */
export async function lookUp() {
  byId("book").hidden = state.mode.kind !== "analysis" || Boolean(state.view?.winner);
  if (byId("book").hidden || !state.isCurrent) return;
  const signal = whileHere();
  byId("book").inert = true;
  try {
    const known = await ask("board/lookup", gameTo(), signal);
    signal.throwIfAborted();
    state.known = known;
    trouble = "";
  } catch (error) {
    if (signal.aborted) return;
    trouble = reasonOf(error) ?? "";
  }
  byId("book").inert = false;
  announce("known");
}

function draw() {
  const { moves = [], is_exact = false } = state.known ?? {};
  const isSearched = moves.some(({ depth }) => depth > 0);
  const hasChances = !is_exact && moves.some(({ chance_text }) => chance_text !== "-");
  const rows = table(
    ["Move", is_exact ? `For Player ${state.view?.turn}#` : "Score#", ...(hasChances ? [`P${state.view?.turn} wins#`] : []), ...(isSearched ? ["Depth#", "Below#"] : [])],
    moves.slice(0, showsAll ? undefined : MOVES_SHOWN).map((known) => [
      {},
      button(nameOf(known.move), "follow", { class: "plain", "data-moves": known.move }),
      `${known.at_most ? "≤" : ""}${known.score_text}`,
      ...(hasChances ? [known.chance_text] : []),
      ...(isSearched ? [known.depth || "", count(known.positions)] : []),
    ]),
  );
  show(
    byId("book"),
    html("h2", {}, is_exact ? "Exact values" : "In the book"),
    trouble ? html("p", { class: "error" }, sentence(trouble)) : moves.length > 0 ? rows : quiet("The store has nothing on this position yet."),
    moves.length > MOVES_SHOWN && button(showsAll ? "Fewer" : `All ${moves.length} moves`, "all-moves", { class: "plain" }),
  );
}

onActions({
  "all-moves"() {
    showsAll = !showsAll;
    draw();
  },
});
on("position", lookUp);
on("known", draw);
