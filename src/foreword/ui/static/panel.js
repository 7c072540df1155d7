// A panel is an element that draws itself from the address, and keeps up with the store.
import { place } from "./address.js";
import { el, empty, link, present } from "./elements.js";
import { highlightOpenRow } from "./list.js";

// panel("div.list", ["project", "q"], async (place) => nodes)
//
// It is drawn now, whenever one of `keys` changes in the address, and when the store changes
// (unless `live` is false). `reload()` draws it on demand. Only the latest answer is shown, and
// an error is shown in its place. `after(panel, moved)` runs once it is drawn.
export function panel(spec, keys, draw, { live = true, after } = {}) {
  const node = el(`${spec}.panel`);
  let latest, drawnFor, isBusy;
  const wanted = () => JSON.stringify(keys.map((key) => place()[key]));

  node.reload = async () => {
    const turn = (latest = { state: wanted() });
    isBusy = true;
    const nodes = await (async () => draw(place()))().catch((error) => failure(error, node));
    if (turn !== latest) return;
    isBusy = false;
    const moved = drawnFor !== turn.state;
    drawnFor = turn.state;
    patch(node, nodes);
    highlightOpenRow();
    after?.(node, moved);
  };
  node.onaddress = () => latest.state !== wanted() && node.reload();
  // False if it cannot be redrawn just now.
  node.onstore = () => {
    if (!live) return true;
    const isTyping = node.querySelector(":is(input, textarea, select):focus");
    if (isBusy || isTyping || node.matches(":active")) return false;
    node.reload();
    return true;
  };
  node.reload();
  return node;
}

function failure(error, node) {
  const text = error.message.replace(/^\p{Ll}/u, (first) => first.toUpperCase());
  const retry = el("button", { onclick: node.reload }, "Try again");
  const back = place().item && link({ item: undefined }, "Back to the list");
  return Object.assign(empty(text, retry, back), { role: "alert" });
}

const drawnAs = new WeakMap();

// Makes `nodes` the children of `parent`. A child that would be drawn the same is left alone, and
// so keeps its focus, selection, typed text and open folds.
export function patch(parent, nodes) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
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
  if (focused && focused !== document.activeElement) {
    const identity = (node) => node.getAttribute("href") ?? node.name;
    const candidates = [...parent.querySelectorAll("[href], [name]")];
    candidates.find((node) => identity(node) === identity(focused))?.focus({ preventScroll: true });
  }
}
