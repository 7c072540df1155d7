// Marks the words that a search matched.
import { el } from "./elements.js";

const WORD = /[\p{L}\p{M}\p{N}]+/gu;

// A word may be a part of an identifier, as Headers is of parseHeaders, but not of a longer word.
function isWhole({ 0: word, index, input }) {
  const startsInside = /^\p{Cased}\p{Ll}/u.test((input[index - 1] ?? " ") + word);
  return !startsInside && !/^\p{Ll}/u.test(input[index + word.length] ?? "");
}

// Wraps each of `words` (a string, or a list) in a <mark>, in all text below `root`.
export function mark(root, words) {
  const terms = [words ?? []].flat().join(" ").match(WORD);
  if (!terms) return root;
  const wanted = new RegExp(terms.sort((a, b) => b.length - a.length).join("|"), "giu");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    for (const match of [...text.data.matchAll(wanted)].filter(isWhole).reverse()) {
      const found = text.splitText(match.index);
      found.splitText(match[0].length);
      found.replaceWith(el("mark", {}, match[0]));
    }
  }
  return root;
}

const NEARBY_PIXELS = 50;
const NEARBY_MARKS = 60;
const SENTENCE_WORDS = 6;

// The mark below `root` at which most of the words come together. If they are a whole sentence's,
// such as a memory's, the stray ones elsewhere lose their marks.
export function bestMark(root) {
  const marks = [...root.querySelectorAll("mark")].map((node) => ({
    node,
    word: node.textContent.toLowerCase(),
    top: node.getBoundingClientRect().top,
  }));
  const wordsOf = (group) => [...new Set(group.map(({ word }) => word))];
  const weight = (group) => wordsOf(group).join("").length;
  const groups = marks.map(({ top }, index) =>
    marks.slice(index, index + NEARBY_MARKS).filter((next) => next.top - top < NEARBY_PIXELS),
  );
  const best = groups.reduce((a, b) => (weight(b) > weight(a) ? b : a), []);
  if (wordsOf(best).length >= SENTENCE_WORDS) {
    for (const one of marks) if (!best.includes(one)) one.node.replaceWith(one.node.textContent);
  }
  return best[0]?.node;
}
