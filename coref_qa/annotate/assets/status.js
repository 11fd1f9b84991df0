// Drawing what every mode shares: progress, the choice of document, the last action and the times.

import {$, bdi, count, fill, h, listed, offer, quoted} from "./dom.js";

const sum = (documents, field) => documents.reduce((total, document) => total + document[field], 0);

export function drawProgress({project, answers, documents, section, parts, guessed, can_undo, can_redo}, view) {
  $("project").textContent = project;
  document.title = `${project} · coref-qa annotate`;
  const [covered, mentions, finished] = ["covered", "mentions", "finished"].map((field) => sum(documents, field));
  Object.assign($("bar"), {max: mentions, value: covered});
  $("progress").textContent = `${count(answers, "answer")} · ${covered.toLocaleString("en")} of ${count(mentions, "mention")} covered` +
    ` · ${finished} of ${count(documents.length, "document")} done`;
  const whole = view.mode === "document";
  // An option holds no markup, so these marks isolate an id that runs from right to left. Others go without, to be found by typing.
  const isolated = (id) => (/[\u0590-\u08ff\u200f\u202a-\u202e\u2066-\u2069\ufb1d-\ufeff]/.test(id) ? `\u2068${id}\u2069` : id);
  fill($("document"), !whole && new Option("All documents", ""), documents.map(({id, finished, covered, mentions}, n) =>
    new Option(`${isolated(id)} · ${finished ? "done ✓" : `${covered} of ${mentions}`}`, n)));
  $("document").value = whole ? section[0] : view.document ?? "";
  fill($("part"), Array.from({length: parts}, (_, n) => new Option(`part ${n + 1} of ${parts}`, n)));
  Object.assign($("part"), {value: section[1], hidden: parts < 2});
  fill($("side-title"), whole ? "Entities of " : "Clusters of ", bdi(documents[section[0]].id));
  for (const node of document.querySelectorAll("[data-mode]")) node.ariaPressed = node.dataset.mode === view.mode;
  for (const node of document.querySelectorAll("[data-guesses]")) node.ariaPressed = node.dataset.guesses === `${guessed}`;
  offer({undo: can_undo, redo: can_redo}, "disabled");
}

export function drawTimes({times}) {
  const time = (seconds) => (seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`);
  const rows = Object.entries(times).map(([mode, row]) => h("tr", {}, h("th", {scope: "row"}, mode),
    Object.entries(row).map(([name, value]) => h("td", {}, name.endsWith("seconds") ? time(value) : `${value}`))));
  fill($("rows"), rows.length ? rows : h("tr", {}, h("td", {colspan: 9}, "No answers yet.")));
}

function deed({verb, mentions, targets, name, document}) {
  const these = mentions.length > 3 ? count(mentions.length, "mention") : ["“", listed(mentions), "”"], that = quoted(targets[0] ?? "");
  return {
    add: ["added ", these], resize: [these, " became ", that], delete: [these, " is no mention"],
    move: ["moved only ", these, " to the entity of ", that], split: ["made an entity of ", these],
    merge: ["merged the entities of ", these, " and ", that], confirm: ["confirmed the entity of ", these],
    name: name.trim() ? ["named an entity ", quoted(name)] : ["took the name from the entity of ", these],
    finish: [bdi(document), " is done, as it was shown"], reopen: ["reopened ", bdi(document)],
  }[verb] ?? [h("b", {}, verb), " for ", these, targets.length > 0 && [" and ", targets.length > 1 ? `${targets.length} clusters` : that]];
}

export function drawNotice({last}, tab) {
  const undone = last?.fate === "Undone", stepped = last && last.fate !== "Stored";
  fill($("notice"), last && [`${last.fate}: `, deed(last), ".",
    stepped && [" That was in ", bdi(last.document), last.tab === tab ? "." : ", and was done in another tab."],
    !undone && last.verb === "yes" && ` Their cluster now has ${last.size} mentions.`,
    last.withdrawn > 0 && ` ${count(last.withdrawn, "earlier answer")} ${undone ? "restored" : "withdrawn"}.`]);
}
