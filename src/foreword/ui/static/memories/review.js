// Rules that something later may contradict, and rules that a model found.
import { everywhere } from "../common/address.js";
import { call } from "../common/api.js";
import { el, empty, meta } from "../common/elements.js";
import { action, approve, ask, quoted, reject, said, source } from "./shared.js";

const LEARNED_AT_ONCE = 20;

export async function toReview(limit) {
  const where = { everywhere: everywhere() };
  const [pairs, learned] = await Promise.all([
    call("memory.pairs", where),
    call("memory.listing", { state: "learned", limit, ...where }),
  ]);
  return { pairs: pairs.results, learned };
}

export async function review() {
  const { pairs, learned } = await toReview(LEARNED_AT_ONCE);
  if (!pairs.length && !learned.total) {
    return empty("Nothing to review. Rules that `foreword learn` finds, and rules that conflict, are shown here.");
  }
  const found = await Promise.all(learned.results.map(({ id }) => ask("get", id)));
  const rest = learned.total - found.length;
  return [
    el("h2", {}, "To review"),
    el("p", {}, "The agent is given all of these until you decide."),
    pairs.length > 0 && el("h3", {}, "Do these still hold?"),
    [...Map.groupBy(pairs, ({ id }) => id).values()].map(doubted),
    found.length > 0 && el("h3", {}, "Found by a model"),
    found.map((memory) => card(memory, memory.source && source(memory), "Approve")),
    rest > 0 && el("div.more", {}, meta(`${rest.toLocaleString()} more will appear as you review these.`)),
  ];
}

const card = (memory, evidence, keep, drop = "Reject") =>
  el(
    "div.card",
    {},
    quoted(memory),
    evidence,
    el(
      "div.actions",
      {},
      action(keep, `approve ${memory.id}`, () => approve(memory.id)),
      action(drop, `reject ${memory.id}`, () => reject(memory.id)),
    ),
  );

// One card for a rule, since approving it dismisses every doubt about it.
function doubted(pairs) {
  const others = pairs.filter((pair) => pair.conflict).length;
  const keep = ["It still holds", "Keep both"][others] ?? "Keep them all";
  const evidence = pairs.map((pair) => (pair.conflict ? conflict : remark)(pair));
  return card(pairs[0], evidence, keep, others ? "Reject the first" : "Reject");
}

const conflict = ({ id, conflict: other }) =>
  el(
    "div.said",
    {},
    meta("This may contradict it:"),
    quoted(other),
    el(
      "div.actions",
      {},
      action("Use this instead", `use ${other.id}`, () => approve(other.id, id)),
      action("Reject this one", `drop ${other.id}`, () => reject(other.id)),
    ),
  );

const remark = ({ remark }) => said("You said later,", remark, remark.message_id, remark.text);
