// The form for a new rule.
import { ALL_PROJECTS, go } from "./address.js";
import { call } from "./api.js";
import { el } from "./elements.js";
import { draftOf, dropDraft, keepDraft } from "./memory-drafts.js";
import { action } from "./memory-shared.js";
import { projects } from "./projects.js";

export async function addRule({ project }) {
  const all = await projects();
  const { name } = all.find(({ key }) => key === project) ?? all[0];
  const box = el("textarea", {
    name: "rule",
    ariaLabel: "The new rule",
    placeholder: "Never push to main.",
    value: draftOf("new")?.text ?? "",
    oninput: () => keepDraft("new", { text: box.value }),
  });
  const options = [el("option", { value: "" }, `For ${name}`), el("option", { value: ALL_PROJECTS }, "For all my projects")];
  const scope = el("select", { ariaLabel: "Where it holds" }, options);
  const pin = el("input", { type: "checkbox" });

  async function add() {
    const { id } = await call("memory.add", { text: box.value, is_global: Boolean(scope.value), pin: pin.checked });
    dropDraft("new");
    go({ item: id, added: id }, { replace: true });
  }
  const save = action("Save the rule", "add", add, { spec: "button.primary" });
  return [
    el("h2", {}, "Add a rule"),
    el("p", {}, "Word it so that it makes sense by itself. The agent is given it when a session starts."),
    el("div.editor", {}, box, el("div.actions", {}, save, scope, el("label", {}, pin, "Pin it"))),
  ];
}
