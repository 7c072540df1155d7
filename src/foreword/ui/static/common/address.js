// The page's state, all of it in the address: #VIEW/ITEM?project=KEY&q=WORDS and so on.

export const ALL_PROJECTS = "all";

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a stray % stands for itself
  }
}

// Every value is a string, and one that is not set is undefined.
export function place() {
  const [, view, item, query] = location.hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/s);
  const values = Object.fromEntries(new URLSearchParams(query));
  return { ...values, view: view || "sessions", item: decoded(item) || undefined };
}

// The present address with some changes. Naming a view starts afresh, in the same project.
export function address(changes) {
  const now = place();
  const kept = changes.view ? { project: now.project } : now;
  const { view = now.view, item, ...rest } = { ...kept, ...changes };
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value)).toString();
  return `#${view}${item ? `/${encodeURIComponent(item)}` : ""}${query && `?${query}`}`;
}

// With `replace`, Back skips this step.
export function go(changes, { replace = false } = {}) {
  const next = address(changes);
  if (next === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", next);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const everywhere = () => place().project === ALL_PROJECTS;

// The changes that open a session: at a message, if one is given, with `words` marked in it.
export const inSession = ({ session, host, message }, words) => ({
  view: "sessions",
  item: `${host}:${session}`,
  message,
  words: words?.slice(0, 300),
});
