// Text that was typed and not saved, by the memory's id. It may hold a secret, and browsers write
// sessionStorage to disk, as they do any text box without autocomplete="off".
export const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
