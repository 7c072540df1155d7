// Written by `foreword install`. It relays OpenCode's events to Foreword's hook, and never throws.
import { execFile } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

const HOOK = __HOOK__;
const TIMEOUT_MS = __TIMEOUT_MS__;
const BUS_MS = 2000;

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

// Version 1. Its older releases look for a plugin among the named exports.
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

// Version 2. It sends the hook the same payloads as version 1.
async function setup(host) {
  const directory = host.location.directory;
  // By id, those that this plugin has served. The bus also carries other folders' sessions.
  const sessions = new Map();
  const scripts = new Set(); // the ids of running calls of `execute`
  let latestEvent;
  run({ hook: "launch", directory });

  async function ask(hook, input, output, facts) {
    const { parentID } = sessions.get(input.sessionID);
    return (await run({ hook, input, output, directory, parentID, ...facts })).context;
  }

  async function open(sessionID) {
    if (!sessions.has(sessionID)) {
      const { parentID } = await host.session.get({ sessionID });
      sessions.set(sessionID, { parentID });
    }
    await latestEvent;
    return sessions.get(sessionID);
  }

  const withText = (content, text) => [
    ...(typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])),
    { type: "text", text: `\n\n${text}` },
  ];

  async function onPrompt(event) {
    const { sessionID, messageID, prompt, metadata } = event;
    const isFirst = !sessions.has(sessionID) && !(await host.session.context({ sessionID })).length;
    const session = await open(sessionID);
    if (isFirst) await ask("session.created", { sessionID });
    session.restored = undefined;
    const output = { message: { id: messageID }, parts: [{ type: "text", text: prompt.text, metadata }] };
    const context = await ask("chat.message", { sessionID }, output);
    // Metadata is stored with the message, and is not taken for the user's text.
    if (context) event.metadata = { ...metadata, foreword: context };
  }

  async function onRequest({ sessionID, messages }) {
    const session = await open(sessionID);
    // The request after a compaction can come before the bus tells how that ended.
    if (session.compaction) await Promise.race([session.compaction.promise, delay(BUS_MS)]);
    session.compaction = undefined;
    await latestEvent;
    const last = messages.findLastIndex((message) => message.role === "user");
    messages.forEach((message, at) => {
      const texts = [at === last && session.restored, message.metadata?.foreword].filter(Boolean);
      if (texts.length) messages[at] = { ...message, content: texts.reduce(withText, message.content) };
    });
  }

  async function onCompaction({ sessionID, system }) {
    const session = await open(sessionID);
    session.compaction = Promise.withResolvers();
    const text = await ask("experimental.session.compacting", { sessionID });
    // Not as a message: the host leaves the latest ones out of this request.
    if (text) system.push({ type: "text", text });
  }

  async function onTool({ sessionID, tool, id, input, status, result, error, codemode }) {
    if (tool === "execute") scripts.delete(id);
    // What a script calls goes to the script, and neither to the model nor into the transcript.
    if (codemode || scripts.has(id)) return;
    const session = await open(sessionID);
    const output = { status, content: result?.content, metadata: result?.metadata, error: error?.message };
    const hasText = Boolean(result?.content?.length);
    const call = { sessionID, tool, callID: id, args: input };
    const text = await ask("tool.execute.after", call, output, { hasText });
    if (!text) return;
    result.content = withText(result.content, text);
    session.restored = undefined; // the result now holds it
  }

  async function onEvent({ type, data }) {
    const { sessionID, text } = data;
    const session = sessions.get(sessionID);
    if (!session) return;
    if (type.startsWith("session.compaction.")) session.compaction?.resolve();
    if (type === "session.text.ended") {
      const partID = `${data.assistantMessageID}-${data.ordinal}`;
      await ask("experimental.text.complete", { sessionID, partID }, { text });
    } else if (type === "session.compaction.ended") {
      await ask("experimental.text.complete", { sessionID }, { text }, { isSummary: true });
      session.restored = await ask("session.compacted", { sessionID });
    } else if (type === "session.execution.interrupted" && data.reason === "user") {
      await ask("session.error", { sessionID, error: { name: "MessageAbortedError" } });
    }
  }

  async function listen(signal) {
    const types = ["text.ended", "compaction.ended", "compaction.failed", "execution.interrupted"];
    for await (const event of host.event.subscribe({ types: types.map((type) => `session.${type}`), signal })) {
      latestEvent = Promise.resolve(latestEvent).then(() => safely(onEvent)(event));
    }
  }

  await host.session.hook("prompt", safely(onPrompt));
  await host.session.hook("context", safely(onRequest));
  await host.session.hook("compaction", safely(onCompaction));
  await host.tool.hook("execute.before", ({ tool, id }) => void (tool === "execute" && scripts.add(id)));
  await host.tool.hook("execute.after", safely(onTool));
  const listening = new AbortController();
  safely(listen)(listening.signal);
  return () => {
    listening.abort();
    return latestEvent;
  };
}

export default { id: "foreword", server: Foreword, setup };
