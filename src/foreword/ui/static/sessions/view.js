// The sessions view: the list of sessions or of search hits, beside the open session.
import { ALL_PROJECTS, everywhere, go, inSession, place } from "../common/address.js";
import { call, firstRows } from "../common/api.js";
import { el, empty, link, meta } from "../common/elements.js";
import { clock, count, day } from "../common/format.js";
import { listPanel, matches, more, row, rowsWanted, searchBox, split } from "../common/list.js";
import { mark } from "../common/marks.js";
import { panel } from "../common/panel.js";
import { projects } from "../common/projects.js";
import { conversation } from "./conversation.js";
import { speaker } from "./message.js";

const OTHER_PROJECTS = 6;

export function sessions() {
  const detail = conversation();
  const opener = panel("div", ["project", "q", "item"], () => openLatest(detail));
  opener.hidden = true;
  return split([searchBox("Search the history"), opener], listPanel([], listing, hits), detail);
}

// Where there is room beside the list, the latest session opens by itself.
async function openLatest(detail) {
  if (place().item || place().q) return;
  const asked = location.hash;
  const { sessions } = await call("history.sessions", { all_projects: everywhere(), limit: 1 });
  if (sessions.length && asked === location.hash && detail.checkVisibility()) {
    go(opening(sessions[0]), { replace: true });
  }
}

// Like `inSession`, but the list and its search stay.
const opening = (session, words) => ({ ...inSession(session, words), view: undefined, page: undefined });

async function listing() {
  const parameters = { all_projects: everywhere() };
  const { rows, total } = await firstRows("history.sessions", parameters, "sessions", rowsWanted());
  if (!total) return noSessions();
  const byDay = Map.groupBy(rows, ({ last }) => day(last));
  return [
    [...byDay].map(([name, group]) => [el("h3", {}, name), group.map(sessionRow)]),
    more(rows.length, total, "session"),
  ];
}

function sessionRow(session) {
  const { title, started, last, host, project, prompts, forked_from } = session;
  const facts = meta(
    everywhere() && project,
    clock(last),
    host,
    count(prompts, "prompt"),
    forked_from && "fork",
    day(started) !== day(last) && `since ${day(started)}`,
  );
  return row(opening(session), title || "(no prompt)", facts);
}

async function noSessions() {
  const others = (await projects()).filter(({ sessions }) => sessions);
  if (!others.length) {
    return empty(
      "No sessions yet. Run `foreword install`, and each session with your agent appears here. " +
        "`foreword import` brings in your past ones.",
    );
  }
  const way = ({ name, value, sessions }) =>
    link({ view: "sessions", project: value }, `${name} (${count(sessions, "session")})`);
  return empty("This project has no sessions yet. These do:", others.slice(0, OTHER_PROJECTS).map(way));
}

function hits({ q: query }) {
  const search = (top_k) => call("history.search", { query, top_k, all_projects: everywhere() });
  return matches(search, hitRow, !everywhere() && link({ project: ALL_PROJECTS }, "Search all projects"));
}

function hitRow(hit) {
  const facts = meta(everywhere() && hit.project, speaker(hit), day(hit.time), hit.host);
  const excerpt = mark(el("span.excerpt", {}, hit.excerpt.replace(/\*\*|`/g, "")), hit.words);
  const words = hit.words.join(" ") || hit.excerpt; // one found by meaning matched no word
  return row(opening(hit, words), excerpt, facts);
}
