// How far a book has grown, and the best lines of its root.

import { besideBoard } from "../position.js";
import { card, quiet, table } from "../dom.js";
import { count } from "../format.js";
import { linesTable } from "../lines.js";

/** @typedef {{ grow?: { positions: number, added: number, lines: import("../lines.js").Line[] } }} Outcome */

/** @param {JobPage<{ grow?: { version: string } }, Outcome>} page */
export function findings(page) {
  const { question, outcome, so_far } = page.job;
  const { positions = 0, added = 0, lines = [] } = (outcome ?? so_far)?.grow ?? {};
  const best = lines.length > 0 ? linesTable(lines, page.fen, question.grow?.version) : quiet("The root is not in the book yet.");
  const size = table(["Added by this job#", "Under the root#"], [[{}, count(added), count(positions)]]);
  return besideBoard(page, [card("Best lines", best), card("Positions", size)]);
}
