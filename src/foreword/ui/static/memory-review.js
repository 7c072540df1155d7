// Rules that something later may contradict, and rules that a model found.
import { everywhere } from "./address.js";
import { call } from "./api.js";
import { el, empty, meta } from "./elements.js";
import { action, approve, ask, quoted, reject, said, source } from "./memory-shared.js";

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
    pairs.map((memory) => (memory.conflict ? conflict : remark)(memory)),
    found.length > 0 && el("h3", {}, "Found by a model"),
    found.map((memory) => card(quoted(memory), memory.source && source(memory), verdicts(memory, "Approve"))),
    rest > 0 && el("div.more", {}, meta(`${rest.toLocaleString()} more will appear as you review these.`)),
  ];
}

const card = (first, second, buttons) => el("div.card", {}, first, second, el("div.actions", {}, buttons));

const verdicts = ({ id }, label) => [
  action(label, `approve ${id}`, () => approve(id)),
  action("Reject", `reject ${id}`, () => reject(id)),
];

function conflict(older) {
  const newer = older.conflict;
  const pair = `${older.id} ${newer.id}`;
  return card([meta("Older"), quoted(older)], [meta("Newer"), quoted(newer)], [
    action("Keep the older", `older ${pair}`, () => reject(newer.id)),
    action("Keep the newer", `newer ${pair}`, () => approve(newer.id, older.id)),
    action("Keep both", `both ${pair}`, () => approve(older.id)),
  ]);
}

function remark(memory) {
  const { remark } = memory;
  const later = said("Later you said,", remark, remark.message_id, remark.text);
  return card(quoted(memory), later, verdicts(memory, "It still holds"));
}
