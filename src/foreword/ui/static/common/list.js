// A list beside the item that is open, with its search box and filters.
import { go, place } from "./address.js";
import { el, empty, link, meta } from "./elements.js";
import { count } from "./format.js";
import { panel } from "./panel.js";

const ROWS_A_PAGE = 50;
const MAX_MATCHES = 500;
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

// Draws `found` while there is a search, and else `all`. `keys` are those of its own filters.
export function listPanel(keys, all, found) {
  const draw = (now) => (now.q?.trim() ? found(now) : all(now));
  const after = (list, moved) => {
    if (moved && !place().rows && !list.querySelector("[aria-current]")) list.scrollTop = 0;
  };
  return panel("div.list", ["project", "q", "rows", ...keys], draw, { after });
}

// `changes` opens the row's item.
export const row = (changes, title, ...details) =>
  Object.assign(link(changes, el("span.title", {}, title), details), { className: "row" });

// The foot of a list: how much of it is shown, and a button for more.
export function more(shown, total, one, many) {
  const all = count(total, one, many);
  return shown < total ? foot(`${shown.toLocaleString()} of ${all}`, shown) : foot(all);
}

// The rows of a search, which knows no total. `wider` is a link to offer if it finds nothing.
export async function matches(search, drawRow, wider) {
  const limit = Math.min(rowsWanted(), MAX_MATCHES);
  const { results } = await search(limit);
  if (!results.length) return empty("Nothing matches.", wider, link({ q: undefined }, "Clear the search"));
  const text = count(results.length, "match", "matches");
  const last = results.length < limit ? foot(text) : foot(`The best ${text}`, limit < MAX_MATCHES && limit);
  return [results.map(drawRow), last];
}

function foot(text, moreAfter) {
  const onclick = ({ target }) => {
    target.parentNode.previousSibling?.focus({ preventScroll: true }); // the new rows come next
    go({ rows: moreAfter + ROWS_A_PAGE }, { replace: true });
  };
  return el("div.more", {}, meta(text), moreAfter && el("button", { name: "more", onclick }, "Show more"));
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

// Keeps a field's value in step with `key` in the address.
export function bound(key, field) {
  let shown = (field.value = place()[key] ?? "");
  field.classList.add("bound");
  field.onaddress = () => {
    const value = place()[key] ?? "";
    if (value !== shown && value !== field.value) field.value = value;
    shown = value;
  };
  return field;
}
