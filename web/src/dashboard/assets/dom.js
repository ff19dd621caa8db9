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

/** @param {string} title @param {...Child} children */
export function card(title, ...children) {
  return html("section", { class: "card" }, html("h2", {}, title), ...children);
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
  const head = html("tr", {}, columns.map((column) => html("th", column, column["data-label"])));
  const body = rows.map(([attributes, ...cells]) =>
    html("tr", attributes, cells.map((cell, at) => html("td", columns[at], cell))),
  );
  const whole = html("table", { class: kind }, html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "scroll" }, whole);
}

/**
 * Makes `old` like `fresh` with few changes, so that scrolling, focus and selection stay.
 * @param {Element} old @param {Element} fresh
 */
export function update(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const [present, wanted] = [[...old.childNodes], [...fresh.childNodes]];
  wanted.forEach((node, at) => {
    const known = present[at];
    if (!known) old.append(node);
    else if (known.nodeName !== node.nodeName) known.replaceWith(node);
    else if (known instanceof Element && node instanceof Element) update(known, node);
    else if (known.nodeValue !== node.nodeValue) known.nodeValue = node.nodeValue;
  });
  for (const node of present.slice(wanted.length)) node.remove();
}
