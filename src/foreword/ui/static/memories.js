import {
  call, clock, day, el, empty, everywhere, fill, meta, more, row, searchBox, split, tag,
} from "./parts.js";

const PAGE = 50;
const FILTERS = {
  Current: { state: "current" },
  Pinned: { state: "current", pinned: true },
  Rules: { state: "rules" },
  Notes: { state: "notes" },
  "To review": null,
  Superseded: { state: "superseded" },
  Rejected: { state: "rejected" },
  All: { state: "all" },
};

const ask = (name, parameters) => call(`memory.${name}`, { everywhere: everywhere(), ...parameters });

export async function memories(wanted) {
  const list = el("div.list");
  const detail = el("div.detail", {}, empty("Choose a memory to see its source and history."));
  const options = Object.keys(FILTERS).map((name) => el("option", {}, name));
  const filter = el("select", { ariaLabel: "Which memories", onchange: refresh }, options);
  const search = searchBox("Find a memory", refresh);

  function refresh() {
    return fill(list, () => page(0));
  }

  async function page(offset) {
    if (!FILTERS[filter.value]) return pairs();
    const parameters = { limit: PAGE, offset, contains: search.value, ...FILTERS[filter.value] };
    const { results, total } = await ask("listing", parameters);
    if (!total) return [empty("No memories here. Add one with `foreword remember`.")];
    const rows = results.map((item) => row(item.text, facts(item), () => open(item.id)));
    return [...rows, offset + PAGE < total && more(() => page(offset + PAGE))];
  }

  async function pairs() {
    const { results } = await ask("pairs");
    if (!results.length) return [empty("Nothing to review.")];
    return results.map((item) => {
      const later = (item.conflict ?? item.remark).text;
      return row(item.text, meta(item.id, `later: ${later}`), () => open(item.id));
    });
  }

  function open(id) {
    return fill(detail, async () => editor(await ask("get", { id }), change));
  }

  async function change(name, parameters) {
    await ask(name, parameters);
    if (name === "forget") detail.replaceChildren(empty(`${parameters.id} is forgotten.`));
    else await open(parameters.id);
    await refresh();
    (detail.querySelector(`[name=${name}]`) ?? search).focus();
  }

  await Promise.all([refresh(), wanted && open(wanted)]);
  return split([search, filter], list, detail);
}

function facts(item) {
  const scope = item.scope === "global" ? "global" : item.project;
  const state = item.state !== "current" && item.state;
  return meta(day(item.said_at), item.id, item.standing, scope, item.pinned && "pinned", state);
}

function editor(item, change) {
  const { id } = item;
  const text = el("textarea", { rows: 4, value: item.text, ariaLabel: "The memory's text" });
  const button = (spec, label, name, parameters) =>
    el(spec, { name, onclick: () => change(name, { id, ...parameters() }) }, label);
  const review = (label, status) => button("button", label, "review", () => ({ status }));
  const forget = () => confirm(`Forget ${id} for good?`) && change("forget", { id });
  return [
    el("h2", {}, id),
    el(
      "p",
      {},
      tag(item.standing, item.standing === "rule"),
      tag(item.state, item.state === "current"),
      tag(item.scope),
      item.pinned && tag("pinned", true),
      item.review_status && tag(item.review_status, item.review_status === "approved"),
      item.strength > 1 && tag(`said ${item.strength} times`),
      item.superseded_by && el("a", { href: `#memories/${item.superseded_by}` }, `see ${item.superseded_by}`),
    ),
    text,
    el(
      "div.actions",
      {},
      button("button.primary", "Save", "edit", () => ({ text: text.value })),
      button("button", item.pinned ? "Unpin" : "Pin", "pin", () => ({ pinned: !item.pinned })),
      review("Approve", "approved"),
      item.review_status !== "rejected" && review("Reject", "rejected"),
      el("button.danger", { onclick: forget }, "Forget"),
    ),
    el("h3", {}, "Source"),
    source(item),
    el("h3", {}, "History"),
    el("ol.timeline", {}, item.history.map(step)),
  ];
}

function source({ source, origin }) {
  if (!source) return el("p", {}, `Added by: ${origin}`);
  const href = `#sessions/${encodeURIComponent(source.session)}`;
  return el(
    "div.card",
    {},
    meta(source.role, source.host, day(source.time)),
    el("p.text", {}, source.text),
    el("a", { href }, "Open the session"),
  );
}

function step({ time, event, new_text, note }) {
  const what = meta(`${day(time)} ${clock(time)}`, event.toLowerCase(), note);
  return el("li", {}, what, new_text && el("p.text", {}, new_text));
}
