// The first page: the farm at a glance.

import { chart } from "../chart.js";
import { badge, button, card, figures, html, quiet, table } from "../dom.js";
import { count, countOf, duration, magnitude, percent } from "../format.js";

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

/** A job that nobody computes has none. @param {JobView} job */
export function timeLeft({ activity, seconds_left }) {
  return activity === "computing" && seconds_left !== null && duration(seconds_left);
}

/** @param {JobView} job */
function pace(job) {
  return [rate(job), timeLeft(job) && `${timeLeft(job)} left`].filter(Boolean).join(", ");
}

/** @param {JobView} job */
export function progress(job) {
  const isOpen = job.progress === null && job.activity === "computing";
  const bar = html("progress", { class: job.state, value: isOpen ? null : (job.progress ?? 0), max: 1, "aria-label": `Job ${job.id}` });
  return html("span", { class: "meter" }, bar, html("span", {}, job.progress !== null && percent(job.progress)));
}

/** @param {JobView} job */
export function result({ nodes_are, result, headline }) {
  return headline ?? (nodes_are === "the_result" && result ? count(result) : result);
}

/** The buttons that suit its state. @param {JobView} job @param {Site} site */
export function controls({ id, state, activity }, site) {
  const isStopped = ["paused", "cancelled", "failed"].includes(state) || (state === "running" && activity === "none");
  const hasEnded = !["running", "paused"].includes(state);
  const order = (/** @type {string} */ label) =>
    button(label, "control", { "data-job": id, "data-order": label.toLowerCase(), "aria-label": `${label} job ${id}` });
  // A local command computes only for its own job.
  const buttons = [isStopped ? (site.role !== "local" || state === "paused") && order("Resume") : !hasEnded && order("Pause"), !hasEnded && order("Cancel")];
  return site.may_work && buttons.some(Boolean) && html("span", { class: "buttons small" }, buttons);
}

/** With this farm's address, ready to paste. @param {string} command @param {Site} site */
function suggestion(command, { grpc }) {
  const host = grpc?.host?.includes(":") ? `[${grpc.host}]` : (grpc?.host ?? location.hostname);
  const where = grpc ? ` --coordinator ${grpc.scheme}://${host}:${grpc.port}` : "";
  const token = grpc?.needs_token ? " --token-file FILE" : "";
  return [quiet("There are none. Try:"), html("code", { class: "command" }, `qfarm ${command}${where}${token}`)];
}

/** @param {JobView[]} jobs @param {Site} site */
function jobTable(jobs, site) {
  if (jobs.length === 0) return suggestion("perft 10", site);
  const ordered = [...jobs].sort((a, b) => Number(b.state === "running") - Number(a.state === "running"));
  return table(
    ["Job", "State", "Progress", "Result", "Checked#"],
    ordered.map((job) => [
      { "data-key": job.id, "data-job": job.id, "data-state": job.state },
      html("a", { href: `#/jobs/${job.id}` }, html("b", {}, job.id), job.command ?? job.question),
      [stateBadge(job), job.priority !== "normal" && badge(job.priority, "idle"), controls(job, site)],
      [progress(job), html("small", { class: "quiet" }, pace(job))],
      result(job),
      percent(job.checked),
    ]),
    "stacks",
  );
}

/** @param {Overview} farm @param {Site} site */
function workerTable({ workers, workers_connected }, site) {
  if (workers.length === 0) return site.grpc ? suggestion("worker", site) : quiet("This machine computes while a job runs.");
  const speed = (/** @type {WorkerView} */ worker) => worker.answers_per_second / worker.threads;
  const speeds = workers.map(speed).filter((answers) => answers > 0).sort((a, b) => a - b);
  const isSlow = (/** @type {WorkerView} */ worker) =>
    worker.state === "working" && speed(worker) > 0 && speed(worker) < SLOW * speeds[speeds.length >> 1];
  const rows = table(
    ["Worker", "State", "Threads#", "Answers/s#", "Answers#", "Heard#", "Standing", "Why it has no work"],
    workers.map((worker) => [
      { "data-key": worker.name, "data-worker": "" },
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
function lostTable({ lost_workers, workers }) {
  return table(
    ["Worker", "Last heard", "Answers#", "What it held"],
    lost_workers.map(({ name, time_ms, answers, units }) => [
      { "data-key": `${time_ms} ${name}` },
      [html("span", { class: "name" }, name), " ", workers.some((worker) => worker.name === name) ? badge("back", "done") : badge("lost", "failed")],
      new Date(time_ms).toLocaleString([], { hour12: false }),
      count(answers),
      units > 0 ? `${countOf(units, "unit")}, given to others` : "nothing",
    ]),
    "stacks",
  );
}

/** @param {Overview} farm @param {Site} site @param {boolean} isOlder */
export function overviewPage(farm, site, isOlder) {
  const paging = html(
    "p",
    { class: "paging" },
    isOlder && html("a", { href: "#/" }, "Latest jobs"),
    farm.older_before !== null && html("a", { href: `#/before/${farm.older_before}` }, "Older jobs"),
  );
  if (isOlder) return [html("h1", { tabindex: -1 }, "Older jobs"), card("Jobs", farm.jobs.length > 0 && jobTable(farm.jobs, site), paging)];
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
    html("h1", { class: "unseen", tabindex: -1 }, "The farm"),
    figures([
      ["Running jobs", running.length],
      ["Workers", farm.workers_connected],
      ["Threads", count(farm.threads)],
      ["Nodes a second", magnitude(running.reduce((sum, job) => sum + job.nodes_per_second, 0))],
      ["Disputes and failures", troubles.length],
    ]),
    troubles.length > 0 && card("Disputes and failures", html("ul", { class: "troubles" }, troubles)),
    card("Jobs", jobTable(jobs, site), paging),
    html(
      "div",
      { class: "columns" },
      card("Answers a second", throughput("answers_per_second")),
      card("Nodes a second", throughput("nodes_per_second")),
    ),
    card("Workers", workerTable(farm, site)),
    farm.lost_workers.length > 0 && card("Workers that died or fell silent", lostTable(farm)),
  ];
}
