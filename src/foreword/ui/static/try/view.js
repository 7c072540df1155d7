// What an agent would be given for a prompt, and what would be left out.
import { everywhere, go, place } from "../common/address.js";
import { call, post } from "../common/api.js";
import { el, empty, fold, meta, sentence } from "../common/elements.js";
import { count } from "../common/format.js";
import { item } from "../common/items.js";
import { bound } from "../common/list.js";
import { panel } from "../common/panel.js";

export function tryPrompt() {
  const box = bound("prompt", el("textarea", { rows: 4, required: true, autocomplete: "off", ariaLabel: "Prompt" }));
  box.placeholder = "Where do we check that a session has expired?";

  const waiting = el("p.meta", { role: "status" });
  const load = ({ prompt }) => {
    waiting.textContent = prompt ? "Looking…" : "";
    return prompt && preview(prompt);
  };
  const after = () => (waiting.textContent = "");
  const result = panel("div.tried", ["project", "prompt"], load, { live: false, after });

  const form = el(
    "form",
    {},
    box,
    el("div.actions", {}, el("button.primary", {}, "Show what the agent would get"), waiting),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    // The browser writes each address to disk.
    const prompt = await post("redacted", box.value);
    if (!box.isConnected) return;
    return prompt === place().prompt ? result.reload() : go({ prompt });
  };
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const note = meta("As the first prompt of a session. Foreword records nothing.");
  return el("div.page", {}, el("h2", {}, "Try a prompt"), note, form, result);
}

async function preview(prompt) {
  const { context, items, rules, passed_over, notes } = await call("recall.preview", { prompt });
  const isAmong = (others) => (one) => others.some(({ memory }) => memory && memory === one.memory);
  const news = items.filter((one) => !isAmong(rules)(one));
  const bearing = rules.filter(isAmong(items));
  const others = rules.filter((rule) => !bearing.includes(rule));
  return [
    everywhere() &&
      el("p.meta", {}, "A prompt belongs to one project, so this is tried in the page's own."),
    notes.map((note) => el("p.meta", {}, sentence(`Note: ${note}.`))),
    section(
      "Given for this prompt",
      news.length
        ? news.map((one) => item(one))
        : empty("Nothing. Try naming a file, a function or an earlier decision."),
      news.length > 0 && fold("The exact text", el("pre", {}, context)),
    ),
    rules.length > 0 &&
      section(
        "Given at the start of every session",
        bearing.map((rule) => item(rule, "bears on this prompt")),
        others.length > 0 &&
          fold(
            count(others.length, bearing.length ? "more rule" : "rule"),
            others.map((rule) => item(rule)),
          ),
      ),
    passed_over.length > 0 &&
      section(
        "Left out",
        passed_over.map((one) => item(one, one.reason)),
      ),
  ];
}

const section = (title, ...content) =>
  el("section", { ariaLabel: title }, el("h3", {}, title), el("div.card", {}, content));
