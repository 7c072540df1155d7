// Redrawing without disturbing the reader.
import { present } from "./elements.js";

const drawnAs = new WeakMap();
const FOCUSABLE = "a, button, input, select, summary, textarea";
const identity = (node) => node.href || node.name || node.closest("details")?.id;

// Makes `nodes` the children of `parent`. A child that would be drawn the same is left alone, with
// its selection and typed text. In the others, focus is kept, and a <details> with an id stays open.
export function patch(parent, nodes) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  const opened = [...parent.querySelectorAll("details[id][open]")].map(({ id }) => id);
  const old = Map.groupBy(parent.children, (child) => drawnAs.get(child));
  const children = present(nodes).map((node) => {
    if (drawnAs.has(node)) return node;
    drawnAs.set(node, node.outerHTML);
    return old.get(drawnAs.get(node))?.shift() ?? node;
  });

  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }

  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused && focused !== document.activeElement && identity(focused)) {
    const isSame = (node) => identity(node) === identity(focused);
    [...parent.querySelectorAll(FOCUSABLE)].find(isSame)?.focus({ preventScroll: true });
  }
}
