// What is chosen in the whole text: mentions, and a run of words.

import {$, key} from "./dom.js";
import {tab} from "./tab.js";

export const selection = {
  current: null,    // a mention's key
  kept: new Set(),  // those chosen along with it
  words: null,      // {anchor, head}: the first and last word, in either order
  onChange() {},
};

const mentions = () => tab.state.sheet.mentions;
export const find = (own) => mentions().find((mention) => key(mention) === own);
export const current = () => find(selection.current);
export const chosen = () => mentions().filter((mention) => key(mention) === selection.current || selection.kept.has(key(mention)));

export function selectedSpan() {
  if (!selection.words) return null;
  const {anchor, head} = selection.words;
  return [tab.state.section[0], Math.min(anchor, head), Math.max(anchor, head) + 1];
}

export function select(changes, reveal = true) {
  Object.assign(selection, changes);
  const [, start, end] = selectedSpan() ?? [], own = new Set(chosen().map(key)), entity = current()?.entity;
  const kin = new Set(mentions().filter((mention) => entity !== null && mention.entity === entity).map(key));
  for (const node of $("text").querySelectorAll(".m")) {
    node.ariaCurrent = own.has(node.dataset.id) ? "true" : null;
    node.classList.toggle("kin", kin.has(node.dataset.id));
  }
  for (const node of $("text").querySelectorAll("[data-word]")) {
    node.classList.toggle("selected", start <= node.dataset.word && node.dataset.word < end);
  }
  const focus = selection.words ? `[data-word="${selection.words.head}"]` : `[data-id="${selection.current}"]`;
  if (reveal) $("text").querySelector(focus)?.scrollIntoView({block: "nearest"});
  selection.onChange();
}

export function choose(own, reveal = true) {
  getSelection().removeAllRanges();
  select({current: own, kept: new Set(), words: null}, reveal);
}

function bounds() {
  const {paragraphs} = tab.state.sheet, last = paragraphs.at(-1);
  return last && [paragraphs[0].start, last.start + last.words.length - 1];
}

export function selectWords() {
  if (selection.words || !bounds()) return select({words: null});
  const [, start = bounds()[0], end = start + 1] = current()?.id ?? [];
  select({words: {anchor: start, head: end - 1}});
}

function moveWords(pressed, extend) {
  const {sentences} = tab.state.sheet, [first, last] = bounds(), {anchor, head} = selection.words;
  const from = extend ? head : (pressed === "arrowleft" ? Math.min : Math.max)(anchor, head);
  const wanted = {
    arrowleft: from - 1, arrowright: from + 1, home: first, end: last,
    arrowup: sentences.findLast((word) => word < head) ?? first, arrowdown: sentences.find((word) => word > head) ?? last,
  }[pressed];
  const word = Math.max(first, Math.min(last, wanted));
  getSelection().removeAllRanges();
  select({words: {anchor: extend ? anchor : word, head: word}});
}

export function nextOf(entity, step = 1) {
  const own = mentions().filter((mention) => mention.entity === entity), at = own.indexOf(current());
  return own.at(at < 0 ? 0 : (at + step) % own.length);
}

// True if the key was one for moving about.
export function move(pressed, extend) {
  if (!/^(arrow.*|home|end)$/.test(pressed)) return false;
  if (selection.words) return moveWords(pressed, extend), true;
  const all = mentions(), at = all.indexOf(current());
  const next = at < 0 && pressed !== "end" ? all[0] : {
    arrowleft: all[at - 1], arrowright: all[at + 1], home: all[0], end: all.at(-1),
    arrowup: nextOf(all[at]?.entity, -1), arrowdown: nextOf(all[at]?.entity),
  }[pressed];
  if (next) select({current: key(next)});
  return true;
}

// The words that a drag, a double click or a long press has taken at least one letter of.
document.addEventListener("selectionchange", () => {
  if (!tab.state?.sheet || getSelection().isCollapsed) return;
  const range = getSelection().getRangeAt(0);
  const touched = [...$("text").querySelectorAll("[data-word]")].filter(({firstChild: text}) => {
    const word = new Range();
    word.selectNodeContents(text);
    return range.compareBoundaryPoints(Range.END_TO_START, word) < 0 && range.compareBoundaryPoints(Range.START_TO_END, word) > 0;
  }).map((node) => Number(node.dataset.word));
  if (touched.length) select({words: {anchor: touched[0], head: touched.at(-1)}}, false);
});
