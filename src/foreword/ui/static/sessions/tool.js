// A tool call's stored input and output.
import { el, meta } from "../common/elements.js";

const NAME_OR_GAP = /([{,]"[\w-]+":|\n\[… .* …\]\n)/;
const ESCAPE = /\\(?:u[\da-f]{4}|["\\/bfnrt])/g;

export function toolDetail({ text, output_at }) {
  const characters = [...text]; // the server counts code points
  const pieces = [characters.slice(0, output_at), characters.slice(output_at ?? Infinity)];
  const [given, output] = pieces.map((piece) => piece.join("").trimEnd());
  return el("div", {}, input(given), output && el("pre.output", {}, output));
}

// Each argument under its name, if the input is JSON.
function input(stored) {
  const given = stored.replace(/^\S+: /, "");
  if (!given.startsWith('{"')) return el("pre", {}, given);
  const argument = ([name, value]) => [
    meta(name),
    el("pre", {}, typeof value === "string" ? value : JSON.stringify(value, null, 2)),
  ];
  try {
    return Object.entries(JSON.parse(given)).map(argument);
  } catch {
    return scanned(given).map(argument);
  }
}

// Long input is stored without its middle, and no longer parses. The gap is shown like a name.
function scanned(json) {
  const pieces = json.split(NAME_OR_GAP).slice(1);
  const unescaped = (text) =>
    text.replace(/^"|\\$|"?[\]}]*$/g, "").replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`));
  return pieces.flatMap((name, index) =>
    index % 2 ? [] : [[name.replace(/^[{,]"|":$/g, "").trim(), unescaped(pieces[index + 1])]],
  );
}
