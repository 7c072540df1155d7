// One message of a session.
import { place } from "../common/address.js";
import { el, meta } from "../common/elements.js";
import { clock } from "../common/format.js";
import { mark } from "../common/marks.js";
import { toolDetail } from "./tool.js";

const FOLD_CHARS = 1200;
const FOLD_LINES = 20;
const GIST_CHARS = 200;
const SPEAKERS = {
  user: "You",
  guest: "Someone else",
  assistant: "Agent",
  tool: "Tool",
  plan: "Plan",
  notice: "Notice",
  summary: "Summary",
  rewound: "Taken back",
};
const EVENTS = {
  start: "Session opened",
  end: "Session closed",
  compaction: "Context compacted",
  clear: "Context cleared",
  interrupt: "Interrupted",
};
// The tags that hosts put around a notice, and a terminal's colour codes.
const WRAPPING = /<\/?[\w-]+(?: [^<>]*)?>|\x1b\[[\d;]*m/g;
const TODO_SIGNS = { completed: "✓", in_progress: "▸" };

export const speaker = ({ role, subagent }) =>
  subagent && role === "assistant" ? "Subagent" : (SPEAKERS[role] ?? role);

// With `goesOn`, the speaker is the last one still, and is not named again.
export function message(one) {
  if (one.role === "event") {
    return el("p.event", {}, meta(EVENTS[one.text] ?? one.text, clock(one.time)));
  }
  const { message, words } = place();
  const isFound = `${one.id}` === message;
  const marked = (node) => (isFound ? mark(node, words) : node);
  const draw = ["user", "guest", "assistant"].includes(one.role) ? speech : step;
  const node = draw(one, isFound, marked);
  node.classList.toggle("found", isFound);
  return node;
}

function speech(one, isFound, marked) {
  const { role, text, time, question } = one;
  const isLong = text.length > FOLD_CHARS || text.split("\n").length > FOLD_LINES;
  const body = marked(markdown(one));
  const asked = question && `in answer to: ${question}`;
  const facts = !(one.goesOn && !isFound) && meta(speaker(one), clock(time), asked);
  return el(`article.message.${role}`, {}, facts, body, isLong && folder(body, !isFound));
}

// Returns the button that folds and unfolds `body`.
function folder(body, isFolded) {
  const button = el("button.unfold");
  const set = (folded) => {
    body.classList.toggle("folded", folded);
    button.textContent = folded ? "Show all" : "Show less";
    button.ariaExpanded = !folded;
  };
  button.onclick = () => {
    set(!body.matches(".folded"));
    if (body.matches(".folded")) button.scrollIntoView({ block: "nearest" });
  };
  set(isFolded);
  return button;
}

// A tool call, a plan or the like: one line, which opens to the rest.
function step(one, open, marked) {
  const { id, role, line, failed, subagent, todos } = one;
  const [name, ...rest] = (line ?? `${speaker(one)} ${gist(one)}`).split(" ");
  const summary = el(
    "summary",
    {},
    subagent && el("i", {}, "subagent "),
    el("b", {}, name),
    failed && el("i.failed", {}, " failed"),
    ` ${rest.join(" ")}`,
  );
  const body = role === "tool" ? toolDetail(one) : todos ? todoList(todos) : markdown(one);
  return el(`details.step`, { id: `message-${id}`, open }, summary, marked(body));
}

function gist({ text, todos }) {
  const words = todos?.map(todoText).join(" · ") ?? text.replace(WRAPPING, " ").trim();
  return words.slice(0, GIST_CHARS);
}

const todoText = ({ text, id, status = "pending" }) => text || `task ${id}: ${status.replace("_", " ")}`;

function todoList(todos) {
  const item = (todo) =>
    el("p", { title: todo.status }, `${TODO_SIGNS[todo.status] ?? "○"} ${todoText(todo)}`);
  return el("div", {}, todos.map(item));
}

// The server parses Markdown into [tag, properties, ...children], where a child may be a string.
function markdown({ markdown: tree }) {
  const build = (node) =>
    typeof node === "string" ? node : el(node[0], node[1], node.slice(2).map(build));
  return el("div.markdown", {}, build(tree));
}
