// The sum, so far or in all.

import { card, html } from "../dom.js";
import { count } from "../format.js";

/** @param {JobPage<{}, {toy?: {sum: number}}>} page */
export function findings({ job }) {
  const toy = (job.outcome ?? job.so_far)?.toy;
  return toy && card("Sum of the squares", html("p", {}, count(toy.sum)));
}
