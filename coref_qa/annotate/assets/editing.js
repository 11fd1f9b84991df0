// What the keys and buttons of the whole text do.

import {$, button, count, fill, h, key, offer, quoted} from "./dom.js";
import {input} from "./inputs.js";
import {recall, remember} from "./memory.js";
import {choose, chosen, current, find, nextOf, select, selectWords, selectedSpan, selection} from "./selection.js";
import {badge, drawEntities, drawSheet, title} from "./sheet.js";
import {FRESH, act, look, tab} from "./tab.js";

let pending = null;  // a move or a merge that waits for its entity

export const isAiming = () => Boolean(pending);

const entityOf = (mention) => tab.state.sheet.entities[mention?.entity];
const ids = (mentions) => mentions.map(({id}) => id);
const unfinished = () => {
  const {documents, section: [own]} = tab.state;
  return [...documents.keys()].filter((n) => !documents[n].finished).sort((a, b) => (b > own) - (a > own))[0];
};

function edit(verb, fields) {
  const {guessed, section} = tab.state;
  return act({mode: "document", verb, guessed, ...fields}, {section});
}

export function drawText(moved, action) {
  drawSheet(tab.state);
  pending = null;
  $("filter").value = "";
  drawEntities(tab.state.sheet, "");
  const {identity, section: [own, part], last} = tab.state, place = `${identity} ${own}`;
  remember(`seen ${place}`, [...new Set([...recall(`seen ${place}`) ?? [], part])]);
  if (["undo", "redo"].includes(action?.verb)) choose(last.places.map(String).find(find) ?? null);
  else if (!selection.current && !action && find(recall(`chosen ${place}`))) choose(recall(`chosen ${place}`));
  else if (action?.mentions) choose((action.verb === "resize" ? action.targets : action.mentions)[0].join(), false);
  else if (moved && !current()) choose(null, false);
  else select({}, false);
  // The arrow keys go on from where the deleted mention was.
  if (action?.verb === "delete") choose(key(tab.state.sheet.mentions.findLast(({id}) => id[1] <= action.mentions[0][1])), false);
}

selection.onChange = () => {
  const {documents, section, sheet} = tab.state, {finished} = documents[section[0]];
  const mention = current(), entity = entityOf(mention), all = chosen(), span = selectedSpan();
  const overlaps = span && mention && span[1] < mention.id[2] && mention.id[1] < span[2];
  const free = !pending && !span;
  remember(`chosen ${tab.state.identity} ${section[0]}`, key(mention) ?? null);
  offer({
    add: !pending && (span || (mention && !entity)), resize: !pending && overlaps && span.join() !== key(mention),
    delete: free && all.length, move: free && all.length, split: free && all.length, keep: free && mention,
    merge: free && entity, confirm: free && entity, name: free && entity, words: !pending, finish: !pending,
  }, "disabled");
  offer({cancel: pending || span || all.length, following: finished && unfinished() !== undefined});
  button("keep").ariaPressed = selection.kept.has(selection.current);
  button("words").ariaPressed = Boolean(span);
  $("finish").textContent = finished ? "Reopen" : "Mark as done";
  $("entities").classList.toggle("wanted", Boolean(pending));
  for (const node of $("entities").querySelectorAll("button")) node.ariaCurrent = sheet.entities[node.dataset.entity] === entity ? "true" : null;
  fill($("chosen"), describe(mention, entity, all, span));
};

function describe(mention, entity, all, span) {
  const these = all.length > 1 ? count(all.length, "mention") : all.length && quoted(all[0].text);
  if (pending) {
    return [pending === "move" ? ["Move ", these, " to"] : ["Merge ", badge(entity), " ", title(entity), " with"],
            " which entity? Click one of its mentions, or find it in the list."];
  }
  if (span) return `${count(span[2] - span[1], "word")} selected. ← → move the selection, and with Shift extend it.`;
  if (all.length > 1 || !mention) return these ? [these, " chosen."] : "Click a mention or press →. Select words to add one.";
  if (!entity) return [these, " is a candidate: the model considered it, but did not keep it."];
  return [these, mention.guess ? " is guessed to be in " : " is in ", badge(entity), " ", title(entity), mention.passed && ". You passed over it."];
}

function ask(verb) {
  pending = verb;
  select({}, false);
  $("filter").focus({preventScroll: true});
}

// What a Done would settle although it is not on the screen.
function unseen() {
  const {identity, section: [own], sheet: {unchecked: {parts, hidden}}} = tab.state, seen = recall(`seen ${identity} ${own}`) ?? [];
  const others = [...parts.keys()].filter((part) => !seen.includes(part)), mentions = others.reduce((sum, part) => sum + parts[part], 0);
  return [
    parts.length > 1 && `This marks all ${parts.length} parts of the document as done.`,
    others.length > 0 && `Never shown here: part${others.length > 1 ? "s" : ""} ${others.map((part) => part + 1).join(", ")}, with ${count(mentions, "mention")}.`,
    hidden > 0 && `Hidden, and so left out: ${count(hidden, "guessed link")}. Choose “With guesses” to see them.`,
  ].filter(Boolean);
}

function aim(target) {
  edit(pending, {mentions: ids(pending === "move" ? chosen() : [current()]), targets: [target.id]});
  $("main").focus({preventScroll: true});
}

export const EDITS = {
  add: () => edit("add", {mentions: [selectedSpan() ?? current().id]}),
  resize: () => edit("resize", {mentions: [current().id], targets: [selectedSpan()]}),
  delete: () => edit("delete", {mentions: ids(chosen())}),
  split: () => edit("split", {mentions: ids(chosen())}),
  confirm: () => edit("confirm", {mentions: [current().id]}),
  move: () => ask("move"),
  merge: () => ask("merge"),
  words: selectWords,
  keep() {
    if (!selection.kept.delete(selection.current)) selection.kept.add(selection.current);
    select({});
  },
  name() {
    $("name").value = entityOf(current()).name;
    $("naming").showModal();
    $("name").select();
  },
  finish() {
    const [document] = tab.state.section;
    if (tab.state.documents[document].finished) return edit("reopen", {document});
    if (!unseen().length) return edit("finish", {document});
    fill($("unseen"), unseen().map((line) => h("p", {}, line)));
    $("finishing").showModal();
  },
  following: () => look({...FRESH, document: tab.view.document === null ? null : unfinished(), section: [unfinished(), 0]}),
  cancel() {
    if (pending) pending = null;
    else if (selection.words) selection.words = null;
    else choose(null);
    getSelection().removeAllRanges();
    drawEntities(tab.state.sheet, $("filter").value = "");
    select({}, false);
    $("main").focus({preventScroll: true});
  },
};

$("text").addEventListener("click", (event) => getSelection().isCollapsed && input(`text ${event.timeStamp}`, () => clicked(event)));

function clicked(event) {
  // A word of the mention that is aimed at means that mention, and not a candidate within it.
  const own = ((pending && event.target.closest(".m:not(.candidate)")) || event.target.closest(".m"))?.dataset.id;
  if (own && !find(own)) return;
  if (pending) return own && aim(find(own));
  // After "Choose more", or with Ctrl held, a click adds to the choice.
  if (!own || !(event.ctrlKey || event.metaKey || selection.kept.has(selection.current))) return choose(own, false);
  if (current()) selection.kept.add(selection.current);
  if (!selection.kept.delete(own)) selection.kept.add(own);
  select({current: [...selection.kept].at(-1), words: null}, false);
}

$("entities").addEventListener("click", (event) => {
  const number = event.target.closest("button")?.dataset.entity;
  const entity = tab.state.sheet.entities[number];
  if (entity) input(`entity ${entity.number}`, () => {
    const at = tab.state.sheet.entities.findIndex((own) => own.number === entity.number);
    if (at < 0) return;
    if (pending) return aim(tab.state.sheet.entities[at]);
    choose(key(nextOf(at)));
    $("main").focus({preventScroll: true});
  });
});

$("filter").addEventListener("input", () => {
  drawEntities(tab.state.sheet, $("filter").value);
  selection.onChange();
});

$("filter").addEventListener("keydown", (event) => {
  const action = {Enter: () => $("entities").querySelector("button")?.click(), Escape: EDITS.cancel}[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
});

$("naming").addEventListener("submit", (event) => {
  if (event.submitter?.value !== "cancel") input("name", () => edit("name", {mentions: [current().id], name: $("name").value}));
});

$("finishing").addEventListener("submit", (event) => {
  if (event.submitter?.value === "done") input("done", () => edit("finish", {document: tab.state.section[0]}));
});
