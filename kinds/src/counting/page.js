// The divide of a count, and how each line is checked; the counts of a suite; or an estimate.

import { besideBoard } from "../position.js";
import { card, html, quiet, table } from "../dom.js";
import { MILLION, count, countOf, percent } from "../format.js";

/**
 * @typedef {{ checked_by_another: number, checked_by_same: number, replayed: number }} Checks
 * @typedef {{ estimate: number, standard_error: number, lines: number }} Estimate
 * @typedef {{ estimate: Estimate | null, tolerance: number, positions: number, plies: number }} OtherCode
 * @typedef {{ method: string, agreed: boolean, has_lines: boolean, units: number, units_done: number, other_code: OtherCode | null }} CrossCheck
 * @typedef {Checks & { move: string, nodes: string, done: number }} LineTally
 * @typedef {Checks & { cross_check: CrossCheck | null, lines: LineTally[] }} Particulars
 * @typedef {{ counts: { fen: string, depth: number, last_move: string }[] }} Suite
 * @typedef {{ perft?: { method: string, total_only: boolean }, suite?: Suite, estimate?: object }} Question
 * @typedef {{ perft?: { nodes: string, lines: { move: string, nodes: string }[] }, suite?: { nodes: string[] }, estimate?: Estimate }} Outcome
 * @typedef {JobPage<Question, Outcome, Particulars>} Page
 */

/** @param {Checks} checks @param {number} whole */
function describeChecks(checks, whole) {
  /** @type {[number, string][]} */
  const kinds = [
    [checks.checked_by_another, "second way, another worker"],
    [checks.checked_by_same, "second way, same worker"],
    [checks.replayed, "same way, another worker"],
  ];
  const share = (/** @type {number} */ part) => (part < whole ? `${percent(part / whole)} ` : "");
  return kinds.filter(([part]) => part > 0).map(([part, how]) => share(part) + how);
}

/** @param {Estimate} estimate */
function describeEstimate({ estimate, standard_error }) {
  return `${estimate.toExponential(6)} ± ${standard_error.toExponential(1)}`;
}

/** @param {OtherCode | null} checks */
function describeOtherCode(checks) {
  if (!checks?.estimate) return "";
  const estimate = checks.tolerance ? `It agrees with an estimate of ${describeEstimate(checks.estimate)}.` : "An estimate was too rough to tell.";
  return ` ${estimate} Both methods agree on ${countOf(checks.positions, "seeded position")} inside it.`;
}

/** @param {Estimate | undefined} estimate */
function estimated(estimate) {
  if (!estimate) return card("Estimate", quiet("No random line has ended yet."));
  const basis = `From ${countOf(estimate.lines, "random line")}, with its standard error. It finds a gross mistake in a count, and never a small one.`;
  return card("Estimate", html("p", {}, describeEstimate(estimate)), quiet(basis));
}

/** @param {Suite} suite @param {string[] | undefined} totals */
function counted({ counts }, totals) {
  if (!totals) return card("Counts", quiet("They show when all are done."));
  const rows = table(
    ["Position", "Depth#", "Last move", "Nodes#"],
    counts.map(({ fen, depth, last_move }, at) => [
      {},
      html("code", {}, fen),
      count(depth),
      last_move.replace("_", " "),
      count(totals[at] ?? 0),
    ]),
  );
  return card("Counts", html("div", { class: "tall" }, rows));
}

/** @param {Page} page @param {Tally & Particulars} tally */
function divide({ job, state }, tally) {
  const check = tally.cross_check;
  const other = check?.method === job.question.perft?.method ? "another decomposition" : `the ${check?.method} method`;
  // A job of an earlier release does not say which lines a partial check covered.
  const isWhole = [tally.checked_by_another, tally.checked_by_same].includes(tally.units);
  const isChecked = tally.checked_by_another + tally.checked_by_same + tally.replayed > 0;
  const forAll = isWhole ? describeChecks(tally, tally.units) : isChecked ? ["not recorded"] : [];
  const lines = tally.lines.length
    ? tally.lines.map((line) => ({ ...line, checks: describeChecks(line, MILLION) }))
    : (job.outcome?.perft?.lines ?? []).map((line) => ({ ...line, done: MILLION, checks: forAll }));
  const verdict = check?.agreed
    ? quiet(`The total is the same by ${other}.${describeOtherCode(check.other_code)}`)
    : check && quiet(`Counted again by ${other}: ${count(check.units_done)} of ${count(check.units)} units.`);
  if (lines.length === 0) {
    const why = state === "done" || job.question.perft?.total_only
      ? "This count has no lines to show. Ask with qfarm divide for the count under each move."
      : "The lines show when it is done.";
    return card("Divide", quiet(why), verdict);
  }
  const byOther = check?.agreed && check.has_lines ? [other] : [];
  const rows = table(
    ["Move", "Nodes#", "Done#", "Checked by"],
    lines.map(({ move, nodes, done, checks }) => [
      { class: done < MILLION ? "quiet" : null },
      html("code", {}, move),
      (done === MILLION || nodes !== "0") && count(nodes),
      percent(done / MILLION),
      [...byOther, ...checks].join("; ") || html("span", { class: "quiet" }, "nothing"),
    ]),
  );
  return card("Divide", html("div", { class: "tall" }, rows), verdict);
}

/** @param {Page} page */
export function findings(page) {
  const { question, outcome, so_far } = page.job;
  if (question.estimate) return besideBoard(page, estimated((outcome ?? so_far)?.estimate));
  if (question.suite) return besideBoard(page, counted(question.suite, outcome?.suite?.nodes));
  return besideBoard(page, page.job.tally && divide(page, page.job.tally));
}
