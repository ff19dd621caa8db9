// Handing a position to the farm, and the jobs that this browser has handed over.

import { Refusal, ask } from "../api.js";
import { button, byId, html, onActions, quiet, show } from "../dom.js";
import { percent } from "../format.js";
import { addressOf } from "../position.js";
import { lookUp } from "./book.js";
import { keep, recall } from "./memory.js";
import { complain, gameTo, on, state } from "./state.js";

const HANDED_OVER = "qfarm.jobs";
const MOST_KEPT = 8;
const REFRESH_MS = 1000;
/** @type {[label: string, seconds: number][]} */
const TIMES = [["1 min", 60], ["1 hour", 3600], ["The night", 8 * 3600]];

/** @typedef {{ id: number, created_ms: number, game: GameText }} Errand */

/** @type {Map<number, import("./state.js").BoardJob>} */
const seen = new Map();
let timer = 0;

/** The latest first. @returns {Errand[]} */
const errands = () => recall(HANDED_OVER) ?? [];
const forget = (/** @type {number} */ id) => keep(HANDED_OVER, errands().filter((errand) => errand.id !== id));

/** Whether it will not get on unless somebody resumes it. @param {import("./state.js").BoardJob} job */
export function isStopped({ state, activity }) {
  return state === "running" ? activity === "none" : state !== "done";
}

/** Such as `12.5%`, or why it does not get on. @param {import("./state.js").BoardJob} job */
export function describeJob({ state, activity, progress, failure }) {
  if (state !== "running") return failure ? `${state}: ${failure}` : state;
  return { none: "interrupted", waiting_for_workers: "waiting for a worker" }[activity] ?? percent(progress ?? 0);
}

/** @param {Errand} errand */
function row({ id, game }) {
  const job = seen.get(id);
  if (!job) return null;
  const order = (/** @type {string} */ label, /** @type {string} */ name) => state.site?.may_work && button(label, "order-job", { "data-job": id, "data-order": name });
  const isRunning = job.state === "running" && !isStopped(job);
  return html(
    "li",
    { "data-key": id },
    html("a", { href: `#${addressOf(game)}`, class: "errand" }, job.question.replace(/^analysis of /, "").replace(/, for [\d.]+ s$/, "")),
    job.headline && html("p", {}, job.headline),
    isRunning && html("progress", { class: "one", value: job.progress ?? 0, max: 1, "aria-label": `Job ${id}` }),
    html(
      "p",
      { class: "buttons small" },
      html("span", { class: "quiet" }, state.site?.has_dashboard ? html("a", { href: `./#/jobs/${id}` }, `Job ${id}`) : `Job ${id}`, `: ${describeJob(job)}`),
      isStopped(job) && order("Resume", "resume"),
      isRunning ? order("Stop", "cancel") : button("Forget", "forget-job", { "data-job": id }),
    ),
  );
}

function draw() {
  const { site, mode, view } = state;
  const mayAsk = site?.may_work && site.role !== "local" && !view?.winner;
  byId("farm").hidden = mode.kind !== "analysis" || !(mayAsk || errands().length > 0);
  const choice = (/** @type {typeof TIMES[0]} */ [label, seconds]) => button(label, "hand-over", { "data-seconds": seconds });
  show(
    byId("farm"),
    html("h2", {}, "Analyse on the farm"),
    mayAsk && html("div", { class: "buttons" }, TIMES.map(choice)),
    mayAsk && quiet(`It goes on without this page${site.role === "board" ? ", while the farm runs" : ""}, and its result goes into the book.`),
    html("ul", { class: "errands" }, errands().map(row)),
  );
}

/** @param {Errand} errand */
async function refreshOne({ id, created_ms }) {
  const before = seen.get(id);
  if (before?.state === "done") return;
  try {
    const job = await ask(`board/jobs/${id}`);
    // Another store may be behind this address by now.
    if (job.created_ms !== created_ms) return;
    seen.set(id, job);
    if (before?.state === "running" && job.state !== "running") lookUp();
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) seen.delete(id);
  }
}

export async function refreshErrands() {
  // One at a time, as a browser has only a few connections to give.
  for (const errand of errands()) await refreshOne(errand);
  draw();
  clearTimeout(timer);
  if ([...seen.values()].some((job) => job.state === "running" && !isStopped(job))) timer = setTimeout(refreshErrands, REFRESH_MS);
}

onActions({
  async "hand-over"({ seconds }) {
    const game = gameTo();
    const job = await ask("board/hand-over", { game, seconds: Number(seconds) }).catch(complain);
    if (!job) return;
    seen.set(job.id, job);
    const others = errands().filter(({ id }) => id !== job.id);
    keep(HANDED_OVER, [{ id: job.id, created_ms: job.created_ms, game }, ...others].slice(0, MOST_KEPT));
    draw();
    refreshErrands();
  },
  async "order-job"({ job, order }) {
    await ask(`api/jobs/${job}/${order}`, {}).catch(complain);
    refreshErrands();
  },
  "forget-job"({ job }) {
    forget(Number(job));
    draw();
  },
});
on("position", draw);
