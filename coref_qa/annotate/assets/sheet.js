// Drawing a whole text with its mentions, and the list of its entities.

import {$, bdi, classes, fill, h, key, listed, speakerOf} from "./dom.js";
import {recall, remember} from "./memory.js";

// An entity keeps its number, and so its colour, for as long as the tab is open.
function numberEntities({mentions, entities}, place) {
  const kept = recall(`numbers ${place}`) ?? {of: [], next: 1}, numbers = {of: new Map(kept.of), next: kept.next};
  const members = Map.groupBy(mentions, ({entity}) => entity), taken = new Set();
  const keysOf = (n) => [entities[n], ...members.get(n) ?? []].map(key);
  // The largest come first, and so get the colours that differ most.
  const bySize = [...entities.keys()].sort((a, b) => entities[b].size - entities[a].size);
  for (const n of bySize) {
    const votes = Map.groupBy(keysOf(n), (own) => numbers.of.get(own));
    const free = [...votes.keys()].filter((number) => number && !taken.has(number));
    taken.add(entities[n].number = free.sort((a, b) => votes.get(b).length - votes.get(a).length)[0]);
  }
  for (const n of bySize) {
    entities[n].number ??= numbers.next++;
    for (const own of keysOf(n)) numbers.of.set(own, entities[n].number);
  }
  remember(`numbers ${place}`, {of: [...numbers.of], next: numbers.next});
}

function tinted(node, entity) {
  if (entity && entity.size + entity.elsewhere > 1) node.style.setProperty("--c", `hsl(${(78 + entity.number * 137.5) % 360} 75% 50%)`);
  return node;
}

// Mentions nest. One that crosses another, or a paragraph's end, is drawn in pieces.
function paragraph({speaker, dir, start, words, gaps}, {mentions, entities}, starting) {
  const root = h("p", {dir}, speakerOf(speaker)), open = [];
  const inside = () => open.at(-1)?.node ?? root;
  function enter(mention) {
    const {entity, guess, passed} = mention;
    const node = h("span", {class: classes({m: true, guess: guess && entity !== null, passed, candidate: entity === null}), "data-id": key(mention)});
    inside().append(tinted(node, entities[entity]));
    open.push({mention, node});
  }
  mentions.filter(({id}) => id[1] < start && id[2] > start).forEach(enter);
  words.forEach((word, n) => {
    const at = start + n, interrupted = [];
    starting.get(at)?.forEach(enter);
    inside().append(h("span", {"data-word": at}, word));
    while (open.some(({mention}) => mention.id[2] === at + 1)) {
      const {mention, node} = open.pop();
      if (mention.id[2] === at + 1) node.dataset.label = `${entities[mention.entity]?.number ?? "+"}${mention.passed ? "?" : ""}`;
      else interrupted.unshift(mention);
    }
    interrupted.forEach(enter);
    inside().append(gaps[n] ?? "");
  });
  return root;
}

export function drawSheet({sheet, section, identity}) {
  numberEntities(sheet, `${identity} ${section[0]}`);
  const starting = Map.groupBy(sheet.mentions, ({id}) => id[1]);
  fill($("text"), sheet.paragraphs.map((part) => paragraph(part, sheet, starting)));
}

export const badge = (entity) => tinted(h("b", {class: "badge"}, `${entity.number}`), entity);
export const title = ({name, wordings}) => (name ? h("b", {}, bdi(name)) : listed(wordings.slice(0, 3)));

// A number finds its entity, and words find those that are called by them: the exact wording first.
export function drawEntities({entities, mentions}, wanted) {
  const typed = wanted.trim(), query = typed.toLowerCase(), members = Map.groupBy(mentions, ({entity}) => entity);
  const fit = (text) => [text === typed, text.toLowerCase() === query, ` ${text.toLowerCase()}`.includes(` ${query}`), text.toLowerCase().includes(query), true].indexOf(true);
  const ranks = new Map(entities.map((entity, n) => {
    const texts = [entity.name, ...entity.wordings, ...(members.get(n) ?? []).map(({text}) => text)];
    return [entity, !query ? 0 : `${entity.number}` === query ? -1 : Math.min(...texts.map(fit))];
  }));
  const order = (a, b) => ranks.get(a) - ranks.get(b) || (b.size > 1) - (a.size > 1) || a.number - b.number;
  fill($("entities"), entities.filter((entity) => ranks.get(entity) < 4).sort(order).map((entity) =>
    h("li", {}, h("button", {"data-entity": entities.indexOf(entity)}, badge(entity), h("span", {}, title(entity)),
      h("span", {class: "note"}, `×${entity.size}`, entity.elsewhere > 0 && ` +${entity.elsewhere} elsewhere`)))));
}
