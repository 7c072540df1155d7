// The form for a new rule.
import { ALL_PROJECTS, go } from "../common/address.js";
import { call } from "../common/api.js";
import { el } from "../common/elements.js";
import { projects } from "../common/projects.js";
import { drafts } from "./drafts.js";
import { action } from "./shared.js";

export async function addRule({ project }) {
  const all = await projects();
  const { name } = all.find(({ key }) => key === project) ?? all[0];
  const box = el("textarea", {
    name: "rule",
    autocomplete: "off",
    ariaLabel: "The new rule",
    placeholder: "Never push to main.",
    value: drafts.get("new")?.text ?? "",
    oninput: () => (box.value ? drafts.set("new", { text: box.value }) : drafts.delete("new")),
  });
  const options = [el("option", { value: "" }, `For ${name}`), el("option", { value: ALL_PROJECTS }, "For all my projects")];
  const scope = el("select", { ariaLabel: "Where it holds" }, options);
  const pin = el("input", { type: "checkbox" });

  async function add() {
    const { id } = await call("memory.add", { text: box.value, is_global: Boolean(scope.value), pin: pin.checked });
    drafts.delete("new");
    go({ item: id, added: id }, { replace: true });
  }
  const save = action("Save the rule", "add", add, { spec: "button.primary" });
  return [
    el("h2", {}, "Add a rule"),
    el("p", {}, "Word it so that it makes sense by itself. The agent is given it when a session starts."),
    el("div.editor", {}, box, el("div.actions", {}, save, scope, el("label", {}, pin, "Pin it"))),
  ];
}
