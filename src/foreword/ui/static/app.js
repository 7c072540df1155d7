// Shows the view that the address names, and passes on changes of the address and of the store.
import { address, go, place } from "./common/address.js";
import { post } from "./common/api.js";
import { el, highlightCurrent, sentence } from "./common/elements.js";
import { panel } from "./common/panel.js";
import { projectPicker } from "./common/projects.js";
import { warnings } from "./common/warnings.js";
import { memories } from "./memories/view.js";
import { results } from "./results/view.js";
import { sessions } from "./sessions/view.js";
import { tryPrompt } from "./try/view.js";

const VIEWS = { sessions, memories, try: tryPrompt, results };
const POLL_MS = 1000;
const ENDED = Symbol();
const links = [...document.querySelectorAll("nav a")];
const errorBar = document.querySelector("#error");
const endedBar = document.querySelector("#ended");
let shownView;

function show() {
  const { view, item } = place();
  if (!Object.hasOwn(VIEWS, view)) return go({ view: "sessions" }, { replace: true });
  errorBar.hidden = true;
  document.body.classList.toggle("item-open", Boolean(item));
  for (const link of links) {
    link.href = address({ view: link.dataset.view });
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  if (view !== shownView) {
    shownView = view;
    const node = panel("div.view", [], () => VIEWS[view](), { live: false });
    document.querySelector("main").replaceChildren(node);
    document.title = `${links.find((link) => link.ariaCurrent).text} · Foreword`;
  }
  for (const node of document.querySelectorAll(".panel, .bound")) node.onaddress();
  highlightCurrent();
}

// The server's stamp changes with the store. Asking for it does not wake the daemon.
async function followStore() {
  const stamp = document.hidden ? null : await post("stamp").catch(() => ENDED);
  endedBar.hidden = stamp !== ENDED;
  for (const node of stamp && stamp !== ENDED ? document.querySelectorAll(".panel") : []) {
    if (node.stamp !== stamp && node.onstore()) node.stamp = stamp;
  }
  setTimeout(followStore, POLL_MS);
}

addEventListener("hashchange", show);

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

// An action that fails, such as a button's, ends up here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const dismiss = el("button", { onclick: () => (errorBar.hidden = true) }, "Dismiss");
  errorBar.replaceChildren(el("span", {}, sentence(event.reason.message)), dismiss);
  errorBar.hidden = false;
});

document.querySelector("header").append(projectPicker());
endedBar.after(warnings());
show();
followStore();
