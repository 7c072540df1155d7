// Calls to the page's server.
import { everywhere, place } from "./address.js";

const ROWS_A_CALL = 500;

export async function post(path, body = {}) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("Foreword does not answer. Run `foreword ui` again and open its new link.");
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  if (!isJson) throw new Error(await response.text());
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

// Runs an operation in the chosen project. Under All projects, that is the page's own folder.
export function call(operation, parameters = {}) {
  const in_project = everywhere() ? undefined : place().project;
  return post(`api/${operation}`, { in_project, ...parameters });
}

// The first `wanted` rows of an operation that takes `limit` and `offset` and gives a `total`.
export async function firstRows(operation, parameters, field, wanted) {
  const rows = [];
  for (;;) {
    const limit = Math.min(ROWS_A_CALL, wanted - rows.length);
    const page = await call(operation, { ...parameters, limit, offset: rows.length });
    rows.push(...page[field]);
    if (!page[field].length || rows.length >= Math.min(wanted, page.total)) {
      return { rows, total: page.total };
    }
  }
}
