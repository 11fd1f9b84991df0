// Drawing a question, and the earlier answers that an answer contradicts.

import {$, bdi, count, fill, h, listed, offer, quoted, speakerOf} from "./dom.js";

const named = (mention, mark) => h("bdi", {}, h("mark", {class: mark, "data-tag": mark.toUpperCase()}, mention.text));
const called = ({name, cluster}) => (name ? bdi(name) : listed(cluster));

function pieces(parts, tagged) {
  return parts.map(({text, marks}, n) => {
    const ending = marks.filter((mark) => tagged && !parts[n + 1]?.marks.includes(mark));
    const tag = ending.join(" ").toUpperCase() || undefined;
    return marks.length ? h("mark", {class: marks.join(" "), "data-tag": tag}, text) : text;
  });
}

// Each paragraph has its own direction, whatever script its first word or its speaker is in.
function paragraphs({paragraphs, cut}, tag, tagged) {
  return paragraphs.map(({speaker, dir, pieces: parts}, n) => h(tag, {dir},
    speakerOf(speaker),
    n === 0 && cut[0] && "… ",
    pieces(parts, tagged),
    n === paragraphs.length - 1 && cut[1] && " …"));
}

const snippet = (passage) => h("span", {class: "snippet"}, paragraphs(passage, "span", false));

function company(mention, mark) {
  return mention.size > 1 && h("p", {class: "note"},
    `${mark.toUpperCase()} is in a cluster of ${mention.size}: `, called(mention));
}

function heading({question, passed}, view) {
  if (!question) {
    return [h("h2", {}, `No questions are left in this mode${view.document === null ? "" : ", for this document"}.`),
            h("p", {}, passed > 0 && `Press P for the ${passed} that you passed over. `,
              "Read the whole text to check it and to mark it as done, or press E to export.")];
  }
  const {a, b, known, welds, candidate} = question;
  const again = "passed" in question && h("p", {class: "note"}, `Passed over: ${question.passed + 1} of ${passed}`);
  if (!b) {
    return [again, h("h2", {}, "Which cluster does ", named(a, "a"), " belong to?"), company(a, "a"),
            candidate && h("p", {class: "note"}, "The model considered these words, but did not keep them as a mention.")];
  }
  return [
    again,
    h("h2", {}, "Do ", named(a, "a"), " and ", named(b, "b"), " refer to the same thing?"),
    known && h("p", {}, "Your answers so far say ", h("b", {}, known), "."),
    welds && h("p", {}, h("b", {}, "Look twice:"), " a yes joins two large clusters."),
    question.mode === "review" && !known && !welds && a.size + b.size > 2 && h("p", {}, "A yes joins the two whole clusters."),
    company(a, "a"),
    known !== "yes" && company(b, "b"),
  ];
}

function choice(option, n, question) {
  const {size, welds, guessed, current, snippet: passage} = option;
  return h("li", {}, h("button", {"data-choice": n, "aria-keyshortcuts": n < 9 ? n + 1 : undefined},
    n < 9 ? h("kbd", {}, `${n + 1}`) : h("span", {}),
    h("span", {}, h("b", {}, called(option)),
      h("span", {class: "note"}, size > 1 && ` ×${size}`,
        guessed.length > 0 && [" with ", h("i", {}, listed(guessed)), "?"],
        welds && " (look twice: this joins two large clusters)",
        passage.document !== question.passages[0].document && [" in ", bdi(passage.document)]),
      current && [" ", h("span", {class: "tag"}, "the guess")]),
    snippet(passage)));
}

export function drawQuestion(state, view) {
  const {question, passed, modelled} = state, {a, b, choices, known} = question ?? {};
  fill($("asked"), heading(state, view));
  fill($("passages"), (question?.passages ?? []).map((passage) =>
    h("article", {}, h("div", {class: "note"}, bdi(passage.document)), paragraphs(passage, "p", true))));
  fill($("choices"), (choices ?? []).map((option, n) => choice(option, n, question)));
  // The count shows that the list may run on below the window.
  $("no").textContent = !choices ? "No" : ["A new cluster", "Not this one"][choices.length] ?? `None of these ${choices.length}`;
  $("drop").textContent = b ? "A is no mention" : "Not a mention";
  $("only-a").textContent = known === "yes" ? "Take only A out" : "Move only A to B";
  $("only-b").textContent = known === "yes" ? "Take only B out" : "Move only B to A";
  $("passed").textContent = `Passed over: ${passed}`;
  $("order").textContent = view.by_doubt ? "Order: least sure first" : "Order: as in the text";
  const review = question?.mode === "review";
  offer({
    yes: b, no: question, unsure: question, drop: question, dropB: b, onlyA: review && a.size > 1, onlyB: review && b.size > 1,
    wider: question, longer: question?.more, inText: question, passed, order: modelled && view.mode === "cluster",
    back: review || (question && "passed" in question),
  });
}

function statement({a, b, same}) {
  return [quoted(a.text), " and ", quoted(b.text), " are ", h("b", {}, same ? "the same" : "different")];
}

export function drawConflict({claim, chain}, already) {
  fill($("claim"), "You now say that ", statement(claim), ". ",
    already ? "Even without what you chose to withdraw, these answers say otherwise. " : "Your earlier answers say otherwise. ",
    "Withdraw the one that is wrong, and the new answer is stored.");
  fill($("chain"), chain.map((link, n) => h("li", {},
    h("div", {class: "row"}, h("span", {}, statement(link)),
      h("button", {"data-link": n, "aria-keyshortcuts": n < 9 ? n + 1 : undefined,
                   "aria-label": `Withdraw ${n + 1}: ${link.a.text} and ${link.b.text}`},
        "Withdraw ", n < 9 && h("kbd", {}, `${n + 1}`))),
    snippet(link.a.snippet), snippet(link.b.snippet),
    link.leaving > 0 && h("p", {class: "note"},
      `Withdrawing this parts ${count(link.leaving, "mention")} from the rest: `, listed(link.wordings)))));
}
