// The list of questions. The address says what it shows, as in #questions?outcome=wrong&open=q7.
"use strict";

const PAGE = 50;
const form = byId("filters");
const selects = [...form.querySelectorAll("select")];
let found = [];

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const inList = () => /^#questions(\?|$)/.test(location.hash);
const address = () => new URLSearchParams(inList() ? location.hash.slice("#questions".length) : "");

function searchable(question, pass) {
  pass.searchable ??= indexed(
    [
      [question.id, question.text, question.labels],
      [...question.facts, ...pass.facts, ...pass.making].map(([, value]) => value),
      [pass.reply, pass.before].map((parts) => [parts].flat().join("")),
      [pass.traceback, pass.passages?.map(([, id]) => id), pass.trials?.map((each) => each.reply)],
    ]
      .flat(2)
      .join("\0"),
  );
  return pass.searchable;
}

function select(wanted) {
  const terms = patterns(wanted.get("search") ?? "");
  const filters = selects.filter(({ value }) => value).map(({ name, value }) => [name, value]);
  const matches = (question, pass) =>
    filters.every(([name, value]) => (question[name] ?? pass[name]) === value || pass.tags[name]?.includes(value)) &&
    terms.every((term) => term.test(searchable(question, pass)));
  // The other modes stay in view, since a miss is understood by comparing the passes.
  const model = wanted.get("only") !== "differ" && wanted.get("model");
  return questions
    .map((question) => ({
      question,
      matching: question.passes.filter((pass) => matches(question, pass)).length,
      passes: question.passes.filter((pass) => !model || pass.model === model),
    }))
    .filter(({ matching }) => matching);
}

// Makes the form say what the address does, and returns what the address asks for that the run lacks.
function fillForm(wanted) {
  const lacking = [];
  form.elements.search.value = wanted.get("search") ?? "";
  for (const field of selects) {
    const value = wanted.get(field.name) ?? "";
    field.querySelector(".lacking")?.remove();
    field.value = value;
    if (field.selectedIndex < 0) {
      field.append(Object.assign(element("option", "lacking", `${value} (not in this run)`), { value }));
      field.value = value;
      lacking.push(`This run has no case with ${field.name} “${value}”.`);
    }
    field.parentElement.hidden = !value && "redundant" in field.dataset;
  }
  const unknown = [...wanted.keys()].filter((name) => name !== "open" && !form.elements.namedItem(name));
  return [...lacking, ...unknown.map((name) => `There is no filter “${name}”, so it is not applied.`)];
}

// Only a page of rows is in the document at first, which keeps a run of any size quick.
function showMore() {
  const list = byId("rows");
  const rows = found.slice(list.childElementCount, list.childElementCount + PAGE).map(row);
  list.append(...rows);
  const left = found.length - list.childElementCount;
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(left, PAGE)} more of ${left.toLocaleString("en")}`;
  return rows;
}

// Returns the row that the address opens, if there is one.
function draw() {
  const wanted = address();
  const problems = fillForm(wanted);
  found = select(wanted);
  const position = found.findIndex(({ question }) => question.key === wanted.get("open"));
  if (position >= PAGE) found.unshift(...found.splice(position, 1));
  if (position < 0 && wanted.get("open")) problems.push(`The question “${wanted.get("open")}” is not in this list.`);
  const cases = found.reduce((sum, { matching }) => sum + matching, 0);
  byId("count").textContent = found.length
    ? `${found.length.toLocaleString("en")} of ${counted(questions.length, "question")}, ${counted(cases, "case")}`
    : "No question matches.";
  byId("lacking").textContent = problems.join(" ");
  byId("lacking").hidden = !problems.length;
  byId("rows").replaceChildren();
  const opened = showMore().find((node) => node.dataset.key === wanted.get("open"));
  opened?.openNow();
  return opened;
}

function follow() {
  const opened = draw();
  if (!inList()) return;
  (opened ?? byId("questions")).scrollIntoView();
  (opened?.firstChild ?? byId("questions")).focus({ preventScroll: true });
}

// Back undoes a change of filter, but not each letter of a search or each row that was opened.
function record(wanted, { isStep }) {
  const query = String(new URLSearchParams([...wanted].filter(([, value]) => value)));
  const hash = query ? `#questions?${query}` : "#questions";
  if (hash !== location.hash) history[isStep || !inList() ? "pushState" : "replaceState"](null, "", hash);
}

form.addEventListener("input", ({ target }) => {
  record(new FormData(form), { isStep: target.name !== "search" || !address().has("search") });
  draw();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  record([], { isStep: true });
  draw();
});
byId("more").addEventListener("click", () => showMore()[0].firstChild.focus());
byId("rows").addEventListener(
  "toggle",
  ({ target }) => {
    const wanted = address();
    if (!target.matches(".question") || target.open === (wanted.get("open") === target.dataset.key)) return;
    wanted.set("open", target.open ? target.dataset.key : "");
    record(wanted, { isStep: false });
  },
  { capture: true },
);
// Following a link to the view that is already in the address fires no hashchange.
document.addEventListener("click", ({ target }) => target.hash && target.hash === location.hash && follow());
addEventListener("hashchange", follow);
for (const text of document.querySelectorAll("pre.command")) text.replaceWith(command(text.textContent));
form.hidden = false;
follow();
