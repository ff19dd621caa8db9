// Keeps the page that the address names up to date.

import { card, html, quiet, update } from "./dom.js";
import { jobPage } from "./job.js";
import { overviewPage } from "./overview.js";

const REFRESH_MS = 1000;
const PATIENCE_MS = 15000;

const main = /** @type {Element} */ (document.querySelector("main"));
const link = /** @type {Element} */ (document.querySelector("#link"));
let timer = 0;

/** @param {string} hash */
async function load(hash) {
  const id = /^#\/jobs\/(\d{1,18})$/.exec(hash)?.[1];
  // An address with a password in it may not be fetched.
  const url = new URL(id ? `api/jobs/${id}` : "api/overview", location.origin + location.pathname);
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.status === 404) return [card("Not found", quiet(`There is no job ${id}.`))];
  if (!reply.ok) throw new Error(reply.statusText);
  return id ? jobPage(await reply.json()) : overviewPage(await reply.json());
}

async function refresh() {
  const hash = location.hash;
  const page = await load(hash).catch((error) => console.warn(error));
  if (hash !== location.hash) return;
  if (page) update(main, html("main", {}, page));
  link.className = page ? "live" : "lost";
  link.textContent = page ? "Live" : "No answer; trying again";
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

addEventListener("hashchange", () => refresh().then(() => scrollTo(0, 0)));
document.addEventListener("visibilitychange", refresh);
refresh();
