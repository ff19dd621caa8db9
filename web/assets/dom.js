// Building and updating the page. Text only ever becomes text nodes, so it is never read as markup.

/** @typedef {Record<string, string | number | null | undefined>} Attributes */
/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */

/** @param {Element} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat(2)) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** An element that the page is sure to have. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A drawing from the server, which puts no user's text in one. @param {string} drawing */
export function picture(drawing) {
  return new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
}

/** @param {string} label @param {string} action @param {Attributes} [attributes] */
export function button(label, action, attributes) {
  return html("button", { type: "button", "data-key": action, "data-action": action, ...attributes }, label);
}

/** @type {Map<string, (data: DOMStringMap) => unknown>} */
const actions = new Map();

/**
 * Says what a click on an element with that `data-action` does. Elements come and go, and these stay.
 * @param {Record<string, (data: DOMStringMap) => unknown>} handlers
 */
export function onActions(handlers) {
  for (const [name, handler] of Object.entries(handlers)) actions.set(name, handler);
}

document.addEventListener("click", ({ target }) => {
  const source = target instanceof Element && target.closest("[data-action]");
  if (source instanceof HTMLElement) actions.get(source.dataset.action ?? "")?.(source.dataset);
});

/** @param {string} title @param {...Child} children */
export function card(title, ...children) {
  return html("section", { class: "card", "data-key": title }, html("h2", {}, title), ...children);
}

/** @param {...Leaf} text */
export function quiet(...text) {
  return html("p", { class: "quiet" }, text);
}

/** @param {string} text @param {string} kind */
export function badge(text, kind) {
  return html("span", { class: `badge ${kind}` }, text);
}

/** @param {[label: string, value: Child][]} facts */
export function figures(facts) {
  const figure = (/** @type {[string, Child]} */ [label, value]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html("dl", { class: "figures" }, facts.map(figure));
}

/**
 * A heading that ends in # has a column of numbers. On a phone each cell shows its heading.
 * @param {string[]} headings @param {[Attributes, ...Child[]][]} rows @param {string} [kind]
 */
export function table(headings, rows, kind) {
  const columns = headings.map((heading) => ({
    class: heading.endsWith("#") ? "number" : null,
    "data-label": heading.replace("#", ""),
  }));
  const head = html("tr", {}, columns.map((column) => html(column["data-label"] ? "th" : "td", column, column["data-label"])));
  const body = rows.map(([attributes, ...cells]) =>
    html("tr", attributes, cells.map((cell, at) => html("td", columns[at], cell))),
  );
  const whole = html("table", { class: kind }, html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "scroll", tabindex: kind === "stacks" ? null : 0 }, whole);
}

/** @param {Node} node */
function keyOf(node) {
  return `${node.nodeName} ${node instanceof Element ? (node.getAttribute("data-key") ?? "") : ""}`;
}

/**
 * Makes `old` like `fresh` with few changes, so that scrolling, focus and selection stay. An element with
 * a `data-key` stays itself when others come or go before it.
 * @param {Element} old @param {Element} fresh
 */
export function update(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  setChildren(old, [...fresh.childNodes]);
}

/** The same for the children alone. @param {Element} parent @param {...Child} children */
export function show(parent, ...children) {
  setChildren(parent, [...html("div", {}, ...children).childNodes]);
}

/** @param {Element} parent @param {Node[]} wanted */
function setChildren(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const alike = spare.get(keyOf(node)) ?? [];
    alike.push(node);
    spare.set(keyOf(node), alike);
  }
  const kept = wanted.map((node) => spare.get(keyOf(node))?.pop());
  for (const node of [...spare.values()].flat()) node.remove();
  const focused = document.activeElement;
  let next = parent.firstChild;
  wanted.forEach((node, at) => {
    const known = kept[at];
    if (known === next) next = known.nextSibling;
    else parent.insertBefore(known ?? node, next);
    if (known instanceof Element && node instanceof Element) update(known, node);
    else if (known && known.nodeValue !== node.nodeValue) known.nodeValue = node.nodeValue;
  });
  // An element that is moved loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
