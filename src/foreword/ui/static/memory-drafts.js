// Text that was typed and not saved. It lasts as long as the browser's tab.

export const draftOf = (id) => JSON.parse(sessionStorage.getItem(`draft ${id}`));
export const keepDraft = (id, draft) => sessionStorage.setItem(`draft ${id}`, JSON.stringify(draft));
export const dropDraft = (id) => sessionStorage.removeItem(`draft ${id}`);
