// What the views share. Stored text reaches the page only through `el`, and so only as text nodes.

import { place } from "./address.js";

export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export async function call(operation, parameters = {}) {
  const request = { method: "POST", body: JSON.stringify(parameters) };
  const response = await fetch(`api/${operation}`, request).catch(() => {
    throw new Error("Foreword does not answer. Is `foreword ui` still running?");
  });
  if (response.status === 403) throw new Error(await response.text());
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  document.querySelector("#error").hidden = true;
  return result;
}

export const everywhere = () => place().project === "all";

const moment = (time) => new Date(typeof time === "number" ? time * 1000 : time);
const format = (options) => {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (time) => formatter.format(moment(time));
};
export const day = format({ dateStyle: "medium" });
export const clock = format({ timeStyle: "short" });
export const seconds = (time) => moment(time).getTime() / 1000;
export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const meta = (...parts) => el("span.meta", {}, parts.filter(Boolean).join(" · "));
export const tag = (text, good = false) => el(good ? "span.tag.good" : "span.tag", {}, text);
export const empty = (text) => el("p.empty", {}, text);

// Shows what `load` gives, unless a later load for the same place has begun meanwhile.
export async function fill(place, load) {
  const ticket = (place.ticket = {});
  const nodes = await load();
  if (place.ticket === ticket) place.replaceChildren(...[nodes].flat().filter(Boolean));
}

// A button that makes way for the next page.
export function more(load) {
  const button = el("button.more", {}, "Show more");
  button.onclick = async () => {
    button.disabled = true;
    const nodes = (await load().finally(() => (button.disabled = false))).filter(Boolean);
    button.replaceWith(...nodes);
    nodes.find((node) => node.matches(".row"))?.focus();
  };
  return button;
}

export function searchBox(label, onchange) {
  const box = el("input", { type: "search", placeholder: label, ariaLabel: label });
  let timer;
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(onchange, 150);
  };
  return box;
}

export function row(title, details, onopen) {
  const button = el("button.row", {}, el("span.title", {}, title), details);
  button.isOpen = () => false;
  button.onclick = () => {
    button.parentNode.querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.ariaCurrent = "true";
    return onopen();
  };
  return button;
}

export function split(tools, list, detail) {
  const side = el("div.side", {}, el("div.tools", {}, tools), list);
  side.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.target.matches("select")) return;
    const buttons = [...list.querySelectorAll("button")];
    buttons[buttons.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  };
  return el("div.split", {}, side, detail);
}

// One injected or rejected item, which opens to show each signal's part in its score.
export function explained(item, ...verdicts) {
  const parts = Object.entries(item.why).filter(([, part]) => Math.abs(part) >= 0.005);
  parts.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const bars = parts.flatMap(([signal, part]) => {
    const bar = el(part < 0 ? "i.against" : "i");
    bar.style.width = `${(100 * Math.abs(part)) / Math.abs(parts[0][1])}%`;
    return [el("span", {}, signal.replaceAll("_", " ")), bar, el("span", {}, part.toFixed(2))];
  });
  const tags = [tag(item.tier), tag(`score ${item.score.toFixed(2)}`), ...verdicts];
  const summary = el("summary", {}, el("code", {}, item.label), tags);
  return el("details.item", {}, summary, el("div.why", {}, bars));
}
