// Written by `foreword install`. It relays OpenCode's events to Foreword's hook, and never throws.
import { execFile } from "node:child_process";

const HOOK = __HOOK__;
const TIMEOUT_MS = __TIMEOUT_MS__;

const run = (payload) =>
  new Promise((resolve) => {
    const input = JSON.stringify(payload);
    const child = execFile(HOOK, { timeout: TIMEOUT_MS }, (error, out) => resolve(error ? "" : out));
    child.stdin.on("error", () => {}).end(input);
  })
    .then(JSON.parse)
    .catch(() => ({}));

const safely =
  (handler) =>
  async (...values) => {
    try {
      await handler(...values);
    } catch {
      // An exception here would cost the user the prompt.
    }
  };

function append({ id, sessionID }, parts, text) {
  if (!text) return;
  const partID = `${parts.at(-1).id}f`; // sorts just after the message's own parts
  parts.push({ id: partID, sessionID, messageID: id, type: "text", synthetic: true, text });
}

// The host loads every export as a plugin, so this is the only one.
export const Foreword = async (plugin) => {
  // What hooks are not told, as the bus last gave it.
  const parents = new Map();
  const summaries = new Set();
  // The reply to a compaction, which no message holds until the next prompt.
  const restored = new Map();
  // A command as it was typed. Its message holds only the text that it expands to.
  const commands = new Map();
  // The host does not wait for bus events, so what follows one waits here.
  let latestEvent;

  const directory = plugin?.directory;
  const toast = safely((message) => plugin.client.tui.showToast({ body: { message, variant: "info" } }));
  run({ hook: "launch", directory });

  async function ask(hook, input, output, facts) {
    const known = { parentID: parents.get(input.sessionID), isSummary: summaries.has(input.messageID) };
    await latestEvent;
    const { context, notice } = await run({ hook, input, output, directory, ...known, ...facts });
    if (notice) toast(notice);
    return context;
  }

  function onEvent({ event: { type, properties } }) {
    const { info, part } = properties;
    const input = { sessionID: part?.sessionID ?? info?.id, ...properties };
    if (type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
    if (type === "message.updated" && info.summary === true) summaries.add(info.id);
    const isWanted = ["session.created", "session.compacted", "session.error"].includes(type);
    if (!isWanted && part?.state?.status !== "error") return undefined;
    latestEvent = ask(type, input);
    if (type === "session.compacted") restored.set(input.sessionID, latestEvent);
    return latestEvent;
  }

  return {
    event: safely(onEvent),
    "command.execute.before": safely((input) => commands.set(input.sessionID, input)),
    "chat.message": safely(async (input, { message, parts }) => {
      const command = commands.get(input.sessionID);
      commands.delete(input.sessionID);
      restored.delete(input.sessionID);
      // An attachment's bytes are in its `url`.
      const sent = { message, parts: parts.map((part) => ({ ...part, url: undefined })) };
      append({ ...input, id: message.id }, parts, await ask("chat.message", input, sent, { command }));
    }),
    "experimental.chat.messages.transform": safely(async (_, { messages }) => {
      const { info, parts } = messages.findLast((message) => message.info.role === "user");
      append(info, parts, await restored.get(info.sessionID));
    }),
    "experimental.session.compacting": safely(async (input, output) => {
      restored.delete(input.sessionID);
      const text = await ask("experimental.session.compacting", input);
      if (text) output.context.push(text);
    }),
    "tool.execute.after": safely(async (input, output) => {
      const hasText = typeof output?.output === "string"; // an MCP tool's result has none to add to
      const text = await ask("tool.execute.after", input, output, { hasText });
      if (!text) return;
      output.output += `\n\n${text}`;
      restored.delete(input.sessionID); // the result now holds it
    }),
    "experimental.text.complete": safely((input, output) => ask("experimental.text.complete", input, output)),
    dispose: safely(() => latestEvent),
  };
};
