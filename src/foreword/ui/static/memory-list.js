// The memories that pass the filter and the search.
import { everywhere, place } from "./address.js";
import { call, firstRows } from "./api.js";
import { el, empty, link, meta } from "./elements.js";
import { more, row, rowsWanted } from "./list.js";
import { mark } from "./marks.js";
import { facts } from "./memory-shared.js";
import { panel } from "./panel.js";

const MAX_MATCHES = 100;

// Each is a state that the operations take.
export const FILTERS = {
  "": "Current",
  rules: "Rules",
  notes: "Notes",
  pinned: "Pinned",
  unreviewed: "Unreviewed",
  superseded: "Replaced",
  rejected: "Rejected",
  expired: "Expired",
  all: "All",
};

export function memoryList() {
  const after = (node, moved) => moved && !place().rows && node.scrollTo(0, 0);
  return panel("div.list", ["project", "q", "filter", "rows"], draw, { after });
}

function draw({ q, filter }) {
  const which = { state: filter ?? "current", everywhere: everywhere() };
  return q?.trim() ? matches(q, which) : newest(which);
}

async function newest(which) {
  const { rows, total } = await firstRows("memory.listing", which, "results", rowsWanted());
  if (total) return [rows.map((memory) => memoryRow(memory)), more(rows.length, total, "memory", "memories")];
  if (which.state !== "current") return empty("No memory is of this kind.", link({ filter: undefined }, "Show current ones"));
  const how = 'Tell your agent a rule, such as "Never push to main", or run `foreword learn` to find those in past sessions.';
  return empty(`No memories yet. ${how}`, link({ item: "new" }, "Write your first rule"));
}

async function matches(query, which) {
  const { results } = await call("memory.search", { query, limit: MAX_MATCHES, ...which });
  if (!results.length) {
    const wider = which.state !== "all" && link({ filter: "all" }, "Search replaced and rejected ones too");
    return empty("Nothing matches.", wider, link({ q: undefined }, "Clear the search"));
  }
  const foot =
    results.length < MAX_MATCHES
      ? more(results.length, results.length, "match", "matches")
      : el("div.more", {}, meta(`The best ${MAX_MATCHES} matches`));
  return [results.map((memory) => memoryRow(memory, query)), foot];
}

const memoryRow = (memory, query) => row({ item: memory.id }, mark(el("span", {}, memory.text), query), facts(memory));
