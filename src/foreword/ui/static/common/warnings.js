// What keeps Foreword from working, shown above every view.
import { call } from "./api.js";
import { el, link, sentence } from "./elements.js";
import { panel } from "./panel.js";

const SHOWN = 2;

export const warnings = () => panel("div.warnings", ["project", "view"], draw);

async function draw() {
  const status = await call("status.report").catch(() => null); // the view shows that error
  if (!status) return [];
  const { faults, settings_problems, recording, enabled, project } = status;
  const isHere = ({ area }) => !area.includes(" in /") || area.endsWith(` in ${project}`);
  const problems = [
    ...faults.filter(isRecording).map(({ cause }) => `Sessions are not being recorded: ${cause}.`),
    ...settings_problems.map((problem) => `The settings have a mistake: ${problem}.`),
    ...faults
      .filter((fault) => isHere(fault) && !isRecording(fault))
      .map(({ area, cause }) => `Something failed (${area}): ${cause}.`),
  ];
  const fault = (text) => el("p.fault", {}, text, " ", link({ view: "results" }, "See what to do"));
  const note = (text) => el("p", {}, sentence(text));
  return [
    problems.slice(0, SHOWN).map(fault),
    !enabled && note("Foreword is switched off in this project, by the `enabled` setting."),
    recording.paused && note("Recording is paused. `foreword resume` starts it again."),
  ];
}

const isRecording = ({ area }) => area === "recording";
