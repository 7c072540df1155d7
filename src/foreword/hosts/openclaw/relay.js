// Written by `foreword install`. It relays OpenClaw's events to Foreword's hook, and never throws.
import { execFile } from "node:child_process";

const HOOK = __HOOK__;
const TIMEOUT_MS = __TIMEOUT_MS__;
const MAX_SESSIONS = 1000;
const EVENTS = [
  "gateway_start",
  "before_prompt_build",
  "after_tool_call",
  "agent_end",
  "after_compaction",
  "before_reset",
  "session_end",
];
// The tools whose results may come with a rule.
const ACTIONS = ["write", "edit", "apply_patch", "exec"];

// Tool and session events name no workspace, so each session's latest is kept.
const sessions = new Map();

const ask = (payload) =>
  new Promise((resolve) => {
    const input = JSON.stringify(payload);
    const child = execFile(HOOK, { timeout: TIMEOUT_MS }, (error, out) => resolve(error ? "" : out));
    child.stdin.on("error", () => {}).end(input);
  });

async function relay(api, hook, event, context) {
  // This event's context holds the host's settings, with their keys.
  if (hook === "gateway_start") context = { workspaceDir: context?.workspaceDir };
  try {
    const ctx = { ...sessions.get(context.sessionKey), ...context };
    sessions.delete(ctx.sessionKey);
    sessions.set(ctx.sessionKey, { workspaceDir: ctx.workspaceDir, sessionId: ctx.sessionId });
    if (sessions.size > MAX_SESSIONS) sessions.delete(sessions.keys().next().value);
    // Of the whole history, only the end is new. Custom messages are the host's, and may follow it.
    const messages = event.messages?.filter((message) => message.role !== "custom").slice(-1);
    // A prompt's event names its sender, but does not say whether that is the owner.
    const owners = ctx.senderId && api.config?.commands?.ownerAllowFrom?.map(String);
    const reply = await ask({ hook, ctx: { ...ctx, owners }, event: { ...event, messages } });
    const { appendContext, notice } = JSON.parse(reply || "{}");
    if (notice) api.logger?.info(notice);
    return appendContext ? { appendContext } : undefined;
  } catch {
    return undefined;
  }
}

async function addToResult(api, event, context) {
  const answer = await relay(api, "tool_result", { ...event, params: event.args, args: undefined }, context);
  if (!answer || !Array.isArray(event.result?.content)) return undefined;
  const content = [...event.result.content, { type: "text", text: answer.appendContext }];
  return { result: { ...event.result, content } };
}

export default {
  id: "foreword",
  register(api) {
    // Any payload starts the daemon. `agent --local` has no event before its prompt to do that.
    if (api.registrationMode === "full") relay(api, "register", {}, {});
    api.registerAgentToolResultMiddleware?.((event, context) => addToResult(api, event, context), {
      runtimes: ["openclaw"],
      matcher: ACTIONS,
    });
    for (const hook of EVENTS) {
      try {
        api.on(hook, (event, context) => relay(api, hook, event, context), { timeoutMs: TIMEOUT_MS });
      } catch {
        // A version without this event still gets the others.
      }
    }
  },
};
