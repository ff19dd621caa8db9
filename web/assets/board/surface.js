// The drawing, and the ways to point at a move on it. The drawing has an unseen target for each move, and
// the server has said of each whether it is legal.

import { byId, html, picture, show } from "../dom.js";
import { countOf, sentence } from "../format.js";
import { message, on, remark, state } from "./state.js";

/** In the drawing's units: from the middle of a cell to its edge, a little less; and from a wall's centre to the middle of either half. */
const CELL_REACH = 16;
const FINGER_REACH = 22;
const HALF_WALL = 25;
const SLIDE_MS = 110;
const READING_MS = 4000;

const surface = byId("surface");
/** As it is drawn now. */
let ground = "";
/** @type {Map<string | undefined, SVGElement>} */
let byMove = new Map();
/** A move that was chosen before its position had come. It waits for that, so that a slow server loses none. */
let early = "";
/** What the pointer or the cursor is on. @type {SVGElement | undefined} */
let aimed;
/** That of the keyboard. */
let cursor = "";
/** A wall that a finger has shown, and that a second touch places. */
let touched = "";
/** The button went down on the board. */
let isPressed = false;
let saidAt = 0;
/** @type {(move: string) => unknown} */
let take = () => {};

const targets = () => [...byMove.values()];
const targetOf = (/** @type {string} */ move) => byMove.get(move);
const choiceAt = (/** @type {SVGElement} */ target) => state.view?.choices[target.dataset.move ?? ""];
const refusalAt = (/** @type {SVGElement} */ target) => choiceAt(target)?.refusal;
const number = (/** @type {Element} */ element, /** @type {string} */ name) => Number(element.getAttribute(name));
/** `h` or `v` for a wall, and otherwise nothing. */
const sortOf = (/** @type {SVGElement} */ target) => target.dataset.move?.slice(2) ?? "";
const isEditing = () => state.mode.kind === "edit";

/** @param {Element} shape */
function centreOf(shape) {
  if (shape.nodeName === "circle") return { x: number(shape, "cx"), y: number(shape, "cy") };
  return { x: number(shape, "x") + number(shape, "width") / 2, y: number(shape, "y") + number(shape, "height") / 2 };
}

/** @param {SVGElement[]} among @param {(target: SVGElement) => number} distance */
function nearest(among, distance) {
  return among.map((target) => ({ target, far: distance(target) })).filter(({ far }) => far < Infinity).sort((a, b) => a.far - b.far)[0]?.target;
}

/** A finger is too wide for a groove, so away from the cells that a pawn can go to it always means a wall. @param {PointerEvent} event */
function targetAt(event) {
  const drawing = surface.querySelector("svg");
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing?.getScreenCTM()?.inverse());
  const offset = (/** @type {SVGElement} */ target) => [Math.abs(centreOf(target).x - point.x), Math.abs(centreOf(target).y - point.y)];
  const cell = nearest(targets().filter((target) => !sortOf(target)), (target) => Math.max(...offset(target)));
  if (!cell || Math.max(...offset(cell)) > HALF_WALL + 5) return undefined;
  const isFinger = event.pointerType === "touch" && !isEditing();
  const reach = isFinger ? (refusalAt(cell) ? 0 : FINGER_REACH) : CELL_REACH;
  if (Math.max(...offset(cell)) < reach) return cell;
  return nearest(targets().filter(sortOf), (wall) => {
    const [along, across] = sortOf(wall) === "h" ? offset(wall) : offset(wall).reverse();
    return Math.hypot(across, Math.max(0, along - HALF_WALL)) + along / 100;
  });
}

/** Such as `e3h: Player 2 needs 2 steps more`. @param {SVGElement} target */
function consequence(target) {
  const { name, distances = [] } = choiceAt(target) ?? {};
  const detours = distances.flatMap((steps, at) => {
    const more = steps - (state.view?.distances[at] ?? 0);
    return more > 0 ? `Player ${at + 1} needs ${countOf(more, "step")} more` : [];
  });
  return `${name}: ${detours.join(", and ") || "neither route gets longer"}.`;
}

/** Shows what playing there would do. @param {SVGElement | undefined} target @param {boolean} [tellsAll] of a cell too */
function aim(target, tellsAll = false) {
  if (target === aimed) return;
  aimed?.classList.remove("aimed");
  aimed = target;
  target?.classList.add("aimed");
  target?.classList.toggle("refused", Boolean(refusalAt(target)));
  if (!target || !(sortOf(target) || tellsAll)) return remark("");
  // An error has to be read, and the mouse may only be passing.
  if (!tellsAll && message.isError && !message.isFleeting && performance.now() < saidAt + READING_MS) return;
  const { name = "", refusal } = choiceAt(target) ?? {};
  if (isEditing() || (!sortOf(target) && !refusal)) return remark(name);
  remark(refusal ? sentence(refusal) : consequence(target), Boolean(refusal));
}

/** @param {SVGElement | undefined} target */
function choose(target) {
  touched = "";
  if (!target?.dataset.move) return;
  early = state.isCurrent || isEditing() ? "" : target.dataset.move;
  if (early) return;
  const refusal = refusalAt(target);
  if (refusal && !isEditing()) return remark(sentence(refusal), true);
  take(target.dataset.move);
  // It shows at once, however far away the server is.
  if (!state.isCurrent && !isEditing()) target.classList.add("chosen");
}

surface.addEventListener("pointermove", (event) => event.pointerType !== "touch" && aim(targetAt(event)));
surface.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && aim(undefined));
// The arrow keys step through the game, unless the board was reached by the keyboard.
surface.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
});
document.addEventListener("pointerdown", ({ target }) => {
  isPressed = target instanceof Node && surface.contains(target);
});
surface.addEventListener("pointerup", (event) => {
  if (event.button !== 0 || !isPressed) return;
  const target = targetAt(event);
  if (event.pointerType !== "touch" || !target || !sortOf(target) || target.dataset.move === touched) return choose(target);
  aim(undefined);
  aim(target, true);
  touched = target.dataset.move ?? "";
  if (!refusalAt(target)) remark(`${consequence(target)} Touch it again to place it.`);
});

/** @param {SVGElement | undefined} target */
function moveCursor(target) {
  if (!target) return;
  cursor = target.dataset.move ?? "";
  aim(target, true);
}

function cursorToPawn() {
  moveCursor(targetOf(state.view?.fen.split("/")[2].trim().split(" ")[state.view.turn - 1] ?? ""));
}

/** @type {Record<string, [right: number, down: number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

surface.addEventListener("focus", cursorToPawn);
surface.addEventListener("blur", () => aim(undefined));
surface.addEventListener("keydown", (event) => {
  const here = targetOf(cursor);
  if (!here || event.ctrlKey || event.metaKey || event.altKey) return;
  const offset = (/** @type {SVGElement} */ to) => [centreOf(to).x - centreOf(here).x, centreOf(to).y - centreOf(here).y];
  const ofSort = (/** @type {string} */ sort) => targets().filter((target) => sortOf(target) === sort);
  const key = event.key.toLowerCase();
  if (event.key in ARROWS) {
    const [right, down] = ARROWS[event.key];
    const isAhead = (/** @type {number[]} */ [x, y]) => x * right + y * down > 0;
    moveCursor(nearest(ofSort(sortOf(here)), (to) => (isAhead(offset(to)) ? Math.hypot(...offset(to)) : Infinity)));
  } else if (key === "h" || key === "v") moveCursor(nearest(ofSort(key), (to) => Math.hypot(...offset(to))));
  else if (key === "p") cursorToPawn();
  else if (key === "enter" || key === " ") choose(here);
  else return;
  event.preventDefault();
  event.stopPropagation();
});

/** @param {(move: string) => unknown} handler gets each move that is chosen; unless a position is being set up, a legal one */
export function onMove(handler) {
  take = handler;
}

/** Outlines a move, in the place of any before. @param {string | undefined} move */
export function outline(move) {
  surface.querySelector(".outlined")?.classList.remove("outlined");
  targetOf(move ?? "")?.classList.add("outlined");
}

/** The lines of an analysis, as the server has drawn them. @param {string | null} drawing */
export function showPlans(drawing) {
  fill(".plans", drawing);
}

/** @param {string} group @param {string | null} drawing */
function fill(group, drawing) {
  surface.querySelector(group)?.replaceChildren(...(drawing ? picture(drawing).children : []));
}

/** It is most of the drawing, so it is read again only if it differs. @param {import("./state.js").View} view */
function drawGround(view) {
  if (view.ground === ground) return;
  ground = view.ground;
  surface.replaceChildren(picture(ground));
  surface.style.setProperty("--cells", String(Math.max(...view.board.split("x").map(Number))));
  const shapes = /** @type {SVGElement[]} */ ([...surface.querySelectorAll(".targets > *")]);
  byMove = new Map(shapes.map((shape) => [shape.dataset.move, shape]));
}

/** @param {number} player */
function seat(player) {
  const { hands, distances, turn, winner } = /** @type {import("./state.js").View} */ (state.view);
  const { mode, game } = state;
  const named = (/** @type {string[]} */ names) => Object.entries(game.tags).find(([tag]) => names.includes(tag.toLowerCase()))?.[1];
  const who = mode.kind === "edit" ? null : named([`player${player}`, player === 1 ? "white" : "black"]);
  const hand = hands[player - 1];
  return [
    html("span", { class: `who ${["one", "two"][player - 1]}` }, html("b", {}, `Player ${player}`), who && html("span", {}, who)),
    (winner ? winner === player : turn === player) && html("span", { class: "turn", "data-key": "turn" }, winner ? "has won" : "to move"),
    html("span", { class: "quiet far-from-home", "data-key": "steps" }, `${countOf(distances[player - 1], "step")} to go`),
    html("span", { class: "hand", role: "img", "data-key": "hand", "aria-label": `${countOf(hand, "wall")} in hand` }, Array.from({ length: Math.min(hand, 10) }, () => html("i", {})), html("b", {}, hand)),
  ];
}

on("message", () => {
  saidAt = performance.now();
});
on("leaving", () => {
  early = "";
});
// The rest of the page has to hear of the position first.
on("position", () => queueMicrotask(() => early && choose(targetOf(early))));
on("position", () => {
  const view = /** @type {import("./state.js").View} */ (state.view);
  const pawns = () => [...surface.querySelectorAll(".pawn circle")];
  const before = pawns().map(centreOf);
  aimed = undefined;
  touched = "";
  drawGround(view);
  fill(".pieces", view.pieces);
  for (const marked of surface.querySelectorAll(".targets > [class]")) marked.removeAttribute("class");
  for (const target of targets()) if (!sortOf(target) && !refusalAt(target)) target.classList.add("open");
  surface.querySelector("svg")?.setAttribute("aria-label", view.fen);
  surface.dataset.fen = view.fen;
  surface.dataset.turn = String(view.turn);
  for (const [at, pawn] of pawns().entries()) {
    const [from, to] = [before[at], centreOf(pawn)];
    if (!from || matchMedia("(prefers-reduced-motion: reduce)").matches) continue;
    pawn.parentElement?.animate({ translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] }, { duration: SLIDE_MS, easing: "ease-out" });
  }
  show(byId("near"), seat(state.isFlipped ? 2 : 1));
  show(byId("far"), seat(state.isFlipped ? 1 : 2));
  if (document.activeElement === surface) cursorToPawn();
});
