import { call, count, day, el, empty, everywhere, fill, meta } from "./parts.js";

const DAYS = 30;
const MARKS = { ok: "✓", note: "·", fault: "✗" };
const ratio = (part, whole) => (whole ? part / whole : null);

const CHARTS = [
  {
    title: "Injected a prompt",
    value: (totals) => ratio(totals.prompt_bytes, totals.prompts),
    format: (bytes) => count(Math.round(bytes), "byte"),
  },
  {
    title: "Prompts where a named file was used",
    value: (totals) => ratio(totals.prompts_with_a_file_used, totals.prompts_with_files),
    format: (share) => `${Math.round(share * 100)}%`,
    top: 1,
  },
  {
    title: "Median time to answer",
    value: (totals) => totals.median_ms,
    format: (milliseconds) => `${milliseconds.toFixed(1)} ms`,
  },
];

export async function overview() {
  const stats = await call("stats.summary", { days: DAYS, all_projects: everywhere() });
  const health = el("div.card", {}, empty("Checking…"));
  fill(health, async () => (await call("doctor.examine")).map(check));
  return el(
    "div.page",
    {},
    el("h2", {}, `The last ${DAYS} days`),
    meta(count(stats.prompts, "prompt"), `${stats.prompts_with_context.toLocaleString()} got context`),
    el("div.tiles", {}, CHARTS.map((chart) => tile(chart, stats))),
    el("h3", {}, "Health"),
    health,
  );
}

function tile({ title, value, format, top }, stats) {
  const byDay = new Map(stats.by_day.map((totals) => [day(`${totals.day}T12:00`), value(totals)]));
  const days = Array.from({ length: DAYS }, (_, index) => {
    const date = new Date();
    date.setDate(date.getDate() + index + 1 - DAYS);
    return day(date);
  });
  const highest = top ?? Math.max(...byDay.values(), 1);
  const bars = days.map((name) => {
    const amount = byDay.get(name) ?? null;
    const bar = el("i", { title: amount === null ? "" : `${name}: ${format(amount)}` });
    bar.style.height = `${(100 * amount) / highest}%`;
    return bar;
  });
  const ariaLabel = bars.map((bar) => bar.title).filter(Boolean).join("; ") || "No prompts";
  return el(
    "section.card",
    {},
    meta(title),
    el("span.figure", {}, value(stats) === null ? "–" : format(value(stats))),
    el("div.chart", { role: "img", ariaLabel }, bars),
    el("div.axis", {}, meta(days[0]), meta(`top: ${format(highest)}`), meta("today")),
  );
}

function check({ name, state, detail, cure }) {
  return el(
    `div.check.${state}`,
    {},
    el("span", { role: "img", ariaLabel: state }, MARKS[state]),
    el("strong", {}, name),
    el("span", {}, detail, cure && meta(`Cure: ${cure}`)),
  );
}
