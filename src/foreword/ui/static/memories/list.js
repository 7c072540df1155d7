// The memories that pass the filter and the search.
import { everywhere } from "../common/address.js";
import { call, firstRows } from "../common/api.js";
import { el, empty, link } from "../common/elements.js";
import { listPanel, matches, more, row, rowsWanted } from "../common/list.js";
import { mark } from "../common/marks.js";
import { facts } from "./shared.js";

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

export const memoryList = () => listPanel(["filter"], newest, found);

const which = (filter) => ({ state: filter ?? "current", everywhere: everywhere() });

async function newest({ filter }) {
  const { rows, total } = await firstRows("memory.listing", which(filter), "results", rowsWanted());
  if (total) return [rows.map((memory) => memoryRow(memory)), more(rows.length, total, "memory", "memories")];
  if (filter) return empty("No memory is of this kind.", link({ filter: undefined }, "Show current ones"));
  const how = 'Tell your agent a rule, such as "Never push to main", or run `foreword learn` to find those in past sessions.';
  return empty(`No memories yet. ${how}`, link({ item: "new" }, "Write your first rule"));
}

function found({ q: query, filter }) {
  const search = (limit) => call("memory.search", { query, limit, ...which(filter) });
  const wider = filter !== "all" && link({ filter: "all" }, "Search replaced and rejected ones too");
  return matches(search, (memory) => memoryRow(memory, query), wider);
}

const memoryRow = (memory, query) => row({ item: memory.id }, mark(el("span", {}, memory.text), query), facts(memory));
