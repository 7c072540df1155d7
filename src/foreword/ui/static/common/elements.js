// Small elements that the views share. Strings given to them only ever become text nodes.
import { address, go, place } from "./address.js";

export const present = (children) =>
  [children].flat(Infinity).filter((child) => child || child === 0);

// el("p.note", { title: "…" }, "text", condition && node, [more, nodes])
export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  if (classes.length) node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

// A quiet line of facts, which wraps between them.
export function meta(...facts) {
  const spans = facts.filter(Boolean).map((fact) => el("span", {}, fact));
  return el("span.meta", {}, spans.map((span, index) => [index > 0 && " · ", span]));
}

export const tag = (text, good = false) => el(good ? "span.tag.good" : "span.tag", {}, text);

export const fold = (title, ...content) => el("details.fold", {}, el("summary", {}, title), content);

// One of our own messages, with its `commands` set as code.
export const sentence = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? el("code", {}, piece) : piece));

// What stands in for missing content: why, and any links or buttons that lead on.
export const empty = (text, ...waysOn) =>
  el("div.empty", {}, el("p", {}, sentence(text)), el("div.actions", {}, waysOn));

// A link within the page. `changes` is what `go` takes.
export function link(changes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return el("a", { href: address({ rows: undefined, ...changes }), onclick, changes }, children);
}

// Highlights each row or shortcut that leads to where the page is.
export function highlightCurrent() {
  const now = place();
  const agrees = ([key, value]) => !value || `${value}` === now[key];
  for (const node of document.querySelectorAll("a.row, .shortcuts a")) {
    node.ariaCurrent = Object.entries(node.changes).every(agrees) || null;
  }
}
