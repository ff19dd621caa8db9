// Trying again at each mistake of a reviewed game.

import { listen } from "../api.js";
import { button, html, onActions, quiet } from "../dom.js";
import { change, marked } from "../verdicts.js";
import { enterMode } from "./game.js";
import { mistakes, verdictOn } from "./review.js";
import { complain, gameTo, nameOf, namesOf, say, state, whileHere } from "./state.js";
import { find, grow, remove } from "./tree.js";

/** That of a review. */
const DEPTH = 10;
const JUDGING_MS = 3000;
/** A move that loses less of its chance than this will do. */
const GOOD_ENOUGH = 0.05;

/** The mistake that is being tried again. */
function lesson() {
  const { mode, game } = state;
  const node = mode.kind === "practice" ? find(game.root, mode.path) : undefined;
  const verdict = node && verdictOn(node);
  return mode.kind === "practice" && node?.parent && verdict ? { mode, node, before: node.parent, verdict } : null;
}

/** Goes to the first mistake after that ply. After the last, the practice ends. @param {number} ply */
async function askAfter(ply) {
  const next = mistakes().find(({ node }) => node.ply > ply);
  if (next?.node.parent) return enterMode({ kind: "practice", path: next.node.path, stage: "asking" }, next.node.parent);
  await enterMode({ kind: "analysis" });
  say("That was the last mistake.");
}

/** Whether a move is about as good as the best. @param {GameText} game @param {string} move @param {string} best */
async function judge(game, move, best) {
  /** @type {import("./state.js").ScoredLine[]} */
  let lines = [];
  const question = { game, is_flipped: false, only: `${move} ${best}`, depth: DEPTH, time_ms: JUDGING_MS };
  for await (const report of listen("board/search", question, whileHere())) lines = report.lines ?? lines;
  // Mirror images are one line.
  return lines.length === 1 || lines.some((line) => line.move === move && lines[0].prospects - line.prospects < GOOD_ENOUGH);
}

/** @param {string} move */
export async function tryMove(move) {
  const now = lesson();
  if (now?.mode.stage !== "asking") return;
  const { mode, node, before, verdict } = now;
  if (move === node.move) return say(`${nameOf(move)} is the move of the game. Look for a better one.`);
  const isNew = !before.children.some((child) => child.move === move);
  const tried = grow(before, [move]);
  await enterMode({ ...mode, stage: "judging" }, tried);
  const isRight = move === verdict.best || (await judge(gameTo(before), move, verdict.best).catch(complain));
  if (state.node !== tried || state.mode.kind !== "practice") return;
  if (isRight) return enterMode({ ...mode, stage: "right" });
  if (isNew) remove(tried);
  await enterMode({ ...mode, stage: "asking", miss: isRight === false ? move : undefined }, before);
}

export function practiceCard() {
  const now = lesson();
  if (!now) return [button("Stop", "analyse")];
  const { mode, node, verdict } = now;
  const all = mistakes();
  const played = `${marked(nameOf(node.move), verdict)} took Player ${verdict.player} from ${change(verdict)}.`;
  const best = `The best line is ${namesOf(verdict.pv.slice(0, 5))}.`;
  const [title, words] = {
    asking: [`Find a better move for Player ${verdict.player}`, played],
    judging: ["Let us see", played],
    right: ["Well found", best],
    shown: [`It is ${nameOf(verdict.best)}`, best],
  }[mode.stage];
  const isOver = mode.stage === "right" || mode.stage === "shown";
  return [
    html("p", { class: "standing" }, title),
    mode.stage === "asking" && mode.miss && html("p", { class: "error", role: "alert" }, `${nameOf(mode.miss)} is not good enough. Try another move.`),
    quiet(`Mistake ${all.findIndex((mistake) => mistake.node === node) + 1} of ${all.length}. ${words}`),
    html(
      "div",
      { class: "buttons" },
      !isOver && button("Show it", "give-up"),
      button(isOver ? "Next" : "Skip", "next-mistake", { class: isOver ? "primary" : null }),
      button("Stop", "analyse"),
    ),
  ];
}

onActions({
  practise: () => askAfter(verdictOn(state.node)?.mistake ? state.node.ply - 1 : 0),
  "next-mistake": () => askAfter(lesson()?.node.ply ?? 0),
  "give-up"() {
    const now = lesson();
    if (now) enterMode({ ...now.mode, stage: "shown" }, grow(now.before, [now.verdict.best]));
  },
});
