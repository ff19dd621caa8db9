// The page of one job.

import { board } from "./board.js";
import { chart } from "./chart.js";
import { card, figures, html, quiet, table } from "./dom.js";
import { count, duration, magnitude, percent, score } from "./format.js";
import { progress, rate, result, stateBadge } from "./overview.js";

const MILLION = 1e6;
const LINES_DRAWN = 3;
/** Past this many hundredths a game is decided, and a chart need go no further. */
const DECIDED = 2000;
/** @type {Record<string, [mark: string, words: string]>} */
const WINNERS = {
  player1: ["1", "Player 1 wins"],
  player2: ["2", "Player 2 wins"],
  draw: ["D", "A draw"],
  unknown: ["", "Not solved"],
};
/** @type {Record<string, string>} */
const CONFIRMATIONS = {
  none: "not checked",
  audit: "audited",
  proof: "audited, and a proof agrees",
  retrograde: "a retrograde solve agrees",
  second_proof: "a second proof agrees",
};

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

/** @param {JobPage} page @param {Tally} tally */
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
    ? quiet(`The total is the same by ${other}.`)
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

/** @param {Outcome["analyze"]} analysis @param {Line[]} depths */
function analysisCards(analysis, depths) {
  const lines = table(
    ["", "Score#", "Depth#", "Variation"],
    (analysis?.lines ?? []).map((line, rank) => [
      {},
      rank < LINES_DRAWN && html("span", { class: `letter rank-${rank}` }, "ABC"[rank]),
      score(line),
      line.depth,
      html("code", {}, line.variation),
    ]),
  );
  const scores = chart(
    depths.map((line) => [
      line.depth,
      Math.max(-DECIDED, Math.min(DECIDED, line.score)),
      `depth ${line.depth}: ${line.variation}, ${score(line)}`,
    ]),
    { x: (depth) => `depth ${depth}`, y: (it) => score({ score: it, proven: false }), empty: "It takes two depths." },
  );
  return html(
    "div",
    { class: "pile" },
    card("Best lines", analysis ? lines : quiet("No depth is finished yet.")),
    card("Score by depth", scores, quiet("In hundredths of a step, for the player to move.")),
  );
}

/** @param {Solution} it */
function describeSolution(it) {
  if (it.winner !== "unknown") {
    const length = it.depth ? ` in ${it.depth} plies` : "";
    return `${WINNERS[it.winner][1]}${length}, by ${it.method}; ${CONFIRMATIONS[it.confirmation]}`;
  }
  const soonest = Math.min(it.player1_not_before, it.player2_not_before);
  return soonest > 1 ? `Not solved: no win within ${soonest - 1} plies` : "Not solved";
}

/** @param {Solution[]} cells @param {number[]} walls */
function winners(cells, walls) {
  const tile = (/** @type {Solution} */ it) => {
    const isOpen = it.winner === "unknown" && it.attempts.length > 0;
    const kind = `tile ${it.winner}${it.confirmation === "none" ? "" : " confirmed"}`;
    return html("span", { class: kind, title: describeSolution(it) }, isOpen ? "?" : WINNERS[it.winner][0]);
  };
  /** @type {Map<string, Solution[][]>} */
  const byHeight = new Map();
  for (let at = 0; at < cells.length; at += walls.length) {
    const height = cells[at].board.slice(-1);
    byHeight.set(height, [...(byHeight.get(height) ?? []), cells.slice(at, at + walls.length)]);
  }
  const tables = [...byHeight.values()].map((rows) =>
    table(["Walls", ...walls.map(String)], rows.map((row) => [{}, row[0].board, ...row.map(tile)]), "winners"),
  );
  const key = (/** @type {string} */ kind, /** @type {string} */ mark, /** @type {string} */ words) =>
    html("span", {}, html("span", { class: `tile ${kind}` }, mark), words);
  const legend = [
    ["player1", "player2", "draw"].map((kind) => key(kind, ...WINNERS[kind])),
    key("unknown", "?", "Begun"),
    key("unknown confirmed", "", "Checked"),
  ];
  return card("Winners", html("p", { class: "legend" }, legend), html("div", { class: "boards" }, tables));
}

/** @param {JobPage} page */
function findings(page) {
  const { job, kind } = page;
  const outcome = job.outcome ?? job.so_far;
  const solutions = outcome?.solve?.solutions ?? [];
  if (job.question.frontier) return solutions.length > 0 && winners(solutions, job.question.frontier.walls);
  if (!page.board || !page.fen) return null;
  const lines = outcome?.analyze?.lines.map((it) => it.variation) ?? solutions.map((it) => it.move);
  const drawn = lines.filter(Boolean).slice(0, LINES_DRAWN).map((line) => line.split(" "));
  return html(
    "div",
    { class: "columns beside-board" },
    card("Position", board(page.board, page.fen, drawn), html("code", { class: "quiet" }, page.fen)),
    kind === "perft" && job.tally && divide(page, job.tally),
    kind === "analyze" && analysisCards(outcome?.analyze, job.tally?.depths ?? []),
    solutions.map((it) => card("Solution", html("p", {}, describeSolution(it), it.move && `. The move is ${it.move}.`))),
  );
}

/** @param {JobPage} page */
export function jobPage(page) {
  const { tally, long_units } = page.job;
  /** @type {[string, string | false | null][]} */
  const facts = [
    [page.state === "done" ? "Result" : "So far", result(page)],
    ["Rate", rate(page)],
    ["Time left", page.seconds_left !== null && duration(page.seconds_left)],
    ["Nodes", page.kind !== "perft" && Number(page.nodes) > 0 && magnitude(Number(page.nodes))],
    ["Units", tally && `${count(tally.units_done)} of ${count(tally.units)}`],
    ["Checked", percent(page.checked)],
  ];
  const longUnit = (/** @type {typeof long_units[0]} */ { unit, worker, memory, millionths }) =>
    quiet(
      worker
        ? `${percent(millionths / MILLION)} of ${unit}, on ${worker}`
        : `Waiting for a worker with ${Math.ceil(memory / 2 ** 20)} MiB: ${unit}`,
    );
  const workers = table(
    ["Worker", "Computed#", "Checked#"],
    (tally?.contributions ?? []).map((it) => [
      {},
      html("span", { class: "name" }, it.worker),
      count(it.computed),
      count(it.checked),
    ]),
  );
  return [
    html(
      "section",
      { class: "heading", "data-job": page.id, "data-state": page.state },
      html("p", {}, html("a", { href: "#/" }, "All jobs"), ` / job ${page.id} `, stateBadge(page)),
      html("h1", {}, page.question),
      progress(page),
    ),
    figures(facts.filter(([, value]) => value)),
    page.troubles.length > 0 &&
      card("Disputes and failures", html("ul", { class: "troubles" }, page.troubles.map((it) => html("li", {}, it)))),
    findings(page),
    long_units.length > 0 && card("Long units", long_units.map(longUnit)),
    Boolean(tally?.contributions.length) && card("Units by worker", workers),
  ];
}
