// One memory: its text, whether the agent is given it, where it comes from, and its history.
import { call } from "../common/api.js";
import { el, meta } from "../common/elements.js";
import { clock, day } from "../common/format.js";
import { editor } from "./editor.js";
import { action, approve, ask, quoted, source } from "./shared.js";

const ORIGINS = {
  user: "You saved it by hand.",
  capture: "It was taken from a message, word for word.",
  llm: "A model found it in your messages.",
  agent: "An agent saved it, or it was typed on a page that an agent had started.",
  import: "It was imported.",
};

export async function memoryDetail({ item, added }) {
  const memory = await ask("get", item);
  const isNewRule = added === item && memory.standing === "rule" && memory.state === "current";
  const similar = isNewRule ? (await call("memory.close_rules", { id: item })).results : [];
  const where = memory.scope === "global" ? "all your projects" : memory.project;
  return [
    el("h2.one-line", {}, `A ${memory.standing} for ${where}`),
    meta(memory.id),
    editor(memory),
    memory.state === "superseded" ? replaced(memory) : el("p.standing", {}, standing(memory)),
    similar.map((other) => similarRule(memory, other)),
    el("h3", {}, "Source"),
    el("p", {}, ORIGINS[memory.origin]),
    memory.source && source(memory),
    el("h3", {}, "History"),
    el("ol.timeline", {}, memory.history.map(step)),
  ];
}

function standing({ state, standing, pinned, expires_at, review_status }) {
  if (state !== "current") return `It is ${state}, so the agent is not given it. Approve it to bring it back.`;
  const how =
    standing === "note"
      ? "The agent is given it for reference, when it bears on the work. Approve it to make it a rule."
      : `The agent is given it as your instruction${pinned ? ", before the rules that are not pinned" : ""}.`;
  const approved = standing === "rule" && review_status === "approved" && "You have approved it.";
  return [how, approved, expires_at && `It expires on ${day(expires_at)}.`].filter(Boolean).join(" ");
}

function replaced({ id, successor }) {
  if (!successor) {
    const restore = action("Restore", `restore ${id}`, () => approve(id));
    return el("div.card", {}, el("p", {}, "It was replaced by a memory that no longer holds."), restore);
  }
  return el(
    "div.card",
    {},
    el("p", {}, "It was replaced, so the agent is given this instead:"),
    quoted(successor),
    el(
      "div.actions",
      {},
      action("Restore in its place", `restore ${id}`, () => approve(id, successor.id)),
      action("Keep both", `keep ${id}`, () => approve(id)),
    ),
  );
}

function similarRule({ id }, other) {
  const replace = action("Replace it with the new rule", `replace by ${id}`, () => approve(id, other.id));
  return el("div.card", {}, el("p", {}, "A similar rule still holds:"), quoted(other), replace);
}

const step = ({ time, summary, new_text }) =>
  el("li", {}, meta(`${day(time)}, ${clock(time)}`), el("p.text", {}, summary, new_text && `: "${new_text}"`));
