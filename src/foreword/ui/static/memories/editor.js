// A memory's text and its buttons. Whatever comes and goes is below them, so they stay put.
import { go } from "../common/address.js";
import { el } from "../common/elements.js";
import { drafts } from "./drafts.js";
import { action, approve, ask, reject } from "./shared.js";

export function editor(memory) {
  const { id, text, state, pinned } = memory;
  if (drafts.get(id)?.text === text) drafts.delete(id);
  const draft = drafts.get(id);
  const box = el("textarea", { name: `text of ${id}`, autocomplete: "off", ariaLabel: "The memory's text" }, text);
  box.value = draft?.text ?? text;

  // A draft's `was` is the text that it began from.
  box.oninput = () => {
    if (box.value === text) drafts.delete(id);
    else drafts.set(id, { text: box.value, was: drafts.get(id)?.was ?? text });
    unsaved.hidden = !drafts.get(id);
  };
  function show(value) {
    drafts.delete(id);
    box.value = value;
    unsaved.hidden = true;
  }
  async function save(was) {
    const typed = box.value;
    try {
      const saved = await ask("edit", id, { text: typed, was });
      if (box.value !== typed) drafts.set(id, { text: box.value, was: saved.text });
      else show(saved.text);
      go({ item: saved.id }); // an agent's edit of a rule is saved as another memory
    } catch (error) {
      if ((await ask("get", id)).text === was) throw error; // otherwise the warning below says why
    }
  }
  async function forget() {
    if (!confirm(`Forget this for good?\n\n${text.slice(0, 300)}`)) return;
    await ask("forget", id);
    drafts.delete(id);
    go({ item: "forgotten" }, { replace: true });
  }

  const isApproved = state === "current" && memory.standing === "rule" && memory.review_status === "approved";
  const buttons = [
    action("Save", "save", () => save(drafts.get(id)?.was ?? text), { spec: "button.primary" }),
    action("Approve", "approve", () => approve(id), { available: !isApproved && state !== "superseded" }),
    action("Reject", "reject", () => reject(id), { available: memory.review_status !== "rejected" }),
    action(pinned ? "Unpin" : "Pin", "pin", () => ask("pin", id, { pinned: !pinned })),
    action("Forget", "forget", forget, { spec: "button.danger" }),
  ];
  const discard = action("Discard my text", "discard", () => show(text));
  const unsaved = el("div.unsaved", { hidden: !draft }, el("span", {}, "Your change is not saved yet."), discard);
  const newer =
    draft &&
    draft.was !== text &&
    el(
      "div.card.warning",
      { role: "alert" },
      el("p", {}, "This memory was edited elsewhere after you began to type. It now reads:"),
      el("p.text.quoted", {}, text),
      action("Overwrite it with my text", "overwrite", () => save(text)),
    );
  return el("div.editor", {}, box, el("div.buttons", {}, buttons), newer, unsaved);
}
