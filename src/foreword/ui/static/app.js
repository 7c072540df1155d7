// Chooses the view from the address, and handles the keys and errors that all views share.
import { memories } from "./memories.js";
import { overview } from "./overview.js";
import { call, fill } from "./parts.js";
import { sessions } from "./sessions.js";
import { tryPrompt } from "./try.js";

const VIEWS = { sessions, memories, try: tryPrompt, overview };
const links = [...document.querySelectorAll("nav a")];
const scope = document.querySelector("#scope");

function show() {
  const [wanted, ...rest] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "sessions";
  for (const link of links) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(document.querySelector("main"), () => VIEWS[name](...rest));
}

addEventListener("hashchange", show);
scope.addEventListener("change", show);

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping && event.key === "Escape") event.target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    document.querySelector("main :is(input, textarea)")?.focus();
    event.preventDefault();
  }
  links[Number(event.key) - 1]?.click();
});

addEventListener("unhandledrejection", ({ reason }) => {
  Object.assign(document.querySelector("#error"), { hidden: false, textContent: reason.message });
});

show();
scope.options[0].text = (await call("status.report")).project.split("/").at(-1) || "This project";
