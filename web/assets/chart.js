// A line over time or depth. The plot stretches, and its labels stand outside so that they do not.

import { html, quiet, svg } from "./dom.js";

/** A round number, with a round half, that is not below `value`. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10) * power;
}

/**
 * @param {[x: number, y: number, hint?: string][]} points by rising x
 * @param {{x: (x: number) => string, y: (y: number) => string, empty: string}} labels
 */
export function chart(points, labels) {
  if (points.length < 2) return quiet(labels.empty);
  const values = points.map((point) => point[1]);
  const top = roundUp(Math.max(...values.map(Math.abs), 1));
  const bottom = Math.min(...values) < 0 ? -top : 0;
  const [first, last] = [points[0][0], points[points.length - 1][0]];
  const across = (/** @type {number} */ x) => ((100 * (x - first)) / (last - first || 1)).toFixed(2);
  const down = (/** @type {number} */ y) => ((100 * (top - y)) / (top - bottom)).toFixed(2);
  const line = points.map(([x, y]) => `${across(x)},${down(y)}`).join(" ");
  const dot = (/** @type {typeof points[0]} */ [x, y, hint]) =>
    svg("path", { class: "dot", d: `M${across(x)},${down(y)}h0` }, svg("title", {}, hint));
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "a chart" },
    svg("path", { class: "grid", d: "M0,0h100M0,50h100M0,100h100" }),
    svg("polygon", { class: "area", points: `0,${down(0)} ${line} 100,${down(0)}` }),
    svg("polyline", { class: "line", points: line }),
    points.filter((point) => point[2]).map(dot),
  );
  const axis = (/** @type {string} */ name, /** @type {string[]} */ texts) =>
    html("div", { class: name }, texts.map((text) => html("span", {}, text)));
  const heights = axis("y", [top, (top + bottom) / 2, bottom].map(labels.y));
  return html("div", { class: "chart" }, heights, plot, axis("x", [first, last].map(labels.x)));
}
