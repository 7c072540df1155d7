import {
  call, clock, count, day, el, empty, everywhere, explained, fill, meta, more, row, searchBox,
  seconds, split, tag,
} from "./parts.js";

const SESSIONS_A_PAGE = 50;
const MESSAGES_A_PAGE = 300;
const HITS = 40;
const FOLDED_CHARS = 200;
// A hook gives a message and its injection one time; the message's is rounded on its way here.
const SAME_MOMENT_SECONDS = 1;
const SPEAKERS = { user: "You", assistant: "Agent" };

export async function sessions(wanted) {
  const list = el("div.list");
  const detail = el("div.detail", {}, empty("Choose a session to see what the agent was told."));
  const open = (session, found) =>
    fill(detail, () => timeline(session, found)).then(() => {
      detail.scrollTop = 0;
      detail.querySelector(".found")?.scrollIntoView({ block: "center" });
    });
  const search = searchBox("Search the history", refresh);

  function refresh() {
    return fill(list, () => (search.value.trim() ? hits(search.value, open) : page(0, "", open)));
  }

  await Promise.all([refresh(), wanted && open(wanted)]);
  if (!wanted) list.querySelector(".row")?.click();
  return split(search, list, detail);
}

async function page(offset, lastDay, open) {
  const parameters = { limit: SESSIONS_A_PAGE, offset, all_projects: everywhere() };
  const { sessions, total } = await call("history.sessions", parameters);
  if (!total) return [empty("No sessions yet. `foreword import` brings in your past ones.")];
  const nodes = [];
  for (const { session, title, last, host, project, prompts } of sessions) {
    if (day(last) !== lastDay) nodes.push(el("h3", {}, (lastDay = day(last))));
    const facts = meta(clock(last), host, everywhere() && project, count(prompts, "prompt"));
    nodes.push(row(title || "(no prompt)", facts, () => open(session)));
  }
  const next = offset + SESSIONS_A_PAGE;
  return [...nodes, next < total && more(() => page(next, lastDay, open))];
}

async function hits(query, open) {
  const parameters = { query, top_k: HITS, all_projects: everywhere() };
  const { results } = await call("history.search", parameters);
  if (!results.length) return empty("Nothing matches.");
  return results.map((hit) =>
    row(hit.text, meta(day(hit.time), hit.host, hit.role), () => open(hit.session, hit.message)),
  );
}

async function timeline(session, found) {
  const load = (offset) =>
    call("history.show", { session, offset, limit: MESSAGES_A_PAGE, all_projects: true });
  const { session: about, messages, total } = await load(0);
  while (found && messages.length < total && !messages.some(({ id }) => id === found)) {
    const next = (await load(messages.length)).messages;
    if (!next.length) break;
    messages.push(...next);
  }
  const injections = await call("stats.of_session", { session: about.session, host: about.host });

  function steps(batch, shown) {
    const isLast = shown >= total;
    const nodes = batch.map((message, index) => {
      const next = batch[index + 1];
      const until = isLast && !next ? Infinity : seconds(message.time) + SAME_MOMENT_SECONDS;
      return step(message, take(injections, until, message.role === "user"), found);
    });
    const further = async () => steps((await load(shown)).messages, shown + MESSAGES_A_PAGE);
    return isLast ? nodes : [...nodes, more(further)];
  }

  return [
    el("h2", {}, `${about.project}, ${day(about.started)}`),
    meta(about.host, count(about.prompts, "prompt"), count(total, "message"), about.session),
    el("ol.timeline", {}, steps(messages, messages.length)),
  ];
}

// Removes and returns the injections that are due by `until`. Each prompt takes one prompt's.
function take(injections, until, isPrompt) {
  const due = [];
  while (injections[0]?.time <= until) {
    if (injections[0].kind === "prompt" && until !== Infinity) {
      if (!isPrompt || due.some(({ kind }) => kind === "prompt")) break;
    }
    due.push(injections.shift());
  }
  return due;
}

function step({ id, role, text, time, failed }, injections, found) {
  const isFound = id === found;
  const body = SPEAKERS[role]
    ? [meta(SPEAKERS[role], clock(time)), el("p.text", {}, text)]
    : el(
        "details.folded",
        { open: isFound },
        el("summary", {}, `${failed ? "failed " : ""}${role}: ${text.slice(0, FOLDED_CHARS)}`),
        el("pre.card", {}, text),
      );
  return el(`li.${role}${isFound ? ".found" : ""}`, {}, body, injections.map(injection));
}

function injection({ kind, bytes, milliseconds, items }) {
  if (!bytes) return meta("Foreword added nothing");
  const use = ({ used }) => used !== null && tag(used ? "used" : "not used", used);
  const what = kind === "prompt" ? "added" : "restored";
  return el(
    "div.card",
    {},
    meta(`Foreword ${what} ${count(bytes, "byte")} in ${milliseconds.toFixed(0)} ms`),
    items.map((item) => explained(item, use(item))),
  );
}
