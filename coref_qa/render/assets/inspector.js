// Starts every inspector on the page that has not been started. It shares one scope with the files before it.
const RECOVERED = 1, CHOSEN = 2, GOLD = 4, EPSILON = -1;
const VERDICTS = { right: "✓ Right link", wrong: "✗ Wrong link", missed: "? Missed link" };

const score = (hundredths) => (hundredths === null ? "–" : (hundredths / 100).toFixed(2).replace("-", "−"));
const percent = (thousandths) => (thousandths ? `${(thousandths / 10).toFixed(1)}%` : "<0.1%");

function unpack([entity, answers, leftOut, { verdict: [kind, cause, expected = EPSILON] = [], link = [], ...more }]) {
  answers = answers.map(([span, rank, flags, pooled, ...scores]) => ({ span, rank, flags, pooled, scores }));
  const [antecedent = EPSILON, confidence, calibrated] = link;
  return { entity, answers, leftOut, kind, cause, expected, antecedent, confidence, calibrated, ...more };
}

// The other panes of a comparison: its neighbours that show the same text.
function panes(root) {
  const text = (pane) => pane.corefQaText;
  return root.matches("[data-compared]")
    ? [...root.parentNode.children].filter((pane) => pane !== root && pane.matches("[data-compared]") && text(pane) === text(root))
    : [];
}

// Only what this inspector can show.
function legend(root) {
  const entry = (sample, name, meaning) => make("span", {}, make("span", { class: `cq-sample ${name}` }, sample), meaning);
  const has = (selector) => root.querySelector(selector);
  return make("div", { class: "cq-legend", role: "note", "aria-label": "Legend" },
    has(".cq-m:not(.cq-absent)") && entry("words ₁", "cq-0", "mention of entity 1"),
    has(".cq-unlinked") && entry("it", "cq-loose", "pronoun with no link"),
    entry("1", "cq-taken", "chosen answer"), entry("2", "cq-other", "other answers, by rank"),
    has(".cq-m.cq-wrong") && entry("✗", "cq-wrong", "wrong link"), has(".cq-m.cq-missed") && entry("?", "cq-missed", "missed link"),
    has("[data-next=changed]") && entry("↻", "cq-changed", "changed by rereading"),
    has("[data-next=disputed]") && entry("≠", "cq-disputed", "disputed"));
}

function start(root) {
  const find = (selector) => root.querySelector(selector);
  const data = JSON.parse(find("script[type='application/json']").textContent);
  const queries = data.queries.map(unpack);
  if (!queries.length) return;
  for (const stale of root.querySelectorAll(".cq-panel, .cq-overlay, .cq-legend")) stale.remove(); // of a copied output
  const scroller = find(".cq-scroll"), sheet = find(".cq-sheet"), list = find(".cq-entities");
  const { text, boxes } = read(find(".cq-text"));
  const panel = make("div", { class: "cq-panel", role: "region", "aria-label": "Query", "aria-live": "polite" });
  const overlay = make("svg", { class: "cq-overlay", "aria-hidden": "true" });
  find(".cq-main").append(panel);
  sheet.append(overlay);
  root.append(legend(root));
  const pieces = queries.map(() => []); // a mention that crosses another is in several pieces
  for (const piece of root.querySelectorAll(".cq-m")) {
    pieces[piece.dataset.i].push(piece);
    piece.setAttribute("role", "button");
    piece.tabIndex = -1;
  }
  const parts = ["mention", "forward", "backward"].slice(0, data.asksBack ? 3 : 2);
  let current = 0;

  function wording(span) {
    const letters = [...text.slice(...data.spans[span])];
    return make("bdi", {}, letters.length > 60 ? `${letters.slice(0, 59).join("")}…` : letters.join(""));
  }

  // Scrolls only the text, never the notebook around it.
  function reveal(span) {
    const [box] = boxes(data.spans[span]), view = scroller.getBoundingClientRect();
    if (box && (box.top < view.top + 16 || box.bottom > view.bottom - 16))
      scroller.scrollTop += box.top - view.top - view.height * 0.6;
  }

  function draw() {
    const { answers, antecedent, expected } = queries[current], paper = sheet.getBoundingClientRect();
    const place = (span) => {
      // A marked mention has a box of its own, with its number in it; any other span is bare text.
      const own = pieces[span]?.flatMap((piece) => [...piece.getClientRects()]), [x, y] = own ? [0, 0] : [2, 4];
      return (own ?? boxes(data.spans[span])).map((box) => ({
        left: box.left - paper.left - x, right: box.right - paper.left + x,
        top: box.top - paper.top - y, bottom: box.bottom - paper.top + y,
      }));
    };
    const labels = new Map(answers.map(({ span, rank }) => [span, String(rank)]));
    if (!labels.has(antecedent)) labels.set(antecedent, "+"); // joined as a whole entity, or by a correction
    if (!labels.has(expected)) labels.set(expected, "✓");
    labels.delete(EPSILON);
    const [origin] = place(current), corners = [];
    overlay.replaceChildren();
    for (const [span, label] of labels) {
      const lines = place(span), role = span === antecedent ? "cq-chosen" : span === expected ? "cq-expected" : "";
      if (!origin || !lines.length) continue; // hidden, until the observer sees a size
      let { left: x, top: y } = lines[0];
      // Answers often share a first word, and each rank must stay readable.
      while (corners.some(([a, b]) => Math.abs(a - x) < 15 && Math.abs(b - y) < 15)) x += 4;
      corners.push([x, y]);
      overlay.prepend(make("g", { class: role, "data-span": span },
        ...lines.map((b) => make("rect", { x: b.left, y: b.top, width: b.right - b.left, height: b.bottom - b.top, rx: 5 })),
        ...(role ? arrow(origin, lines.at(-1)) : [])));
      overlay.append(make("g", { class: role },
        make("circle", { cx: x, cy: y - 1, r: 7.5 }), make("text", { x, y: y + 2.4 }, label)));
    }
  }

  function pointer(span, ...children) {
    const button = make("button", { title: "Show in the text" }, ...children);
    const point = (on) => () => overlay.querySelector(`[data-span="${span}"]`)?.classList.toggle("cq-pointed", on);
    button.onmouseenter = button.onfocus = point(true);
    button.onmouseleave = button.onblur = point(false);
    if (span === EPSILON) Object.assign(button, { disabled: true, title: "" });
    else button.onclick = (event) => {
      reveal(span);
      if (event.detail) focusOn(current); // after a click, Enter means the antecedent again
    };
    return button;
  }

  function row({ span, rank, flags, pooled, scores }) {
    const tags = [[CHOSEN, "chosen", ""], [GOLD, "✓ gold", "cq-right"], [RECOVERED, "missed by proposer", "cq-missed"]]
      .filter(([flag]) => flags & flag)
      .flatMap(([, label, tone]) => [" ", make("span", { class: `cq-tag ${tone}` }, label)]);
    const name = span === EPSILON ? make("bdi", {}, "ε ", make("small", {}, "no antecedent")) : wording(span);
    const bar = make("span", { class: "cq-bar" });
    bar.style.setProperty("--p", `${scores[4] / 10}%`);
    return make("tr", flags & CHOSEN ? { class: "cq-chosen" } : {},
      make("td", {}, pointer(span, make("span", { class: "cq-rank" }, String(rank)), make("span", {}, name, ...tags))),
      ...(scores.length > 5 ? scores.slice(5) : scores.slice(0, parts.length)).map((value) => make("td", {}, score(value))),
      make("td", { class: "cq-total" }, score(scores[3])),
      make("td", {}, percent(scores[4]), bar),
      ...(data.pools ? [make("td", {}, percent(pooled))] : []));
  }

  const table = (label, columns, rows) => div("cq-table", make("table", { "aria-label": label },
    make("thead", {}, make("tr", {}, ...columns.map((name) => make("th", { scope: "col" }, name)))),
    make("tbody", {}, ...rows)));

  // A whole entity as a query, and the entities that answered it.
  function ruling([query, answers]) {
    const line = ([span, name, probability, taken, features], rank) => make("tr", taken ? { class: "cq-chosen" } : {},
      make("td", {}, pointer(span, make("span", { class: "cq-rank" }, String(rank + 1)),
        make("span", {}, make("bdi", {}, data.texts[name]), " ", make("small", {}, data.texts[features])))),
      make("td", {}, probability === null ? "by rule" : percent(probability)));
    return div("cq-ruling", div("cq-label", "Entity query"), make("div", { dir: "auto" }, data.texts[query]),
      table("Entities, best first", ["entity", "probability"], answers.map(line)));
  }

  // A query's text, with its markers set apart.
  function asked(query) {
    const marker = (tag) => make("small", { dir: "ltr" }, tag);
    const [, before, mention, after] = query.match(/^(.*?)<mention>(.*)<\/mention>(.*)$/s) ?? [];
    return mention === undefined ? [query] : [before, marker("<mention>"), make("b", {}, mention), marker("</mention>"), after];
  }

  function describe() {
    const { entity, answers, leftOut, kind, cause, expected, antecedent, note, prompt, attended, former, disputed } = queries[current];
    const { confidence, calibrated, byRule, reason, rulings = [] } = queries[current];
    const [stage, fault] = data.causes[cause] ?? [], reread = answers[0]?.scores.length > 5;
    const [query, ...passages] = prompt?.map((n) => data.texts[n]) ??
      [`<mention>${text.slice(...data.spans[current])}</mention>`, ...(attended ? [text.slice(...attended)] : [])];
    const read = answers[0]?.scores.length > 7 ? ["reader", "back"] : ["reader"];
    const columns = ["answer", ...(reread ? ["before", ...read, "after"] : [...parts, "total"]), "probability", ...(data.pools ? ["entity"] : [])];
    const unlinked = pieces[current][0].matches(".cq-unlinked");
    const keys = (label, ...names) => make("span", {}, ...names.map((name) => make("kbd", {}, name)), label);
    const named = (span) => (span === EPSILON ? "no antecedent" : pointer(span, wording(span)));
    panel.replaceChildren(...[
      div("cq-label", entity ? `Query · entity ${entity}` : `${kind ? "Gold mention" : unlinked ? "Pronoun" : "Span"} · not in the prediction`),
      make("div", { class: `cq-query ${pieces[current][0].classList[1]}`, dir: "auto" }, ...asked(query)),
      passages.length && make("details", { class: "cq-passage", ...(reread && { open: "" }) },
        make("summary", {}, "passage"), ...passages.map((passage) => make("div", { dir: "auto" }, passage))),
      note !== undefined && div("cq-how", data.texts[note]),
      confidence !== undefined && div("cq-confidence", "Linked to ", named(antecedent), " with ",
        make("b", {}, percent(confidence)), " confidence", make("small", {},
          calibrated ? " · the calibrated chance that the two corefer"
            : byRule ? " · how often the rule on names is right on LitBank" : " · the scorer's own probability, not fitted to held-out text")),
      (reason !== undefined || unlinked) && div("cq-why", antecedent === EPSILON ? make("b", {}, "No link. ") : "",
        data.texts[reason] ?? "The proposer did not take this word for a mention, so it was never a query. resolver.ask makes it one."),
      former !== undefined && div("cq-verdict cq-changed", make("b", {}, "↻ Rereading changed this link"),
        "Before: ", named(former), " · After: ", named(antecedent)),
      disputed && div("cq-verdict cq-disputed", make("b", {}, "≠ They disagree"),
        ...disputed.map(([name, span, probability]) => div("", make("bdi", {}, data.texts[name]), ": ", named(span),
          probability === null ? " · never a query" : ` · ${percent(probability)}`))),
      kind && div(`cq-verdict cq-${kind}`, make("b", {}, VERDICTS[kind] + (stage ? ` · lost at ${stage}` : "")), fault,
        ...(expected === EPSILON ? [] : [" Gold: ", pointer(expected, wording(expected))])),
      answers.length && table("Answers, best first", columns, answers.map(row)),
      answers.length && div("cq-note", reread ? "after mixes the first pass's score with the reader's" : `total = ${parts.join(" + ")}`,
        data.pools && " · entity = all the answers that point to its entity",
        data.pairwise && " · each pair is judged alone",
        answers.some(({ scores }, n) => n && scores[3] > answers[n - 1].scores[3]) && " · the closest answer above ε comes first",
        leftOut && ` · ${leftOut} more ${leftOut > 1 ? "answers" : "answer"} not shown`),
      ...rulings.map(ruling),
      div("cq-keys", keys("mention", "←", "→"), keys("same entity", "↑", "↓"), keys("antecedent", "Enter"),
        find("[data-next=wrong]") && keys("next error", "E")),
    ].filter(Boolean));
  }

  const focusOn = (index) => pieces[index][0].focus({ preventScroll: true });

  function select(index, focus) {
    if (!queries[index]) return;
    show(index);
    if (focus) focusOn(index);
    for (const pane of panes(root)) pane.corefQaFollow?.(data.spans[index]);
  }

  function show(index) {
    current = index;
    const { entity } = queries[index], [piece] = pieces[index];
    for (const node of root.querySelectorAll(".cq-kin, [aria-current], [tabindex='0']")) {
      node.classList.remove("cq-kin");
      node.removeAttribute("aria-current");
      node.tabIndex = -1;
    }
    queries.forEach((query, n) => entity && query.entity === entity && pieces[n].forEach((p) => p.classList.add("cq-kin")));
    const chip = find(`[data-entity="${entity}"]`);
    for (const node of [...pieces[index], chip]) node?.setAttribute("aria-current", "true");
    // One stop for the Tab key in the text and one in the list, however long they are.
    for (const stop of [piece, chip ?? find("[data-entity]")]) if (stop) stop.tabIndex = 0;
    describe();
    reveal(index);
    draw();
  }

  // The next query that passes the test, going round at the end.
  function next(test, step = 1) {
    for (let n = 1; n <= queries.length; n++) {
      const index = (current + step * n + queries.length) % queries.length;
      if (test(queries[index])) return index;
    }
  }

  function keys(element, actions) {
    element.addEventListener("keydown", (event) => {
      const action = actions[event.key];
      if (event.key === "Enter" && event.target.matches("button, summary")) return; // that presses it
      if (!action || event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key !== "E")) return;
      event.preventDefault();
      event.stopPropagation();
      action(event.target);
    });
  }

  const go = (where) => () => select(where(), true);
  const kin = (query) => query.entity === queries[current].entity, faulty = (query) => query.cause;
  const moves = {
    ArrowRight: go(() => current + 1), ArrowLeft: go(() => current - 1),
    ArrowDown: go(() => next(kin)), ArrowUp: go(() => next(kin, -1)),
    Home: go(() => 0), End: go(() => queries.length - 1), Enter: go(() => queries[current].antecedent),
    e: go(() => next(faulty)), E: go(() => next(faulty, -1)),
  };
  keys(root, moves);
  root.corefQaText = text;
  root.corefQaFollow = ([from, to]) => {
    const gap = (index) => Math.abs(data.spans[index][0] - from) + Math.abs(data.spans[index][1] - to);
    show(queries.reduce((best, _, index) => (gap(index) < gap(best) ? index : best), 0));
  };
  root.corefQaPress = (key) => {
    focusOn(current);
    moves[key]();
  };
  keys(list, {
    ArrowRight: (chip) => chip.parentNode.nextSibling?.firstChild.focus(),
    ArrowLeft: (chip) => chip.parentNode.previousSibling?.firstChild.focus(),
  });
  sheet.addEventListener("click", (event) => select(Number(event.target.closest(".cq-m")?.dataset.i), true));
  for (const chip of list.querySelectorAll("button")) {
    const own = (query) => query.entity === Number(chip.dataset.entity);
    Object.assign(chip, { disabled: false, tabIndex: -1 });
    chip.onclick = (event) => select(own(queries[current]) ? next(own) : queries.findIndex(own), event.detail > 0);
  }
  for (const button of root.querySelectorAll("[data-next]")) {
    const counted = (query) => [query.kind, data.causes[query.cause]?.[0], "former" in query && "changed",
      query.disputed && "disputed"].includes(button.dataset.next);
    Object.assign(button, { disabled: !queries.some(counted), title: "Go to the next one" });
    button.onclick = (event) => select(next(counted), event.detail > 0);
  }
  select(Math.max(0, queries.findIndex((query) => query.antecedent !== EPSILON)));
  scroller.scrollTop = 0;
  new ResizeObserver(draw).observe(sheet);
}

// A property, unlike an attribute, is not copied when a notebook clones an output.
for (const root of (document.currentScript?.getRootNode() ?? document).querySelectorAll(".cq.tex2jax_ignore")) {
  if (root.corefQaStarted || !root.querySelector("script[type='application/json']")) continue;
  root.corefQaStarted = true;
  start(root);
}
