// Draws one question and its cases. The run's text reaches the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const { questions, looks } = JSON.parse(byId("questions-data").textContent);
const terms = new Map(Object.entries(JSON.parse(byId("terms-data").textContent)));
let texts; // Parsed when first needed: they can outweigh the rest of the page.
const textOf = (key) => (texts ??= new Map(Object.entries(JSON.parse(byId("texts-data").textContent)))).get(key);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function term(text) {
  const title = terms.get(text.toLowerCase());
  return title ? Object.assign(element("span", "term", text), { title, tabIndex: 0 }) : text;
}

// A flaky case has a `tally` of its trials, since no one outcome stands for it.
function badge(outcome, { mode, tally, remarks = [] } = {}) {
  const [tone, sign, word] = tally ? ["warn", "~", tally] : looks[outcome];
  const classes = `badge ${tone}${remarks.length ? " remarked" : ""}`;
  const node = element("span", classes, mode && element("small", "", `${mode} `), [`${sign} ${word}`, ...remarks].join(" · "));
  node.title = [word, ...remarks].filter((each) => terms.has(each)).map((each) => `${each}: ${terms.get(each)}`).join("\n");
  return node;
}

function outcomes(passes) {
  const models = [...new Set(passes.map((pass) => pass.model))];
  const line = (model) =>
    element(
      "span",
      "",
      models.length > 1 && element("small", "", model),
      ...passes.filter((pass) => pass.model === model).map((pass) => badge(pass.outcome, pass)),
    );
  return element("span", "outcomes", ...models.map(line));
}

const fact = (name, value) => element("div", "", element("dt", "", term(name)), element("dd", "", value));
const facts = (pairs = []) => pairs.map(([name, value]) => fact(name, value));

function block(...parts) {
  const node = element("pre", "", ...parts);
  node.tabIndex = 0; // So that the keyboard can scroll it.
  return node;
}

// A reply is text, or its parts, of which every second one is marked.
function reply(parts, mark) {
  const shown = [parts].flat().map((part, index) => (index % 2 ? element(mark, "", part) : part));
  return [parts].flat().join("").trim() ? block(...shown) : element("em", "", "empty");
}

function replies({ before, reply: now }) {
  if (before === undefined) return now !== undefined && fact("Reply", reply(now));
  const sides = [fact("In the baseline", reply(before, "del")), now !== undefined && fact("Now", reply(now, "ins"))];
  return element("div", "sides", ...sides);
}

// A <details> whose body is built when it is first opened.
function folded(className, summary, body) {
  const node = element("details", className, element("summary", "", ...summary));
  const fill = () => node.childElementCount > 1 || node.append(body());
  node.addEventListener("toggle", fill);
  // The toggle event comes later, and the page cannot scroll to a body that is not there yet.
  node.openNow = () => {
    node.open = true;
    fill();
  };
  return node;
}

function passages(rows) {
  const item = ([rank, id, keys, ...remarks]) => {
    const name = [id, ...remarks.flatMap(([tone, word]) => [" ", element("span", `badge ${tone}`, word)])];
    const body = () => element("dl", "stack", ...keys.map(([when, key]) => fact(when, block(textOf(key)))));
    const shown = keys.length ? folded("passage", name, body) : element("span", "", ...name);
    return element("li", rank ? "" : "gone", element("small", "", rank ? `${rank}.` : "–"), shown);
  };
  return element("ul", "passages", ...rows.map(item));
}

// Pages served over plain HTTP have no clipboard, so there the text is shown to be copied by hand.
function copyButton(label, text) {
  const button = element("button", "", label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      prompt("Copy this:", text);
    }
  });
  return button;
}

const command = (text) => element("div", "rerun", block(text), copyButton("Copy", text));

function trials(kinds) {
  const kind = (each) =>
    element(
      "div",
      "trial",
      element("p", "", badge(each.outcome), " ", element("small", "", each.which)),
      "reply" in each && reply(each.reply),
      each.why && element("small", "", each.why),
    );
  return element("div", "stack", ...kinds.map(kind));
}

function card(pass) {
  return element(
    "article",
    "case stack",
    element("header", "", element("h3", "", pass.name), badge(pass.outcome, { tally: pass.tally, remarks: pass.remarks })),
    element(
      "dl",
      "stack",
      replies(pass),
      ...facts(pass.facts),
      pass.passages && fact("Passages", passages(pass.passages)),
      ...facts(pass.making),
      pass.traceback && fact("Detail", block(pass.traceback)),
      pass.trials && fact("Every trial", trials(pass.trials)),
      pass.rerun && fact("Run it again", command(pass.rerun)),
    ),
    pass.reasoning && folded("reasoning", ["Reasoning, which is not graded"], () => block(pass.reasoning)),
    "context" in pass && folded("context", ["Context given"], () => block(textOf(pass.context))),
  );
}

// One model's modes stand side by side. With several models, each mode has a row in which they do, raw last.
function cards(passes) {
  const several = passes.some((pass) => pass.model !== passes[0].model);
  const modes = [...new Set(passes.map((pass) => pass.mode))];
  const rows = several ? modes.reverse().map((mode) => passes.filter((pass) => pass.mode === mode)) : [passes];
  return rows.map((row) => element("div", "cases", ...row.map(card)));
}

function row({ question, passes }) {
  const title = element(
    "span",
    "",
    element("span", "asked", question.text ?? question.id),
    element("small", "labels", question.labels),
  );
  const node = folded("question", [title, outcomes(passes)], () => {
    const address = new URL(`#questions?${new URLSearchParams({ open: question.key })}`, location.href);
    const link = copyButton("Copy a link to this question", address.href);
    const about = question.facts.length && element("dl", "facts", ...facts(question.facts));
    return element("div", "opened stack", about, ...cards(passes), element("p", "", link));
  });
  node.dataset.key = question.key;
  return node;
}
