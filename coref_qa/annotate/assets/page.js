// Starts the page, and sends each key and click to the part that it is for.

import {ANSWERS, pick, withdraw} from "./answering.js";
import {drawClusters, dropChoice, focusChip, neighbour, stay} from "./clusters.js";
import {$, key} from "./dom.js";
import {openExport} from "./download.js";
import {EDITS, drawText, isAiming} from "./editing.js";
import {input, isBusy} from "./inputs.js";
import {recall} from "./memory.js";
import {drawQuestion} from "./question.js";
import {choose, move} from "./selection.js";
import {drawNotice, drawProgress, drawTimes} from "./status.js";
import {FRESH, START, act, clock, look, tab} from "./tab.js";

const MODES = ["pair", "cluster", "document"];
const whole = () => tab.view.mode === "document";
const subject = ({question, sheet, section}) => [question?.mode, key(question?.a), key(question?.b), sheet && section].join();
let typing = false;  // the last input was a key, and not a pointer

tab.onState = (before, action) => {
  const {state, view} = tab, moved = !before || subject(state) !== subject(before);
  for (const node of document.querySelectorAll("[data-for]")) node.hidden = (node.dataset.for === "text") !== whole();
  drawProgress(state, view);
  drawNotice(state, tab.id);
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
  if (node) ACTIONS[node.dataset.do]();
  return Boolean(node);
}

// A key that had to wait for its turn, and finds that a field has the focus by then.
function type(field, {key, code}) {
  if (key === "Enter" && field.form) return field.form.requestSubmit();
  if (key === "Enter" || key === "Escape") return field.dispatchEvent(new KeyboardEvent("keydown", {key, code, cancelable: true}));
  if (key === "Backspace") field.value = field.value.slice(0, -1);
  else if ([...key].length === 1) field.setRangeText(key, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input"));
}

// True if the key was one of the page's.
function press(event) {
  const pressed = keyOf(event), target = document.activeElement, letter = /^[a-z]$/.test(pressed);
  if (target.matches("input")) return type(target, event), true;
  if ($("conflict").open) return /^[1-9]$/.test(pressed) && !event.repeat && (withdraw(pressed - 1), true);
  if (document.querySelector("dialog[open]")) return false;
  if (whole() && isAiming() && [...event.key].length === 1) return $("filter").focus(), type($("filter"), event), true;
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
  if (!tab.state || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (event.target.matches("select") && event.key === "Escape") $("main").focus({preventScroll: true});
  // What is typed into a field or a list is the browser's.
  if (event.target.matches("input, select") || /^(Shift|Tab|F\d+)$/.test(event.key)) return;
  if (isBusy()) event.preventDefault();
  input(`${event.shiftKey} ${keyOf(event)}`, () => press(event) && event.preventDefault());
});
document.addEventListener("pointerdown", () => (typing = false));

document.addEventListener("click", (event) => {
  const node = event.target.closest("button"), {do: name, choice, link, mode, guesses} = node?.dataset ?? {};
  if (!tab.state || !(name || choice || link || mode || guesses)) return;
  // The second half of a double click would land on the next question.
  if (event.detail > 1 && (choice || link || node.matches(".answers > *, [data-do^=drop]"))) return;
  input(`click ${[name, choice, link, mode, guesses]}`, () => {
    if (name) !node.disabled && node.checkVisibility() && ACTIONS[name]();
    else if (choice) pick(choice);
    else if (link) withdraw(link);
    else if (mode) enter(mode);
    else look({guesses: guesses === "true"});
  });
});

$("document").addEventListener("change", ({target: {value}}) => input("document", () => {
  const number = value === "" ? null : Number(value);
  look({...FRESH, document: number, section: whole() ? [number, 0] : null});
}));
$("part").addEventListener("change", ({target: {value}}) => input("part", () => look({section: [tab.state.section[0], Number(value)]})));

async function open() {
  const mode = MODES.find((mode) => location.hash === `#${mode}`) ?? null, kept = recall("view");
  const same = kept && (mode ?? kept.view.mode) === kept.view.mode;
  // Another project may be served here by now, in which that place means nothing.
  if (!(same && await look(kept.view) && tab.state.identity === kept.identity)) look({...START, mode});
}

open();
