// Whether Foreword helped, what it cost, and whether it is working.
import { ALL_PROJECTS, everywhere } from "../common/address.js";
import { call } from "../common/api.js";
import { el, empty, fold, link, meta, sentence } from "../common/elements.js";
import { count, day } from "../common/format.js";
import { panel } from "../common/panel.js";

const DAYS = 30;
const RULES_UNFOLDED = 5;
const MARKS = { ok: "✓", note: "·", fault: "✗" };

export function results() {
  // The checks write to the store, so following it would run them for ever.
  const health = panel("div.health", ["project"], checks, { live: false });
  health.append(meta("Checking…"));
  const figures = panel("div.results", ["project"], summary);
  return el("div.page.overview", {}, el("h2", {}, `The last ${DAYS} days`), figures, health);
}

async function summary() {
  const stats = await call("stats.summary", { days: DAYS, all_projects: everywhere() });
  if (!stats.prompts) return nothingYet();
  return [
    stats.warning && el("p.card.warning", { role: "alert" }, sentence(stats.warning)),
    tiles(stats.benefit),
    stats.rules.length > 0 && [el("h3", {}, "Rules"), rules(stats.rules)],
    stats.by_day.length > 1 && [el("h3", {}, "Prompts each day"), chart(stats.by_day)],
    el("h3", {}, "Cost"),
    tiles(stats.cost),
  ];
}

async function nothingYet() {
  const elsewhere =
    !everywhere() && (await call("stats.summary", { days: DAYS, all_projects: true })).prompts;
  const nextStep = elsewhere
    ? "Start your agent here, and its results will appear."
    : "If you have not yet, run `foreword install`, and then start your agent.";
  return empty(
    `No prompts were answered${everywhere() ? "" : " in this project"}. ${nextStep}`,
    elsewhere > 0 &&
      link({ project: ALL_PROJECTS }, `See ${count(elsewhere, "prompt")} in other projects`),
    link({ view: "try" }, "Try a prompt"),
  );
}

function tiles(figures) {
  const tile = ({ title, value, detail }) =>
    el(
      "section.card",
      { ariaLabel: title },
      el("strong", {}, title),
      el("span.figure", {}, value),
      el("span.meta", {}, sentence(detail)),
    );
  return el("div.tiles", {}, figures.map(tile));
}

function rules(all) {
  const rule = ({ id, text, sessions, repeated }) =>
    el(
      "div.item",
      {},
      link({ view: "memories", item: id }, text),
      meta(
        sessions ? `given in ${count(sessions, "session")}` : "not given",
        repeated && `you repeated it ${count(repeated, "time")}`,
      ),
    );
  const rest = all.slice(RULES_UNFOLDED);
  return el(
    "div.card.rules",
    {},
    all.slice(0, RULES_UNFOLDED).map(rule),
    rest.length > 0 && fold(`${rest.length} more`, rest.map(rule)),
  );
}

function chart(byDay) {
  const totals = new Map(byDay.map((one) => [day(`${one.day}T12:00`), one]));
  const highest = Math.max(...byDay.map(({ prompts }) => prompts), 1);
  const days = Array.from({ length: DAYS + 1 }, (_, index) => {
    const date = new Date();
    date.setDate(date.getDate() + index - DAYS);
    return day(date);
  });
  const bar = (kind, amount) => {
    const node = el(`i.${kind}`);
    node.style.height = `${(100 * amount) / highest}%`;
    return node;
  };
  const columns = days.map((name) => {
    const { prompts, prompts_with_context: given, prompts_with_a_file_used: used } = totals.get(name) ?? {};
    if (!prompts) return el("span");
    const title = `${name}: ${count(prompts, "prompt")}, ${given} got context, ${used} on target`;
    return el("span", { title }, bar("asked", prompts), bar("answered", given), bar("used", used));
  });
  const ariaLabel = columns.flatMap(({ title }) => title || []).join("; ");
  const legend = Object.entries({ asked: "all", answered: "got context", used: "on target" });
  return el(
    "div.card",
    {},
    el(
      "div.legend",
      {},
      legend.map(([kind, text]) => el("span", {}, el(`i.${kind}`), text)),
      `at most ${highest.toLocaleString()} a day`,
    ),
    el("div.chart", { role: "img", ariaLabel }, columns),
    el("div.axis", {}, meta(days[0]), meta("today")),
  );
}

async function checks() {
  const all = await call("doctor.examine");
  const faults = all.filter(({ state }) => state === "fault");
  const notes = all.filter(({ state }) => state === "note");
  const passed = all.filter(({ state }) => state === "ok");
  return [
    el("h3", {}, faults.length ? count(faults.length, "fault") : "Health"),
    el(
      "div.card",
      {},
      [...faults, ...notes].map(check),
      fold(`${count(passed.length, "check")} passed`, passed.map(check)),
    ),
  ];
}

function check({ name, state, detail, cure }) {
  return el(
    `div.check.${state}`,
    {},
    el("span", { role: "img", ariaLabel: state }, MARKS[state]),
    el("strong", {}, name),
    el("span", {}, sentence(detail), cure && el("span.meta", {}, sentence(cure))),
  );
}
