// What the pages of the memories view share.
import { everywhere, inSession } from "../common/address.js";
import { call } from "../common/api.js";
import { el, link, meta } from "../common/elements.js";
import { day } from "../common/format.js";
import { mark } from "../common/marks.js";

const REPEAT_MS = 1000;
const REPEAT_PIXELS = 5;
const STATES = { superseded: "replaced", rejected: "rejected", expired: "expired", stale: "stale" };
let last; // the click that last ran an action

// An id names one memory, whichever project is chosen.
export const ask = (name, id, parameters) => call(`memory.${name}`, { id, everywhere: true, ...parameters });
export const approve = (id, replaces) => ask("review", id, { status: "approved", replaces });
export const reject = (id) => ask("review", id, { status: "rejected" });

const redraw = () => Promise.all([...document.querySelectorAll(".split .panel")].map((one) => one.reload()));

// By the second click of a double-click, however slow, another button may be under the pointer.
function isRepeat({ detail, x, y }) {
  const isNear = last && Math.hypot(x - last.x, y - last.y) < REPEAT_PIXELS;
  return detail > 1 || (detail === 1 && isNear && Date.now() - last.time < REPEAT_MS);
}

// A button that changes something. An unavailable one keeps its place and the focus.
export function action(label, name, run, { spec = "button", available = true } = {}) {
  const onclick = async (event) => {
    if (isRepeat(event) || !available) return;
    last = { x: event.x, y: event.y, time: Date.now() };
    document.querySelector("#error").hidden = true;
    try {
      await run();
    } catch (error) {
      last = null;
      throw error;
    }
    await redraw();
    if (document.activeElement === document.body) document.querySelector(".detail")?.focus();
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
