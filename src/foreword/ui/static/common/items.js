// One thing that an agent was given, or was not: its words, its source, and why.
import { inSession } from "./address.js";
import { el, fold, link, tag } from "./elements.js";
import { day } from "./format.js";

const LEAST_WEIGHT = 0.005;
const SPEAKERS = { user: "You said", assistant: "The agent said" };
const NAMES = {
  code: "Code",
  pointer: "File named",
  rule: "Rule",
  restored: "Restored",
  start: "Where the work stood",
};

// `facts` are short strings or tags, such as why it was left out.
export function item(one, ...facts) {
  const { tier, label, text, memory, quote, used, first_said } = one;
  const use = typeof used === "boolean" && tag(used ? "used" : "not used", used);
  const about = [
    el("strong", {}, nameOf(one)),
    first_said && `first said on ${day(first_said)}`,
    memory && link({ view: "memories", item: memory }, "Open the memory"),
  ];
  if (!memory && quote?.source) about.push(sourceOf(quote));
  let body;
  if (tier === "code" || tier === "pointer") {
    about.push(el("code", {}, label));
    body = tier === "code" && text && fold("The lines", el("pre", {}, text));
  } else if (tier === "restored" || tier === "start") {
    body = quote ? fold("The text", el("p.text", {}, quote.text)) : notKept(label);
  } else if (memory) {
    body = [
      el("p.text", {}, text),
      quote && el("p.text.aside", {}, quote.text, " ", quote.source && sourceOf(quote)),
    ];
  } else {
    body = quote || text ? el("p.text", {}, quote?.text ?? text) : notKept(label);
  }
  return el(`div.item.${tier}`, {}, el("div.about", {}, about, use, facts, reasons(one)), body);
}

const isTeams = (label) => label.startsWith("r-");

function nameOf({ tier, label, memory, quote }) {
  if (tier !== "memory") return NAMES[tier];
  if (isTeams(label)) return "Team note";
  if (memory || label.startsWith("m-")) return "Note";
  return SPEAKERS[quote?.source?.role] ?? "Excerpt";
}

function sourceOf({ text, source }) {
  const title = source.time ? `Open the session of ${day(source.time)}` : "Open that session";
  return link(inSession(source, source.message && text), title);
}

function notKept(label) {
  const why = isTeams(label)
    ? "It is on your team's server, and no copy is kept here."
    : "Its text is not stored: it was forgotten, or an earlier version of Foreword did not keep it.";
  return el("p.aside", {}, why);
}

// Each signal's part in the score. A rule that is always given has none.
function reasons({ tier, label, score, why }) {
  const weights = Object.entries(why).filter(([, weight]) => Math.abs(weight) >= LEAST_WEIGHT);
  if (!weights.length || (tier === "rule" && "rule" in why)) return null;
  weights.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const bars = weights.map(([signal, weight]) => {
    const bar = el(weight < 0 ? "i.against" : "i");
    bar.style.width = `${(100 * Math.abs(weight)) / Math.abs(weights[0][1])}%`;
    return [el("span", {}, signal.replaceAll("_", " ")), bar, el("span", {}, weight.toFixed(2))];
  });
  return fold(
    "Why",
    el("p.aside", {}, `${label} scored ${score.toFixed(2)}`),
    el("div.why", {}, bars),
  );
}
