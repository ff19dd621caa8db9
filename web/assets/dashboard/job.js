// The page of one job. What it has found is shown by a script of its kind.

import { card, figures, html, quiet, table } from "../dom.js";
import { MILLION, count, magnitude, percent } from "../format.js";
import { controls, progress, rate, result, stateBadge, timeLeft } from "./overview.js";

/** @param {JobPage} page @param {Site} site */
export async function jobPage(page, site) {
  /** @type {{ findings: (page: JobPage) => import("../dom.js").Leaf | import("../dom.js").Leaf[] } | null} */
  const kind = page.script === null ? null : await import(`../${page.script}`);
  const { tally, long_units } = page.job;
  /** @type {[string, string | false | null][]} */
  const facts = [
    [page.state === "done" ? "Result" : "So far", result(page)],
    ["Rate", rate(page)],
    ["Time left", timeLeft(page)],
    ["Nodes", page.nodes_are !== "the_result" && Number(page.nodes) > 0 && magnitude(Number(page.nodes))],
    ["Units", tally && `${count(tally.units_done)} of ${count(tally.units)}`],
    ["Checked", percent(page.checked)],
  ];
  const longUnit = (/** @type {typeof long_units[0]} */ { unit, worker, memory, millionths }) =>
    quiet(
      worker
        ? `${percent(millionths / MILLION)} of ${unit}, on ${worker}`
        : `Waiting for a worker with ${Math.ceil(memory / 2 ** 20)} MiB: ${unit}`,
    );
  /** @type {Tally["contributions"]} */
  const contributions = tally?.contributions ?? [];
  const workers = table(
    ["Worker", "Computed#", "Checked#"],
    contributions.map((share) => [
      {},
      html("span", { class: "name" }, share.worker),
      count(share.computed),
      count(share.checked),
    ]),
  );
  return [
    html(
      "section",
      { class: "heading", "data-key": page.id, "data-job": page.id, "data-state": page.state },
      html("p", {}, html("a", { href: "#/" }, "All jobs"), ` / job ${page.id} `, stateBadge(page), controls(page, site)),
      html("h1", { tabindex: -1 }, page.command ? html("code", {}, `qfarm ${page.command}`) : page.question),
      page.command && html("p", { class: "question" }, page.question),
      progress(page),
    ),
    figures(facts.filter(([, value]) => value)),
    page.troubles.length > 0 &&
      card("Disputes and failures", html("ul", { class: "troubles" }, page.troubles.map((trouble) => html("li", {}, trouble)))),
    ...[kind?.findings(page)].flat(),
    long_units.length > 0 && card("Long units", long_units.map(longUnit)),
    Boolean(tally?.contributions.length) && card("Units by worker", workers),
  ];
}
