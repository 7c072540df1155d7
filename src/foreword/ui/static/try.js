import { call, count, el, empty, explained, fill, meta, tag } from "./parts.js";

export function tryPrompt() {
  const prompt = el("textarea", { rows: 4, required: true, ariaLabel: "Prompt" });
  prompt.placeholder = "Where do we check that a session has expired?";
  const result = el("div", { ariaLive: "polite" });
  const form = el("form", {}, prompt, el("button.primary", {}, "Show what would be injected"));
  form.onsubmit = (event) => {
    event.preventDefault();
    result.replaceChildren(empty("Looking…"));
    fill(result, () => preview(prompt.value));
  };
  prompt.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const note = meta("As the first prompt of a session in this project. Nothing is recorded.");
  return el("div.page", {}, el("h2", {}, "Try a prompt"), note, form, result);
}

async function preview(prompt) {
  const { context, items, passed_over, notes } = await call("recall.preview", { prompt });
  const bytes = new TextEncoder().encode(context).length;
  const section = (title, nodes) => (nodes.length ? [el("h3", {}, title), el("div.card", {}, nodes)] : []);
  return [
    ...(context
      ? section(`The agent would see ${count(bytes, "byte")}`, [el("pre", {}, context)])
      : [empty("Nothing would be injected.")]),
    ...section("Why", items.map((item) => explained(item))),
    ...section("Left out", passed_over.map((item) => explained(item, tag(item.reason)))),
    ...section("Notes", notes.map((note) => el("p", {}, note))),
  ];
}
