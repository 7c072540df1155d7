// The rules that open each session, and those that do not fit.
import { everywhere } from "../common/address.js";
import { call } from "../common/api.js";
import { el, empty, link, meta, sentence } from "../common/elements.js";
import { count } from "../common/format.js";
import { quoted } from "./shared.js";

export async function openingRules() {
  if (everywhere()) return empty("Choose one project to see the rules that open its sessions.");
  const { given, known, unfit, unfit_total, bytes, max_bytes, is_on } = await call("memory.opening");
  if (!is_on) return empty("No rules are given here, since the setting `enabled` or `memoryRecall` is off.");
  if (!(given.length || known.length || unfit.length)) {
    return empty("The rules that open each session will be listed here.", link({ item: "new" }, "Write a rule"));
  }
  const noRoom =
    "These are given only when a prompt or an action calls for them. Pin one to put it first. " +
    "To make room, shorten or reject a rule, or raise the setting `ruleBytes`.";
  const also = unfit_total > 0 && `no room for ${unfit_total.toLocaleString()} more`;
  return [
    el("h2", {}, `Each session opens with ${count(given.length, "rule")}`),
    el("progress", { value: bytes, max: max_bytes || 1, ariaLabel: "Room used" }),
    meta(`${bytes.toLocaleString()} of ${max_bytes.toLocaleString()} bytes`, also),
    section("given", given),
    section("unfit", unfit, `No room for ${count(unfit_total, "rule")}`, noRoom),
    section("known", known, "Known already", "An instruction file, such as `AGENTS.md`, or another rule says the same."),
  ];
}

function section(name, rules, title, why) {
  if (!rules.length) return null;
  const heading = title && [el("h3", {}, title), el("p", {}, sentence(why))];
  return el(`section.${name}`, {}, heading, el("div.card.rules", {}, rules.map(quoted)));
}
