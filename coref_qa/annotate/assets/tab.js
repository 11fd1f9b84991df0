// Talking to the server. It holds every answer; a tab holds only what is being looked at.

import {$} from "./dom.js";

export const FRESH = {pair: null, section: null, passed: null, wider: 0, longer: 0};
// Nobody reads a question this fast, so the same action again is the second half of a double press.
const TOO_SOON = 300;
const ID = crypto.randomUUID();

export const tab = {
  view: {mode: null, guesses: null, by_doubt: true, document: null, ...FRESH},
  state: null,
  busy: false,
  onState() {},
  onConflict() {},
};
let previous = {verb: null, at: 0};

// Time spent on this question, leaving out time in other tabs and in the times and export dialogues.
const away = () => document.hidden || $("times").open || $("export").open;
export const clock = {
  banked: 0, since: null,
  read() { return Math.round(this.banked + (this.since === null ? 0 : performance.now() - this.since)); },
  resume(banked = this.read()) { this.banked = banked; this.since = away() ? null : performance.now(); },
};
document.addEventListener("visibilitychange", () => clock.resume());
for (const id of ["times", "export"]) $(id).addEventListener("close", () => clock.resume());

export const look = (changes) => send(changes);

export async function act(action, changes = {}) {
  const verb = action.verb.replace("reopen", "finish");  // they share a key
  if (tab.busy) return;
  if (verb === previous.verb && performance.now() - previous.at < TOO_SOON) {
    $("problem").textContent = "A double press counts once.";
    return;
  }
  const stored = await send(changes, action);
  if (stored) previous = {verb, at: performance.now()};
  return stored;
}

// One request at a time: a key pressed meanwhile was meant for the screen that is going away.
async function send(changes, action) {
  if (tab.busy) return false;
  tab.busy = $("main").ariaBusy = true;
  const view = {...tab.view, ...changes}, {identity, revision, sheet} = tab.state ?? {};
  // An edit is about the entities on the screen, so the server checks that it has the same ones.
  const seen = action && "guessed" in action ? sheet.fingerprint : null;
  let reply;
  try {
    const response = await fetch(action ? "/log" : "/state", {
      method: "POST",
      headers: {"Content-Type": "application/json"},
      body: JSON.stringify(action ? {identity, revision, tab: ID, action, view, seen, milliseconds: clock.read()} : view),
    });
    reply = await response.json();
  } catch {
    const fate = action ? "Your last answer may not be stored. " : "";
    reply = {error: `The server does not answer. ${fate}Start it again, then repeat what you did.`};
  }
  $("problem").textContent = reply.error ?? "";
  try {
    if (reply.state && tab.state && reply.state.identity !== identity) return location.reload();
    if (reply.conflict) tab.onConflict(reply.conflict, action);
    const before = tab.state;
    if (reply.state) Object.assign(tab, {view: {...view, mode: reply.state.mode}, state: reply.state});
    if (tab.state && !reply.conflict) tab.onState(before, reply.error ? null : action);
  } finally {
    tab.busy = $("main").ariaBusy = false;
  }
  return Boolean(reply.state && !reply.error);
}
