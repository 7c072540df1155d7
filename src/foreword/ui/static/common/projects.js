// The menu of projects.
import { ALL_PROJECTS, go } from "./address.js";
import { post } from "./api.js";
import { el } from "./elements.js";
import { FROM_THE_TOP } from "./list.js";
import { panel } from "./panel.js";

// Each has `value`, which chooses it in the address. That is "" for the page's own project.
export async function projects() {
  const { projects, here } = await post("api/projects.listing");
  const own = projects.find(({ current }) => current) ?? { name: here, sessions: 0 };
  const others = projects.filter((project) => project !== own);
  return [{ ...own, value: "" }, ...others.map((project) => ({ ...project, value: project.key }))];
}

export function projectPicker() {
  async function draw({ project = "" }) {
    const all = await projects().catch(() => [{ name: "This project", value: "" }]);
    const chosen = all.find(({ key }) => key === project)?.value ?? project;
    const label = ({ name, key }) =>
      key && all.filter((other) => other.name === name).length > 1 ? `${name} (${key})` : name;
    const options = new Map(all.map((one) => [one.value, label(one)]));
    options.set(ALL_PROJECTS, "All projects");
    if (!options.has(chosen)) options.set(chosen, chosen);
    const option = ([value, text]) => el("option", { value, defaultSelected: value === chosen }, text);
    const closed = { item: undefined, message: undefined, words: undefined, page: undefined };
    const onchange = ({ target }) => go({ project: target.value, ...closed, ...FROM_THE_TOP });
    return el("select", { name: "project", ariaLabel: "Project", onchange }, [...options].map(option));
  }
  return panel("div.picker", ["project"], draw);
}
