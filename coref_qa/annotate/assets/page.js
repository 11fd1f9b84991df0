// Starts the page, and sends each key and click to the part that it is for.

import {ANSWERS, pick, withdraw} from "./answering.js";
import {drawClusters, dropChoice, focusChip, neighbour, stay} from "./clusters.js";
import {$, key} from "./dom.js";
import {openExport} from "./download.js";
import {EDITS, drawText} from "./editing.js";
import {drawQuestion} from "./question.js";
import {choose, move} from "./selection.js";
import {drawNotice, drawProgress, drawTimes} from "./status.js";
import {FRESH, act, clock, look, tab} from "./tab.js";

const MODES = ["pair", "cluster", "document"];
const whole = () => tab.view.mode === "document";
const subject = ({question, sheet, section}) => [question?.mode, key(question?.a), key(question?.b), sheet && section].join();
let typing = false;  // the last input was a key, and not a pointer

tab.onState = (before, action) => {
  const {state, view} = tab, moved = !before || subject(state) !== subject(before);
  for (const node of document.querySelectorAll("[data-for]")) node.hidden = (node.dataset.for === "text") !== whole();
  drawProgress(state, view);
  drawNotice(state);
  if (whole()) {
    drawText(moved, action);
  } else {
    drawQuestion(state, view);
    drawClusters();
  }
  history.replaceState(null, "", `#${view.mode}`);
  if (!moved && state.revision === before.revision) return;
  clock.resume(0);
  // Focus left on an answer button would let Enter answer a question that nobody has read.
  if (action || !(typing && document.activeElement.matches("select"))) $("main").focus({preventScroll: true});
  if (moved) {
    $("main").scrollTop = 0;
    scrollTo(0, 0);
  }
};

function enter(mode) {
  const section = mode === "document" && (tab.state.question || whole()) ? stay() : {};
  return look({...FRESH, ...section, mode});
}

function step(verb) {
  act({mode: tab.view.mode, verb}, {...FRESH, ...(whole() && stay())});
}

const ACTIONS = {
  ...ANSWERS,
  ...EDITS,
  undo: () => step("undo"),
  redo: () => step("redo"),
  async inText() {
    const {a, b = a} = tab.state.question;
    if (await look({...FRESH, mode: "document", section: [b.id[0], b.part]})) choose(key(b));
  },
  times() { drawTimes(tab.state); $("times").showModal(); clock.resume(); },
  export() { openExport(tab.state.targets); clock.resume(); },
};

// A layout that types another script, or symbols on its digit row, still has the keys in their places.
function keyOf(event) {
  const place = event.code.match(/^(?:Key|Digit)(.)$/)?.[1];
  const name = (place && !/^[a-z0-9]$/i.test(event.key) ? place : event.key).toLowerCase();
  return name === " " ? "space" : name;
}

// A key does what its button does, so it works exactly when the button is there.
function pressButton(shortcut) {
  const node = [...document.querySelectorAll("[data-do]")].find((node) =>
    node.ariaKeyShortcuts.toLowerCase().split(" ").includes(shortcut) && node.checkVisibility() && !node.disabled);
  if (node && !tab.busy) ACTIONS[node.dataset.do](true);
  return Boolean(node);
}

// True if the key was one of the page's.
function press(event) {
  const pressed = keyOf(event), {target} = event, letter = /^[a-z]$/.test(pressed);
  if (document.querySelector("dialog[open]")) {
    return $("conflict").open && /^[1-9]$/.test(pressed) && !event.repeat && (withdraw(pressed - 1), true);
  }
  if (target.matches("input") || (target.matches("select") && pressed.length > 1)) return false;
  if (target.matches("button") && pressed === "space") return false;
  const next = target.matches("[data-mention]") && neighbour(target, pressed);
  if (next) focusChip(next);
  else if (whole() && move(pressed, event.shiftKey)) $("main").focus({preventScroll: true});
  else if (event.repeat) return false;
  else if (pressed === "m") enter(MODES[(MODES.indexOf(tab.view.mode) + 1) % MODES.length]);
  else if (pressed === "c") whole() ? $("filter").focus() : focusChip();
  else if (/^[1-9]$/.test(pressed)) pick(pressed - 1);
  else return (pressed === "escape" && !whole() && dropChoice()) || pressButton(letter && event.shiftKey ? `shift+${pressed}` : pressed);
  return true;
}

document.addEventListener("keydown", (event) => {
  typing = true;
  if (tab.state && !(event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) && press(event)) event.preventDefault();
});
document.addEventListener("pointerdown", () => (typing = false));

document.addEventListener("click", (event) => {
  const node = event.target.closest("button");
  if (!node || !tab.state || tab.busy) return;
  const {do: name, choice, link, mode, guesses} = node.dataset;
  // The second half of a double click would land on the next question.
  if (event.detail > 1 && (choice || link || node.matches(".answers > *, [data-do^=drop], [data-do$=do]"))) return;
  if (name) ACTIONS[name](event.detail === 0);
  else if (choice) pick(choice);
  else if (link) withdraw(link);
  else if (mode) enter(mode);
  else if (guesses) look({guesses: guesses === "true"});
});

$("document").addEventListener("change", ({target: {value}}) => {
  const number = value === "" ? null : Number(value);
  look({...FRESH, document: number, section: whole() ? [number, 0] : null});
});
$("part").addEventListener("change", ({target: {value}}) => look({section: [tab.state.section[0], Number(value)]}));

look({mode: MODES.find((mode) => location.hash === `#${mode}`) ?? null});
