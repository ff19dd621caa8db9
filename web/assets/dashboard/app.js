// Keeps the page that the address names up to date.

import { enter } from "../access.js";
import { Refusal, ask, reasonOf } from "../api.js";
import { byId, card, html, onActions, quiet, show } from "../dom.js";
import { sentence } from "../format.js";
import { jobPage } from "./job.js";
import { overviewPage } from "./overview.js";

const REFRESH_MS = 1000;
/** An answer that takes longer is late, and the page says so while it waits. */
const LATE_MS = 2000;
const PATIENCE_MS = 15000;

const main = byId("main");
/** The last answer to each request. @type {Map<string, any>} */
const answers = new Map();
/** Where each page was left. @type {Map<string, { top: number, link: string | null | undefined }>} */
const places = new Map();
/** @type {Site | null} */
let site = null;
let timer = 0;
let round = 0;
/** Why the last button did nothing. */
let trouble = "";

function pathOfAddress() {
  const [, part, id] = /^#\/(jobs|before)\/(\d{1,18})$/.exec(location.hash) ?? [];
  return part === "jobs" ? `api/jobs/${id}` : `api/overview${id ? `?before=${id}` : ""}`;
}

/** @param {string} path */
async function load(path) {
  const answer = await ask(path, undefined, AbortSignal.timeout(PATIENCE_MS));
  answers.set(path, answer);
  return answer;
}

/** A local job's dashboard ends with it, so the page keeps all that it needs to show the result. @param {string} path */
async function keepLatest(path) {
  const farm = path === "api/overview" ? answers.get(path) : await load("api/overview");
  const known = answers.get("watched") ?? farm.jobs.find((/** @type {JobView} */ job) => job.activity !== "none") ?? farm.jobs[0];
  if (!known || !site) return;
  answers.set("watched", known);
  await jobPage(await load(`api/jobs/${known.id}`), site);
}

/** @param {"live" | "late" | "lost" | "ended"} state */
function tell(state) {
  const link = byId("link");
  link.className = state;
  link.textContent = { live: "Live", late: "No answer yet", lost: "No answer; trying again", ended: "The command has ended" }[state];
}

/** From the last answer that there was. @param {string} path @param {boolean} hasEnded */
async function pageAt(path, hasEnded) {
  const answer = answers.get(path);
  if (!answer || !site) return [html("h1", {}, "Nothing to show"), card("Why", quiet("The server does not answer."))];
  const rights = { ...site, may_work: site.may_work && !hasEnded };
  return [
    trouble && html("p", { class: "error", role: "alert", "data-key": "trouble" }, trouble),
    hasEnded && quiet("This is its last state. ", html("code", {}, "qfarm board"), " shows the store's jobs again."),
    ...(path.startsWith("api/jobs") ? await jobPage(answer, rights) : overviewPage(answer, rights, path.includes("?"))),
  ];
}

async function refresh() {
  clearTimeout(timer);
  const own = ++round;
  const path = pathOfAddress();
  const late = setTimeout(() => own === round && tell("late"), LATE_MS);
  /** @type {unknown} */
  let failure = null;
  try {
    site ??= await enter();
    await load(path);
    if (site.role === "local") await keepLatest(path);
  } catch (error) {
    failure = error;
  }
  clearTimeout(late);
  const hasEnded = site?.role === "local" && failure instanceof TypeError;
  const refusal = failure instanceof Refusal && failure;
  const page = refusal
    ? [html("h1", {}, "Nothing to show"), card("Why", quiet(sentence(refusal.message)))]
    : await pageAt(path, hasEnded).catch((error) => console.warn(error));
  if (own !== round) return;
  if (page) show(main, page);
  tell(hasEnded ? "ended" : failure && !refusal ? "lost" : "live");
  // A local job may end while nobody looks.
  if (!document.hidden || site?.role === "local") timer = setTimeout(refresh, REFRESH_MS);
}

onActions({
  async control({ job, order }) {
    trouble = "";
    if (order === "cancel" && !confirm(`Cancel job ${job}? What it has computed stays in the store.`)) return;
    await ask(`api/jobs/${job}/${order}`, {}).catch((error) => {
      trouble = sentence(reasonOf(error) ?? "");
    });
    refresh();
  },
});

history.scrollRestoration = "manual";
addEventListener("hashchange", async ({ oldURL }) => {
  places.set(new URL(oldURL).hash || "#/", { top: scrollY, link: document.activeElement?.getAttribute("href") });
  trouble = "";
  await refresh();
  const place = places.get(location.hash || "#/");
  scrollTo(0, place?.top ?? 0);
  const link = [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === place?.link);
  (link ?? main.querySelector("h1"))?.focus({ preventScroll: true });
});
document.addEventListener("visibilitychange", refresh);
refresh();
