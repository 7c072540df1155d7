// A panel is an element that draws itself from the address, and keeps up with the store.
import { place } from "./address.js";
import { el, empty, highlightCurrent, link } from "./elements.js";
import { patch } from "./patch.js";

// panel("div.list", ["project", "q"], async (place) => nodes)
//
// It is drawn now, whenever one of `keys` changes in the address, and when the store changes
// (unless `live` is false). `reload()` draws it on demand. Only the latest answer is shown, and
// an error is shown in its place. `after(panel, moved)` runs once it is drawn.
export function panel(spec, keys, draw, { live = true, after } = {}) {
  const node = el(`${spec}.panel`);
  let latest, drawnFor, isBusy;
  const wanted = () => JSON.stringify(keys.map((key) => place()[key]));

  node.reload = async () => {
    const turn = (latest = { state: wanted() });
    isBusy = true;
    node.ariaBusy = drawnFor !== turn.state; // dims what belongs to the last address
    const nodes = await (async () => draw(place()))().catch((error) => failure(error, node));
    if (turn !== latest) return;
    node.ariaBusy = isBusy = false;
    const [isFirst, moved] = [!drawnFor, drawnFor !== turn.state];
    drawnFor = turn.state;
    patch(node, nodes);
    highlightCurrent();
    if (isFirst) node.querySelector(".row[aria-current]")?.scrollIntoView({ block: "nearest" });
    after?.(node, moved);
  };
  node.onaddress = () => latest.state !== wanted() && node.reload();
  // False if it cannot be redrawn just now.
  node.onstore = () => {
    if (!live) return true;
    const isTyping = node.querySelector(":is(input, textarea, select):focus");
    if (isBusy || isTyping || node.matches(":active")) return false;
    node.reload();
    return true;
  };
  node.reload();
  return node;
}

function failure(error, node) {
  const text = error.message.replace(/^\p{Ll}/u, (first) => first.toUpperCase());
  const retry = el("button", { onclick: node.reload }, "Try again");
  const { view, item, project } = place();
  const back = item && link({ view }, "Back to the list");
  const home = project && link({ view, project: "" }, "Go to this folder's project");
  return Object.assign(empty(text, retry, back || home), { role: "alert" });
}
