// What the agent knows: the list of memories, beside one of them or one of the pages below.
import { el, empty, link } from "../common/elements.js";
import { choice, searchBox, split } from "../common/list.js";
import { panel } from "../common/panel.js";
import { addRule } from "./add.js";
import { memoryDetail } from "./detail.js";
import { FILTERS, memoryList } from "./list.js";
import { openingRules } from "./opening.js";
import { review, toReview } from "./review.js";

const PAGES = new Map([
  ["opening", openingRules],
  ["review", review],
  ["new", addRule],
  ["forgotten", () => empty("The memory is forgotten.", link({ item: undefined }, "Back to the list"))],
]);

export function memories() {
  const draw = (now) => (PAGES.get(now.item ?? "opening") ?? memoryDetail)(now);
  const after = (node, moved) => moved && node.scrollTo(0, 0);
  const tools = [
    panel("div.shortcuts", ["project", "q", "filter"], shortcuts),
    searchBox("Find a memory"),
    choice("filter", "Which memories", FILTERS),
  ];
  return split(tools, memoryList(), panel("div.detail.memory", ["project", "item"], draw, { after }));
}

async function shortcuts() {
  const { pairs, learned } = await toReview(1);
  const waiting = pairs.length + learned.total;
  return [
    link({ item: "opening" }, "Opening rules"),
    link({ item: "review" }, "To review", waiting > 0 && el("b", {}, waiting.toLocaleString())),
    link({ item: "new" }, "Add a rule"),
  ];
}
