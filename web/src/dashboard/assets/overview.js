// The first page: the farm at a glance.

import { chart } from "./chart.js";
import { badge, card, figures, html, quiet, table } from "./dom.js";
import { count, duration, magnitude, percent } from "./format.js";

/** A worker whose threads are this much slower than the middle one's is called slow. */
const SLOW = 0.5;
/** Heartbeats come every few seconds. */
const SILENT_SECONDS = 10;

/** @param {JobView} job */
export function stateBadge({ state, activity }) {
  if (state !== "running" || activity === "computing") return badge(state, state);
  return badge(activity === "none" ? "interrupted" : activity.replaceAll("_", " "), "paused");
}

/** @param {JobView} job */
export function rate(job) {
  if (job.nodes_per_second > 0 && job.nodes_are !== "some_work") return `${magnitude(job.nodes_per_second)} nodes/s`;
  return job.units_per_second > 0 ? `${magnitude(job.units_per_second)} units/s` : "";
}

/** @param {JobView} job */
export function progress(job) {
  const isOpen = job.progress === null && job.activity === "computing";
  const bar = html("progress", { class: job.state, value: isOpen ? null : (job.progress ?? 0), max: 1 });
  return html("span", { class: "meter" }, bar, html("span", {}, job.progress !== null && percent(job.progress)));
}

/** @param {JobView} job */
export function result({ nodes_are, result }) {
  return nodes_are === "the_result" && result ? count(result) : result;
}

/** @param {JobView[]} jobs */
function jobTable(jobs) {
  if (jobs.length === 0) return quiet("None yet. Try ", html("code", {}, "qfarm perft 10 --coordinator URL"));
  const ordered = [...jobs].sort((a, b) => Number(b.state === "running") - Number(a.state === "running"));
  return table(
    ["Job", "State", "Progress", "Rate#", "Left#", "Checked#", "Result#"],
    ordered.map((job) => [
      { "data-job": job.id, "data-state": job.state },
      html("a", { href: `#/jobs/${job.id}` }, html("b", {}, job.id), job.question),
      [stateBadge(job), job.priority !== "normal" && badge(job.priority, "idle")],
      progress(job),
      rate(job),
      job.seconds_left !== null && duration(job.seconds_left),
      percent(job.checked),
      result(job),
    ]),
    "stacks",
  );
}

/** @param {Overview} farm */
function workerTable({ workers, workers_connected }) {
  if (workers.length === 0) return quiet("None yet. Try ", html("code", {}, "qfarm worker --coordinator URL"));
  const pace = (/** @type {WorkerView} */ worker) => worker.answers_per_second / worker.threads;
  const paces = workers.map(pace).filter((answers) => answers > 0).sort((a, b) => a - b);
  const isSlow = (/** @type {WorkerView} */ worker) =>
    worker.state === "working" && pace(worker) > 0 && pace(worker) < SLOW * paces[paces.length >> 1];
  const rows = table(
    ["Worker", "State", "Threads#", "Answers/s#", "Answers#", "Heard#", "Standing", "Why it has no work"],
    workers.map((worker) => [
      { "data-worker": "" },
      html("span", { class: "name" }, worker.name),
      [
        badge(worker.state, worker.state),
        (worker.is_lagging || isSlow(worker)) && badge("slow", "paused"),
        (worker.silent_seconds ?? 0) > SILENT_SECONDS && badge("silent", "failed"),
      ],
      worker.threads || "",
      worker.answers_per_second > 0 && magnitude(worker.answers_per_second),
      count(worker.answers),
      worker.silent_seconds === null ? "gone" : `${duration(worker.silent_seconds)} ago`,
      `${count(worker.confirmed)} confirmed${worker.quarantines ? `, outvoted ${worker.quarantines}×` : ""}`,
      worker.reason && html("span", { class: "quiet" }, worker.reason),
    ]),
    "stacks",
  );
  return [rows, workers_connected > workers.length && quiet(`And ${workers_connected - workers.length} more.`)];
}

/** @param {Overview} farm */
export function overviewPage(farm) {
  const { jobs, history } = farm;
  const running = jobs.filter((job) => job.state === "running");
  const x = (/** @type {number} */ ms) => new Date(ms).toLocaleTimeString([], { hour12: false });
  const throughput = (/** @type {"answers_per_second" | "nodes_per_second"} */ name) =>
    chart(
      history.some((point) => point[name] > 0) ? history.map((point) => [point.time_ms, point[name]]) : [],
      { x, y: magnitude, empty: "Nothing to show yet." },
    );
  const troubles = jobs.flatMap(({ id, troubles }) =>
    troubles.map((text) => html("li", {}, html("a", { href: `#/jobs/${id}` }, `Job ${id}`), `: ${text}`)),
  );
  return [
    figures([
      ["Running jobs", running.length],
      ["Workers", farm.workers_connected],
      ["Threads", count(farm.threads)],
      ["Nodes a second", magnitude(running.reduce((sum, job) => sum + job.nodes_per_second, 0))],
      ["Disputes and failures", troubles.length],
    ]),
    troubles.length > 0 && card("Disputes and failures", html("ul", { class: "troubles" }, troubles)),
    card("Jobs", jobTable(jobs)),
    html(
      "div",
      { class: "columns" },
      card("Answers a second", throughput("answers_per_second")),
      card("Nodes a second", throughput("nodes_per_second")),
    ),
    card("Workers", workerTable(farm)),
  ];
}
