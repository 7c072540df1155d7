// What Foreword gave an agent with one event, drawn under that event's message.
import { el, fold, meta } from "../common/elements.js";
import { count } from "../common/format.js";
import { item } from "../common/items.js";

// More rules than this are folded, since the same ones open every session.
const RULES_UNFOLDED = 3;
const OCCASIONS = {
  start: "as the session started",
  compacted: "after the compaction",
  tool: "with this tool's result",
  subagent: "for its task",
};

export function injection(given) {
  const { kind, subagent, is_paired, missed, bytes, milliseconds, requests, items } = given;
  const receiver = subagent || kind === "subagent" ? "the subagent" : "the agent";
  const isLoose = !is_paired && (kind === "prompt" || kind === "tool");
  const isRestore = items.some(({ tier }) => tier === "restored");
  let occasion = OCCASIONS[isRestore && kind === "start" ? "compacted" : kind];
  if (isLoose) occasion = "with a message that is not stored";
  if (missed)
    return el("p.injection.missed", {}, "Foreword missed its deadline, so the agent got nothing.");
  if (!bytes) return !isLoose && el("p.injection.silent", {}, "Foreword added nothing");

  const rules = items.filter(({ tier }) => tier === "rule");
  const folded = rules.length > RULES_UNFOLDED ? rules : [];
  const draw = (one) =>
    item(one, one.tier === "restored" && requests > 0 && `${count(requests, "request")} of yours`);
  const heading = meta(`Foreword gave ${receiver}${occasion ? `, ${occasion}` : ""}`);
  heading.title = `${count(bytes, "byte")} in ${milliseconds.toFixed(0)} ms`;
  return el(
    "div.injection.card",
    {},
    heading,
    folded.length > 0 && fold(`${folded.length} of your rules`, folded.map(draw)),
    items.filter((one) => !folded.includes(one)).map(draw),
    !items.length && el("p.aside", {}, "Context from earlier. Its text was not kept."),
  );
}
