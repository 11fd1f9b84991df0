// Keys and clicks take their turns, and each counts only for a screen that the person can have seen.

import {$} from "./dom.js";

// A screen that has been up for less than this was not the one that a key was meant for.
const GLANCE = 300;
const waiting = [];
let running = null, last = null;  // inputs: {name, run, at}, and once it has been sent, when its result was shown
let refusedAt = -Infinity, busy = false;

export const isBusy = () => busy;

export function input(name, run) {
  waiting.push({name, run, at: performance.now()});
  proceed();
}

function proceed() {
  while (!busy && !running && waiting.length) {
    const next = waiting.shift();
    if (next.at < refusedAt + GLANCE) continue;  // the refusal stays on the screen, to be read
    if (next.name === last?.name && next.at < last.shownAt + GLANCE) {
      $("problem").textContent = "A double press counts once.";
      continue;
    }
    running = last = next;
    try { next.run(); } finally { running = null; }
  }
}

// `work` talks to the server, and says whether it was refused. If it was `single`, its input may not repeat.
export async function exclusively(work, single) {
  const cause = last;
  busy = $("main").ariaBusy = true;
  try {
    if (await work()) refusedAt = performance.now();
    if (single() && cause) cause.shownAt = performance.now();
  } finally {
    busy = false;
    proceed();
    $("main").ariaBusy = busy;
  }
}
