// The review of the game and its side lines: a job of the farm, whose verdicts are kept by the path of each move.

import { ask, reasonOf } from "../api.js";
import { button, byId, html, onActions, quiet, show } from "../dom.js";
import { countOf, sentence, wholePercent } from "../format.js";
import { change, graph, marked } from "../verdicts.js";
import { lookUp } from "./book.js";
import { describeJob, isStopped } from "./farm.js";
import { changed, goTo } from "./game.js";
import { nameOf, namesOf, on, state } from "./state.js";
import { find, lineFrom, movesOf, recordOf, rivalsOf } from "./tree.js";

const MARKS = { inaccuracy: 6, mistake: 2, blunder: 4 };
const BETWEEN_LOOKS_MS = 100;

/** The job as it was last seen, while it is waited for. @type {import("./state.js").BoardJob | null} */
let waitedFor = null;
let trouble = "";
/** @type {{ of: ReviewedGame | null | undefined, byPath: Map<string, Verdict> }} */
let index = { of: null, byPath: new Map() };

/** The verdicts on a line whose first move has that path, each with its own. @param {string} first @param {Verdict[]} verdicts */
function withPaths(first, verdicts) {
  const moves = movesOf(first).slice(0, -1);
  return verdicts.map((verdict) => {
    moves.push(verdict.move);
    return /** @type {const} */ ([moves.join(" "), verdict]);
  });
}

/** @param {{ path: string }} node */
export function verdictOn({ path }) {
  const { game, firsts = [] } = state.review ?? {};
  if (index.of !== game) {
    const lines = game ? [game, ...game.side_lines] : [];
    index = { of: game, byPath: new Map(lines.flatMap((line, at) => withPaths(firsts[at], line.moves))) };
  }
  return index.byPath.get(path);
}

/** The marked moves of the line that was the main one when it was reviewed, as far as they are still there. */
export function mistakes() {
  const { game, firsts = [] } = state.review ?? {};
  return withPaths(firsts[0] ?? "", game?.moves ?? []).flatMap(([path, verdict]) => {
    const node = verdict.mistake && find(state.game.root, path);
    return node ? { node, verdict } : [];
  });
}

/** What the review says of a move, if it has anything to say. @param {Verdict} verdict @param {(moves: string[]) => string} [write] */
export function comment(verdict, write = namesOf) {
  const { mistake, move, turning_point, punishment, pv } = verdict;
  if (!mistake) return "";
  const kind = `${mistake === "inaccuracy" ? "an" : "a"} ${mistake}${turning_point ? ", and a turning point" : ""}`;
  const punished = punishment.length > 0 ? ` It is punished by ${write(punishment.slice(0, 3))}.` : "";
  return `${write([move])} is ${kind}: from ${change(verdict)}.${punished} Better is ${write(pv.slice(0, 4))}.`;
}

/** A node's own remarks, with the review's. @param {import("./tree.js").Node} node */
export function remarksOn(node) {
  const verdict = verdictOn(node);
  if (!verdict?.mistake) return node;
  const own = comment(verdict, (moves) => moves.join(" "));
  return { marks: node.marks.length > 0 ? node.marks : [MARKS[verdict.mistake]], comments: [...new Set([...node.comments, own])] };
}

/** The first move of the main line and of every side line, in the order in which the server reviews them. */
function firstMoves() {
  const firsts = state.game.root.children.slice(0, 1);
  for (const first of firsts) firsts.push(...lineFrom(first).flatMap(rivalsOf));
  return firsts;
}

/** A review that nobody waits for must not keep the workers from the next. @param {import("./state.js").BoardJob | null} job */
function abandon(job) {
  if (job?.state === "running" && state.site?.may_work) ask(`api/jobs/${job.id}/cancel`, {}).catch(reasonOf);
}

export async function startReview() {
  if (!state.site?.may_work || state.game.root.children.length === 0) return;
  const { game } = state;
  const firsts = firstMoves().map(({ path }) => path);
  trouble = "";
  try {
    const job = await ask("board/review", recordOf(game));
    if (state.game !== game) return abandon(job);
    if (waitedFor?.id !== job.id) abandon(waitedFor);
    state.review = { job: job.id, firsts, game: null };
    waitedFor = job;
    changed();
    await waitForReview();
  } catch (error) {
    trouble = reasonOf(error) ?? "";
    draw();
  }
}

/** Also after a reload. */
export async function waitForReview() {
  const { review } = state;
  trouble = "";
  while (review && !review.game && state.review === review) {
    const job = await ask(`board/jobs/${review.job}`).catch((error) => {
      trouble = reasonOf(error) ?? "";
    });
    if (state.review !== review) return;
    waitedFor = job;
    review.game = job?.findings?.games?.[0] ?? null;
    if (review.game) lookUp();
    else if (!job || isStopped(job) || job.state === "done") {
      trouble ||= `the review is ${describeJob(job)}`;
      state.review = null;
    }
    if (review.game || !state.review) changed();
    else draw();
    await new Promise((resolve) => setTimeout(resolve, BETWEEN_LOOKS_MS));
  }
}

/** @param {ReviewedGame} game @param {number} player */
function summary(game, player) {
  const own = game.moves.filter((verdict) => verdict.player === player);
  const accuracy = game.accuracy[player - 1];
  const tally = (/** @type {string} */ kind, /** @type {string} */ many) =>
    html("span", { class: kind }, countOf(own.filter(({ mistake }) => mistake === kind).length, kind, many));
  return html(
    "div",
    { class: ["one", "two"][player - 1] },
    html("b", {}, `Player ${player}`),
    html("span", {}, accuracy === null ? "no accuracy" : `${wholePercent(accuracy)} accuracy`),
    [tally("inaccuracy", "inaccuracies"), tally("mistake", "mistakes"), tally("blunder", "blunders")],
  );
}

/** @param {ReviewedGame} game */
function findings(game) {
  const turn = (/** @type {ReturnType<typeof mistakes>[0]} */ { node, verdict }) =>
    button(`${marked(nameOf(node.move), verdict)} from ${change(verdict)}`, "go", { "data-path": node.path, class: `plain ${verdict.mistake}` });
  const turns = mistakes().filter(({ verdict }) => verdict.turning_point);
  const isOnGraph = state.node.ply === 0 || verdictOn(state.node) === game.moves[state.node.ply - 1];
  return [
    graph(game.moves, isOnGraph ? state.node.ply : undefined),
    html("div", { class: "summaries" }, summary(game, 1), summary(game, 2)),
    turns.length > 0 && html("div", { class: "turns", "data-key": "turns" }, html("h3", {}, "Turning points"), turns.map(turn)),
  ];
}

function draw() {
  const { review, mode, site, game } = state;
  const panel = byId("review");
  const mainLine = lineFrom(game.root.children[0]);
  const isOfMainLine = review?.game?.moves.length === mainLine.length && review.game.moves.at(-1) === verdictOn(mainLine.at(-1) ?? game.root);
  const isWhole = isOfMainLine && firstMoves().every((first) => lineFrom(first).every(verdictOn));
  panel.hidden = !["analysis", "practice"].includes(mode.kind) || game.root.children.length === 0 || !(review || site?.may_work);
  const waiting = review && !review.game && [
    html("progress", { class: "one", value: waitedFor?.progress ?? 0, max: 1, "aria-label": "The review" }),
    quiet(`Reviewing: ${waitedFor ? describeJob(waitedFor) : "0%"}`),
  ];
  const mayAsk = site?.may_work && mode.kind === "analysis" && !waiting;
  show(
    panel,
    html("h2", {}, "Review"),
    trouble && html("p", { class: "error", role: "alert" }, sentence(trouble)),
    waiting,
    review?.game && findings(review.game),
    mayAsk &&
      html(
        "div",
        { class: "buttons", "data-key": "buttons" },
        mistakes().length > 0 && button("Try the mistakes again", "practise"),
        !isWhole && button(review ? "Review again" : "Review the game", "review"),
      ),
  );
}

byId("review").addEventListener("click", ({ target, clientX }) => {
  const box = target instanceof Element && target.closest(".graph")?.getBoundingClientRect();
  const moves = state.review?.game?.moves.map(({ move }) => move);
  if (!box || !moves || state.mode.kind !== "analysis") return;
  goTo(find(state.game.root, moves.slice(0, Math.round(((clientX - box.left) / box.width) * moves.length)).join(" ")));
});
onActions({ review: startReview });
on("game", draw);
on("leaving", () => {
  if (state.review?.job === waitedFor?.id) return;
  abandon(waitedFor);
  waitedFor = null;
});
