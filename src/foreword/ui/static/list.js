// A list beside the item that is open, with its search box and filters.
import { go, place } from "./address.js";
import { el, link, meta } from "./elements.js";
import { count } from "./format.js";

const ROWS_A_PAGE = 50;
const TYPING_PAUSE_MS = 150;
// What a change of project, search or filter resets.
export const FROM_THE_TOP = { rows: undefined };

export const rowsWanted = () => Math.max(Math.floor(Number(place().rows)) || 0, ROWS_A_PAGE);

// On a phone only one side shows: the item if the address names one, else the list.
export function split(tools, list, detail) {
  const side = el("div.side", {}, el("div.tools", {}, tools), list);
  detail.tabIndex = -1;
  detail.addEventListener("keydown", ({ key, target }) => {
    if (key === "ArrowLeft" && target === detail) list.querySelector("[aria-current]")?.focus();
  });
  side.onkeydown = (event) => {
    if (event.key === "ArrowRight" && event.target.matches(".row")) detail.focus();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.target.matches("select, textarea")) return;
    const stops = [...side.querySelectorAll("[type=search], .row, .more button")];
    stops[stops.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  };
  const back = el("p.back", {}, link({ item: undefined }, "← Back to the list"));
  return el("div.split", {}, side, back, detail);
}

// `changes` opens the row's item, and the row is highlighted while the address agrees with it.
export function row(changes, title, ...details) {
  const node = link(changes, el("span.title", {}, title), details);
  node.className = "row";
  node.changes = changes;
  return node;
}

export function highlightOpenRow() {
  const now = place();
  const agrees = ([key, value]) => !value || `${value}` === now[key];
  for (const node of document.querySelectorAll("a.row")) {
    node.ariaCurrent = Object.entries(node.changes).every(agrees) || null;
  }
}

// The foot of a list: how much of it is shown, and a button for more. Its panel watches "rows".
export function more(shown, total, one, many) {
  const all = count(total, one, many);
  if (shown >= total) return el("div.more", {}, meta(all));
  const onclick = ({ target }) => {
    target.parentNode.previousSibling?.focus({ preventScroll: true }); // the new rows come next
    go({ rows: shown + ROWS_A_PAGE }, { replace: true });
  };
  const button = el("button", { name: "more", onclick }, "Show more");
  return el("div.more", {}, meta(`${shown.toLocaleString()} of ${all}`), button);
}

// Keeps `q` in the address. A whole search is one step for Back, and Escape clears it.
export function searchBox(label) {
  const box = bound("q", el("input", { type: "search", placeholder: label, ariaLabel: label }));
  let timer;
  const search = () => {
    clearTimeout(timer);
    const replace = Boolean(place().q && box.value);
    if (box.isConnected) go({ q: box.value, ...FROM_THE_TOP }, { replace });
  };
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  };
  box.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    box.value = "";
    search();
  };
  return box;
}

// A menu that keeps `key` in the address. `options` maps values to labels; "" is the default.
export function choice(key, label, options) {
  const nodes = Object.entries(options).map(([value, text]) => el("option", { value }, text));
  const menu = bound(key, el("select", { ariaLabel: label }, nodes));
  menu.onchange = () => go({ [key]: menu.value, ...FROM_THE_TOP });
  return menu;
}

function bound(key, field) {
  let shown = (field.value = place()[key] ?? "");
  field.classList.add("bound");
  field.onaddress = () => {
    const value = place()[key] ?? "";
    if (value !== shown && value !== field.value) field.value = value;
    shown = value;
  };
  return field;
}
