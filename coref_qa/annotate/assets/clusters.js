// The list of clusters beside a question, from which any two mentions can be chosen.

import {$, bdi, classes, fill, h, key, quoted} from "./dom.js";
import {input} from "./inputs.js";
import {FRESH, look, tab} from "./tab.js";

let chosen = null;  // the first of the two

export const stay = () => ({section: tab.state.section});

export function drawClusters() {
  const {clusters, question} = tab.state, mentions = clusters.flatMap((cluster) => cluster.mentions);
  if (!mentions.some((mention) => key(mention) === key(chosen))) chosen = null;
  const alike = Map.groupBy(mentions, ({text}) => text.toLowerCase());

  function chip(mention) {
    const {text, title, guess, passed, dir, sentence, before, after} = mention;
    const twin = alike.get(text.toLowerCase()).length > 1;
    const node = h("button", {
      "data-mention": key(mention), "aria-pressed": key(mention) === key(chosen), tabindex: -1, title, dir,
      "aria-label": `${text}, sentence ${sentence}${guess ? " (guess)" : ""}`,
      class: classes({a: key(mention) === key(question?.a), b: key(mention) === key(question?.b), guess, passed}),
    }, twin && h("small", {}, h("sup", {}, `${sentence}`), before && `${before} `), h("span", {}, text),
       twin && after && h("small", {}, ` ${after}`));
    node.onclick = () => input("chip", () => choose(mention, node));
    return h("li", {}, node);
  }

  const linked = clusters.filter(({size}) => size > 1).map(({size, name, mentions}, n) => {
    const list = h("ul", {"aria-label": `Cluster of ${size}`}, name && h("li", {class: "name"}, bdi(name)), mentions.map(chip),
      size > mentions.length && h("li", {class: "note"}, `and ${size - mentions.length} elsewhere`));
    list.style.setProperty("--hue", (215 + n * 137.5) % 360);
    return list;
  });
  const alone = clusters.filter(({size}) => size === 1).map(({mentions}) => chip(mentions[0]));
  fill($("clusters"), linked, alone.length > 0 && [
    h("h3", {class: "label"}, "Not linked"), h("ul", {class: "alone", "aria-label": "Not linked"}, alone)]);
  $("clusters").querySelector("button")?.setAttribute("tabindex", 0);
  drawHint();
}

function drawHint() {
  fill($("hint"), chosen ? ["Now choose a mention to compare with ", quoted(chosen.text), "."]
                         : "Choose any two mentions to answer about them, or to correct a mistake.",
    $("clusters").querySelector(".guess") && " Dashed ones are guesses.");
}

function choose(mention, node) {
  const first = chosen;
  chosen = first ? null : mention;
  node.ariaPressed = Boolean(chosen);
  drawHint();
  if (first && key(first) !== key(mention)) look({...FRESH, ...stay(), pair: [first.id, mention.id]});
}

export function dropChoice() {
  if (!chosen) return false;
  chosen = null;
  drawClusters();
  $("main").focus();
  return true;
}

export function focusChip(node = $("clusters").querySelector("[tabindex='0']")) {
  if (!node) return;
  for (const other of $("clusters").querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
  node.tabIndex = 0;
  node.focus();
}

export function neighbour(node, pressed) {
  const chips = [...$("clusters").querySelectorAll("button")];
  const lists = [...$("clusters").querySelectorAll("ul")];
  const [at, row] = [chips.indexOf(node), lists.indexOf(node.closest("ul"))];
  const first = (list) => list?.querySelector("button") ?? node;
  return {
    arrowleft: chips[at - 1], arrowright: chips[at + 1], home: chips[0], end: chips.at(-1),
    arrowup: first(lists[row - 1]), arrowdown: first(lists[row + 1]),
  }[pressed];
}
