// What the pages of the memories view share.
import { everywhere, inSession } from "./address.js";
import { call } from "./api.js";
import { el, link, meta } from "./elements.js";
import { day } from "./format.js";
import { mark } from "./marks.js";

const STATES = { superseded: "replaced", rejected: "rejected", expired: "expired", stale: "stale" };

// An id names one memory, whichever project is chosen.
export const ask = (name, id, parameters) => call(`memory.${name}`, { id, everywhere: true, ...parameters });
export const approve = (id, replaces) => ask("review", id, { status: "approved", replaces });
export const reject = (id) => ask("review", id, { status: "rejected" });

export const redraw = () => Promise.all([...document.querySelectorAll(".split .panel")].map((one) => one.reload()));

// The second click of a double-click is ignored: by then the button may do something else.
// An unavailable button keeps its place and the focus.
export function action(label, name, run, { spec = "button", available = true } = {}) {
  const onclick = async (event) => {
    if (event.detail > 1 || !available) return;
    await run();
    await redraw();
  };
  return el(spec, { type: "button", name, onclick, ariaDisabled: available ? null : "true" }, label);
}

export const facts = (memory) =>
  meta(
    STATES[memory.state],
    memory.pinned && "pinned",
    memory.standing === "note" && "note",
    memory.scope === "global" ? "all projects" : everywhere() && memory.project,
    memory.strength > 1 && `said ${memory.strength} times`,
    day(memory.said_at),
  );

// A memory within a page, as a link to its own.
export const quoted = (memory) =>
  el("div.quoted", {}, link({ item: memory.id }, el("span.text", {}, memory.text)), facts(memory));

// Words from a session, with a link that opens it at them.
export function said(who, { session, host, time }, message, words, marked) {
  return el(
    "div.said",
    {},
    meta(`${who} on ${day(time)}`),
    mark(el("p.text", {}, words), marked),
    link(inSession({ session, host, message }, words), "Open the session there"),
  );
}

export function source({ source, text }) {
  const who = source.role === "user" ? "You said" : "Said";
  // Short words would mark most of a sentence that only resembles the memory.
  const marked = source.quote === text ? text : text.match(/\S{4,}/g);
  return said(who, source, source.id, source.quote || source.text, marked);
}
