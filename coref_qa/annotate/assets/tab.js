// Talking to the server. It holds every answer; a tab holds only what is being looked at.

import {$} from "./dom.js";
import {exclusively} from "./inputs.js";
import {recall, remember} from "./memory.js";

export const FRESH = {pair: null, section: null, passed: null, wider: 0, longer: 0};
export const START = {mode: null, guesses: null, by_doubt: true, document: null, ...FRESH};
const PATIENCE = 3000, GIVE_UP = 120000;

export const tab = {
  id: recall("tab") ?? remember("tab", crypto.randomUUID()),
  view: START,
  state: null,
  onState() {},
  onConflict() {},
};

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
export const act = (action, changes = {}) => send(changes, action);

async function send(changes, action) {
  const stepping = ["undo", "redo"].includes(action?.verb);
  let reply;
  await exclusively(async () => {
    const view = {...tab.view, ...changes}, before = tab.state;
    reply = await request(view, action);
    $("problem").textContent = reply.error ?? "";
    if (reply.state && before && reply.state.identity !== before.identity) return location.reload(), true;
    if (reply.conflict) return tab.onConflict(reply.conflict, action), true;
    if (reply.state) {
      const {mode, document, section} = tab.state = reply.state;
      tab.view = {...view, mode, document, ...((stepping || mode === "document") && {section})};
      remember("view", {identity: tab.state.identity, view: tab.view});
    }
    if (tab.state) tab.onState(before, reply.error ? null : action);
    return Boolean(action && reply.error && reply.state);
  }, () => action && !stepping && !reply.error);
  return Boolean(reply.state && !reply.error);
}

// An action names the revision that it was taken on, so one that is sent again is stored once.
async function request(view, action) {
  const {identity, revision, sheet} = tab.state ?? {};
  // An edit is about the entities on the screen, so the server checks that it has the same ones.
  const seen = action && "guessed" in action ? sheet?.fingerprint : null;
  const slow = setTimeout(() => ($("problem").textContent = "The server has not answered yet. Waiting for it…"), PATIENCE);
  try {
    const response = await fetch(action ? "/log" : "/state", {
      method: "POST",
      headers: {"Content-Type": "application/json"},
      body: JSON.stringify(action ? {identity, revision, tab: tab.id, action, view, seen, milliseconds: clock.read()} : view),
      signal: AbortSignal.timeout(GIVE_UP),
    });
    return await response.json();
  } catch {
    const fate = action ? "Your last answer may not be stored. " : "";
    return {error: `The server does not answer. ${fate}Start it again, then repeat what you did.`};
  } finally {
    clearTimeout(slow);
  }
}
