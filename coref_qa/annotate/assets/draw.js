// Drawing the server's state. Text enters the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);
export const button = (key) => document.querySelector(`[data-key="${key}"]`);

function h(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const bdi = (text) => h("bdi", {}, text);
const quoted = (text) => ["“", bdi(text), "”"];
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const listed = (texts) => texts.map((text, n) => [n > 0 && ", ", bdi(text)]);
const named = (mention, mark) => h("bdi", {}, h("mark", {class: mark, "data-tag": mark.toUpperCase()}, mention.text));

function pieces(parts, tagged) {
  return parts.map(({text, marks}, n) => {
    const ending = marks.filter((mark) => tagged && !parts[n + 1]?.marks.includes(mark));
    const tag = ending.join(" ").toUpperCase() || undefined;
    return marks.length ? h("mark", {class: marks.join(" "), "data-tag": tag}, text) : text;
  });
}

function paragraphs({paragraphs, cut}, tagged) {
  return paragraphs.map(({speaker, pieces: parts}, n) => [
    speaker && h("bdi", {class: "speaker"}, speaker),
    n === 0 && cut[0] && "… ",
    pieces(parts, tagged),
    n === paragraphs.length - 1 && cut[1] ? " …" : " ",
  ]);
}

const snippet = (passage) => h("span", {class: "snippet", dir: "auto"}, paragraphs(passage, false));

function company(mention, mark) {
  return mention.size > 1 && h("p", {class: "note"},
    `${mark.toUpperCase()} is in a cluster of ${mention.size}: `, listed(mention.cluster));
}

function heading(question, mode) {
  if (!question) {
    const other = mode === "cluster" ? "Pairs may still have some. " : "";
    return [h("h2", {}, "No questions are left in this mode."),
            h("p", {}, `${other}Check the clusters, or press E to export them.`)];
  }
  const {a, b, known, welds} = question;
  if (!b) return [h("h2", {}, "Which cluster does ", named(a, "a"), " belong to?"), company(a, "a")];
  return [
    h("h2", {}, "Do ", named(a, "a"), " and ", named(b, "b"), " refer to the same thing?"),
    known && h("p", {}, "Your answers so far say ", h("b", {}, known), "."),
    welds && h("p", {}, h("b", {}, "Look twice:"), " a yes joins two large clusters."),
    company(a, "a"),
    known !== "yes" && company(b, "b"),
  ];
}

export function drawQuestion({question, can_undo}, mode) {
  $("asked").replaceChildren(...heading(question, mode).filter(Boolean));
  $("passages").replaceChildren(...(question?.passages ?? []).map((passage) =>
    h("article", {}, h("div", {class: "note"}, bdi(passage.document)),
      paragraphs(passage, true).map((parts) => h("p", {dir: "auto"}, parts)))));
  const choices = question?.choices;
  $("choices").replaceChildren(...(choices ?? []).map((choice, n) => h("li", {},
    h("button", {"data-choice": n, "aria-keyshortcuts": n < 9 ? n + 1 : undefined},
      n < 9 ? h("kbd", {}, `${n + 1}`) : h("span", {}),
      h("span", {}, h("b", {}, listed(choice.cluster)),
        h("span", {class: "note"}, choice.size > 1 && ` ×${choice.size}`,
          choice.welds && " (look twice: this joins two large clusters)",
          choice.snippet.document !== question.passages[0].document && [" in ", bdi(choice.snippet.document)])),
      snippet(choice.snippet)))));
  // The count shows that the list may run on below the window.
  $("no").textContent = !choices ? "No" : choices.length > 1 ? `None of these ${choices.length}` : "Not this one";
  const shown = {y: question?.b, n: question, u: question, w: question, l: question?.more, escape: question?.mode === "review"};
  for (const [key, visible] of Object.entries(shown)) button(key).hidden = !visible;
  button("z").disabled = !can_undo;
}

export function drawProgress({project, progress, times}) {
  $("project").textContent = project;
  document.title = `${project} · coref-qa annotate`;
  Object.assign($("bar"), {max: progress.mentions, value: progress.covered});
  $("progress").textContent =
    `${count(progress.answers, "answer")} · ${progress.covered.toLocaleString("en")} of ${count(progress.mentions, "mention")} covered`;
  const time = (seconds) => (seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`);
  const rows = Object.entries(times).map(([mode, row]) => h("tr", {}, h("th", {scope: "row"}, mode),
    Object.entries(row).map(([name, value]) => h("td", {}, name.endsWith("seconds") ? time(value) : `${value}`))));
  $("rows").replaceChildren(...(rows.length ? rows : [h("tr", {}, h("td", {colspan: 9}, "No answers yet."))]));
}

export function drawClusters({clusters, section, sections, question}, chosen) {
  if (!$("section").length) $("section").append(...sections.map((name, n) => new Option(name, n)));
  $("section").value = section;
  $("section").hidden = sections.length < 2;
  const chip = ({id, text, title, guess}) => h("li", {}, h("button", {
    "data-mention": id, "aria-pressed": id === chosen?.id, tabindex: -1, title, dir: "auto",
    "aria-label": guess ? `${text} (guess)` : undefined,
    class: [id === question?.a.id && "a", id === question?.b?.id && "b", guess && "guess"].filter(Boolean).join(" "),
  }, text));
  const linked = clusters.filter(({size}) => size > 1).map(({id, size, mentions}) => {
    const list = h("ul", {"aria-label": `Cluster of ${size}`}, mentions.map(chip),
      size > mentions.length && h("li", {class: "note"}, `and ${size - mentions.length} elsewhere`));
    list.style.setProperty("--hue", (215 + id * 137.5) % 360);
    return list;
  });
  const alone = clusters.filter(({size}) => size === 1).map(({mentions}) => chip(mentions[0]));
  const rest = [h("h3", {class: "label"}, "Not linked"), h("ul", {class: "alone", "aria-label": "Not linked"}, alone)];
  $("clusters").replaceChildren(...linked, ...(alone.length ? rest : []));
  $("clusters").querySelector("button")?.setAttribute("tabindex", 0);
  drawHint(chosen);
}

export function drawHint(chosen) {
  const hint = chosen ? ["Now choose a mention to compare with ", quoted(chosen.text), "."]
                      : ["Choose any two mentions to answer about them, or to correct a mistake."];
  $("hint").replaceChildren(...hint.flat(), $("clusters").querySelector(".guess") ? " Dashed ones are guesses." : "");
}

function statement({a, b, same}) {
  return [quoted(a.text), " and ", quoted(b.text), " are ", h("b", {}, same ? "the same" : "different")];
}

export function drawConflict({claim, chain}, already) {
  $("claim").replaceChildren(h("span", {}, "You now say that ", statement(claim), ". ",
    already ? "Even without what you chose to withdraw, these answers say otherwise. "
            : "Your earlier answers say otherwise. ",
    "Withdraw the one that is wrong, and the new answer is stored."));
  $("chain").replaceChildren(...chain.map((link, n) => h("li", {},
    h("div", {class: "row"}, h("span", {}, statement(link)),
      h("button", {"data-link": n, "aria-keyshortcuts": n < 9 ? n + 1 : undefined,
                   "aria-label": `Withdraw ${n + 1}: ${link.a.text} and ${link.b.text}`},
        "Withdraw ", n < 9 && h("kbd", {}, `${n + 1}`))),
    snippet(link.a.snippet), snippet(link.b.snippet))));
}

export function drawNotice(last) {
  if (!last) return $("notice").replaceChildren();
  const {undone, verdict, a, b, others, withdrawn, size} = last;
  const about = others > 1 ? [quoted(a), ` and ${others} clusters`] : [quoted(a), " and ", quoted(b)];
  $("notice").replaceChildren(h("span", {}, undone ? "Undone: " : "Stored: ", h("b", {}, verdict), " for ", about, ".",
    !undone && verdict === "yes" && ` Their cluster now has ${size} mentions.`,
    withdrawn > 0 && ` ${count(withdrawn, "earlier answer")} ${undone ? "restored" : "withdrawn"}.`));
}
