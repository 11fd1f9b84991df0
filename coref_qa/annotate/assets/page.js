// What keys and clicks do. The server holds every answer; this holds only what is being looked at.

import {openExport} from "./download.js";
import {$, button, drawClusters, drawConflict, drawHint, drawNotice, drawProgress, drawQuestion} from "./draw.js";

const FRESH = {pair: null, section: null, wider: 0, longer: 0};
let view = {mode: location.hash === "#cluster" ? "cluster" : "pair", clusters: "confirmed", ...FRESH};
let state = null;
let busy = false;
let chosen = null;   // the first of two mentions picked from the cluster list
let dispute = null;  // an answer that waits for a withdrawal, and the chain that it contradicts

// Time spent on this question, leaving out time in other tabs and in the times and export dialogues.
const away = () => document.hidden || $("times").open || $("export").open;
const clock = {
  banked: 0, since: null,
  read() { return Math.round(this.banked + (this.since === null ? 0 : performance.now() - this.since)); },
  resume(banked) { this.banked = banked; this.since = away() ? null : performance.now(); },
};
const tick = () => clock.resume(clock.read());
document.addEventListener("visibilitychange", tick);
for (const id of ["times", "export"]) $(id).addEventListener("close", tick);

const identity = ({revision, question}) => [revision, question?.mode, question?.a.id, question?.b?.id].join();

function show(next) {
  if (state && next.checksum !== state.checksum) return location.reload();
  const moved = !state || identity(next) !== identity(state);
  state = next;
  drawQuestion(state, view.mode);
  drawProgress(state);
  drawClusters(state, chosen);
  drawNotice(state.last);
  for (const key of ["mode", "clusters"]) {
    for (const node of document.querySelectorAll(`[data-${key}]`)) node.ariaPressed = node.dataset[key] === view[key];
  }
  history.replaceState(null, "", `#${view.mode}`);
  if (moved) {
    clock.resume(0);
    // Focus left on an answer button would let Enter answer a question that nobody has read.
    $("main").focus({preventScroll: true});
    $("main").scrollTop = 0;
    scrollTo(0, 0);
  }
}

// One request at a time: a key pressed meanwhile was meant for the question that is going away.
async function send(changes, entry) {
  if (busy) return;
  busy = $("main").ariaBusy = true;
  const wanted = {...view, ...changes};
  try {
    const response = await fetch(entry ? "/log" : "/state", {
      method: "POST",
      headers: {"Content-Type": "application/json"},
      body: JSON.stringify(entry ? {checksum: state.checksum, revision: state.revision, entry, view: wanted} : wanted),
    });
    const reply = await response.json();
    $("problem").textContent = reply.error ?? "";
    if (reply.state) {
      view = wanted;
      show(reply.state);
    } else if (reply.conflict) {
      dispute = {entry, chain: reply.conflict.chain};
      drawConflict(reply.conflict, entry.withdrawn.length);
      $("conflict").showModal();
    } else if (state) {
      drawClusters(state, chosen);
    }
  } catch {
    const fate = entry ? "Your last answer may not be stored. " : "";
    $("problem").textContent = `The server does not answer. ${fate}Start it again, then repeat what you did.`;
  } finally {
    busy = $("main").ariaBusy = false;
  }
}

function answer(verdict, others) {
  const {mode, a, b, choices} = state.question;
  others ??= b ? [b] : choices;
  send(FRESH, {mode, verdict, mention: a.id, others: others.map(({id}) => id), withdrawn: [], milliseconds: clock.read()});
}

function withdraw(position) {
  const link = dispute.chain[position];
  if (!link || busy) return;
  $("conflict").close();
  const withdrawn = [...dispute.entry.withdrawn, [link.a.id, link.b.id]];
  send(FRESH, {...dispute.entry, withdrawn, milliseconds: clock.read()});
}

function choose(node) {
  if (busy) return;
  const [first, id] = [chosen, Number(node.dataset.mention)];
  chosen = first ? null : {id, text: node.textContent};
  node.ariaPressed = Boolean(chosen);
  drawHint(chosen);
  if (first && first.id !== id) send({...FRESH, section: state.section, pair: [first.id, id]});
}

function focusChip(node) {
  if (!node) return;
  for (const other of $("clusters").querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
  node.tabIndex = 0;
  node.focus();
}

function neighbour(node, key) {
  const chips = [...$("clusters").querySelectorAll("button")];
  const lists = [...$("clusters").querySelectorAll("ul")];
  const [at, row] = [chips.indexOf(node), lists.indexOf(node.closest("ul"))];
  const first = (list) => list?.querySelector("button") ?? node;
  return {
    arrowleft: chips[at - 1], arrowright: chips[at + 1], home: chips[0], end: chips.at(-1),
    arrowup: first(lists[row - 1]), arrowdown: first(lists[row + 1]),
  }[key];
}

const ACTIONS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  u: () => answer("unsure"),
  z: () => send(FRESH, {mode: view.mode, verdict: "undo"}),
  w: () => send({wider: view.wider + 1}),
  l: () => send({longer: view.longer + 1}),
  m: () => send({...FRESH, mode: view.mode === "pair" ? "cluster" : "pair"}),
  c: () => focusChip($("clusters").querySelector("[tabindex='0']")),
  t() { $("times").showModal(); tick(); },
  e() { openExport(state.targets); tick(); },
  escape: () => send(FRESH),
};

function act(key) {
  const choice = state.question?.choices?.[key - 1];
  if (choice) answer("yes", [choice]);
  else if (key in ACTIONS && !button(key)?.hidden && !button(key)?.disabled) ACTIONS[key]();
  else return false;
  return true;
}

// A layout that types another script, or symbols on its digit row, still has the keys in their places.
function keyOf(event) {
  const place = event.code.match(/^(?:Key|Digit)(.)$/)?.[1];
  return (place && !/^[a-z0-9]$/i.test(event.key) ? place : event.key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (!state || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  const next = event.target.matches("[data-mention]") && neighbour(event.target, key);
  if (next) {
    focusChip(next);
  } else if (event.repeat || event.target.matches("select")) {
    return;
  } else if (document.querySelector("dialog[open]")) {
    if (!$("conflict").open || !/^[1-9]$/.test(key)) return;
    withdraw(key - 1);
  } else if (key === "escape" && chosen) {
    drawClusters(state, (chosen = null));
    $("main").focus();
  } else if (!act(key)) {
    return;
  }
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const node = event.target.closest("button");
  if (!node || !state) return;
  const {key, choice, link, mention, mode, clusters} = node.dataset;
  // The second half of a double click would land on the next question.
  if (event.detail > 1 && (choice || link || ["y", "n", "u"].includes(key))) return;
  if (key) act(key);
  else if (choice) act(Number(choice) + 1);
  else if (link) withdraw(link);
  else if (mention) choose(node);
  else if (mode) send({...FRESH, mode});
  else if (clusters) send({clusters});
});

$("section").addEventListener("change", () => send({section: Number($("section").value)}));

send({});
