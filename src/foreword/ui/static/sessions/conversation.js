// One session, a page of messages at a time, with what Foreword gave under each.
import { inSession } from "../common/address.js";
import { call } from "../common/api.js";
import { el, link, meta } from "../common/elements.js";
import { count, day, days } from "../common/format.js";
import { bestMark } from "../common/marks.js";
import { panel } from "../common/panel.js";
import { injection } from "./injection.js";
import { message, speaker } from "./message.js";

const MESSAGES_A_PAGE = 300;
const CALLS_SHOWN = 3; // of a long run of tool calls

export const conversation = () =>
  panel("div.detail.conversation", ["item", "page", "message", "words"], draw, { after });

async function draw({ item, page, message }) {
  if (!item) return [];
  const shown = await call("history.show", {
    session: item,
    all_projects: true,
    limit: MESSAGES_A_PAGE,
    offset: (Math.max(parseInt(page) || 1, 1) - 1) * MESSAGES_A_PAGE,
    holding: page ? null : parseInt(message),
  });
  const { session, host } = shown.session;
  const injections = await call("stats.of_session", { session, host });
  const given = Map.groupBy(injections, (one) => one.message);
  return [heading(shown), pager(shown), messageNodes(shown, given), pager(shown)];
}

function after(detail, moved) {
  if (!moved) return;
  detail.scrollTop = 0;
  const found = detail.querySelector(".found");
  const marked = found && bestMark(found);
  (marked ?? found)?.scrollIntoView({ block: marked ? "center" : "start" });
}

function heading({ session, total }) {
  const { title, project, host, started, last, prompts, forked_from } = session;
  const parent = forked_from && link(inSession({ host, session: forked_from }), "an earlier session");
  return el(
    "div.heading",
    {},
    el("h2", {}, title || "(no prompt)"),
    meta(project, host, days(started, last), count(prompts, "prompt"), count(total, "message")),
    meta(`Session ${session.session}`),
    parent && el("p.meta", {}, "A fork of ", parent, ", whose messages come first."),
  );
}

function pager({ offset, messages, total }) {
  if (total <= MESSAGES_A_PAGE && !offset) return null;
  const page = offset / MESSAGES_A_PAGE + 1;
  const pages = Math.ceil(total / MESSAGES_A_PAGE);
  const to = (number, label) =>
    number >= 1 && number <= pages && number !== page
      ? link({ page: number }, label)
      : el("span", {}, label);
  const range = [offset + 1, offset + messages.length, total].map((n) => n.toLocaleString());
  const where = messages.length ? `${range[0]}–${range[1]} of ${range[2]}` : "Past the end";
  const back = [to(1, "First"), to(page - 1, "Earlier")];
  return el("div.pager", {}, back, meta(where), to(page + 1, "Later"), to(pages, "Last"));
}

function messageNodes({ session, messages }, given) {
  const nodes = [];
  const calls = [];
  let lastSpeaker;
  const endRun = () => nodes.push(run(calls.splice(0)));
  for (const [index, one] of messages.entries()) {
    const previous = messages[index - 1];
    const notes = [
      previous?.inherited && !one.inherited && "The fork begins here",
      day(one.time) !== day(previous?.time ?? session.started) && day(one.time),
    ].filter(Boolean);
    if (notes.length) {
      endRun();
      nodes.push(el("p.divider", {}, notes.join(" · ")));
    }
    if (one.role === "tool" && !given.has(one.id)) {
      calls.push(one);
    } else {
      endRun();
      const injections = given.get(one.id)?.map((each) => el("div.given", {}, injection(each)));
      const goesOn = one.role === "assistant" && speaker(one) === lastSpeaker && !notes.length;
      nodes.push(message({ ...one, goesOn }), injections);
      if (one.role !== "tool") lastSpeaker = speaker(one);
    }
  }
  endRun();
  return nodes;
}

function run(calls) {
  const lines = calls.map(message);
  if (calls.length <= 2 * CALLS_SHOWN) return lines;
  const [rest, hidden] = [calls.slice(CALLS_SHOWN), lines.splice(CALLS_SHOWN)];
  const failures = rest.filter(({ failed }) => failed).length;
  const label = `${rest.length} more tool calls${failures ? `, ${failures} failed` : ""}`;
  const open = hidden.some((line) => line.matches(".found"));
  const id = `calls-${rest[0].id}`;
  return [lines, el("details.calls", { id, open }, el("summary", {}, label), hidden)];
}
