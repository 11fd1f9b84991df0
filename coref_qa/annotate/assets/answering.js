// What the keys and buttons of a question do.

import {stay} from "./clusters.js";
import {$} from "./dom.js";
import {drawConflict} from "./question.js";
import {FRESH, act, look, tab} from "./tab.js";

let dispute = null;  // an answer that waits for a withdrawal, and the chain that it contradicts

// After a correction the list stays on its document, and those passed over go on from the same place.
const after = ({mode, passed}) => ({...FRESH, ...(mode === "review" && stay()), passed: tab.state.passed > 1 ? passed ?? null : null});

function say(verb, mentions, targets = []) {
  const {question} = tab.state, ids = (list) => list.map(({id}) => id);
  act({mode: question.mode, verb, mentions: ids(mentions), targets: ids(targets)}, after(question));
}

function answer(verb) {
  const {a, b, choices, passed} = tab.state.question;
  if (verb === "unsure" && passed !== undefined) look({...FRESH, passed: passed + 1});
  else say(verb, [a], b ? [b] : verb === "no" ? choices : []);
}

function only(own, other) {
  const {question} = tab.state;
  if (question.known === "yes") say("split", [question[own]]);
  else say("move", [question[own]], [question[other]]);
}

export function pick(position) {
  const {a, choices} = tab.state.question ?? {};
  if (choices?.[position]) say("yes", [a], [choices[position]]);
}

export function withdraw(position) {
  const link = dispute.chain[position];
  if (!link) return;
  $("conflict").close();
  const withdrawn = [...dispute.action.withdrawn ?? [], [link.a.id, link.b.id]];
  act({...dispute.action, withdrawn}, after(dispute.action));
}

tab.onConflict = (conflict, action) => {
  dispute = {action, chain: conflict.chain};
  drawConflict(conflict, action.withdrawn);
  $("conflict").showModal();
};

export const ANSWERS = {
  yes: () => answer("yes"),
  no: () => answer("no"),
  unsure: () => answer("unsure"),
  drop: () => say("delete", [tab.state.question.a]),
  dropB: () => say("delete", [tab.state.question.b]),
  onlyA: () => only("a", "b"),
  onlyB: () => only("b", "a"),
  wider: () => look({wider: tab.view.wider + 1}),
  longer: () => look({longer: tab.view.longer + 1}),
  passed: () => look({...FRESH, passed: (tab.state.question?.passed ?? -1) + 1}),
  order: () => look({...FRESH, by_doubt: !tab.view.by_doubt}),
  back: () => look({...FRESH, ...stay()}),
};
