// Opens the transcripts behind a report's numbers. Everything from a run goes into the page as text nodes.
/* global document */

const PAGE = 20;
const LONG_LIST = 12;

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const isObject = (value) => value !== null && typeof value === "object";
const isEmpty = (value) => value === undefined || (isObject(value) && Object.keys(value).length === 0);
const count = (number) => number.toLocaleString("en-US");

function fields(entries) {
  const shown = entries.filter(([, value]) => !isEmpty(value));
  return element(
    "dl",
    {},
    shown.map(([name, value]) => [element("dt", {}, name), element("dd", {}, render(value))]),
  );
}

function renderList(list) {
  if (list.every((entry) => typeof entry?.role === "string")) {
    const said = ({ role, ...rest }) => [role, Object.keys(rest).join() === "content" ? rest.content : rest];
    return fields(list.map(said));
  }
  if (list.some(isObject)) return fields(list.map((entry, i) => [String(i + 1), entry]));
  if (list.length <= LONG_LIST) return JSON.stringify(list);
  return element("details", {}, element("summary", {}, `${list.length} values`), JSON.stringify(list));
}

function render(value) {
  if (value === "") return element("i", {}, "empty");
  if (typeof value === "string") return element("span", { className: "text", dir: "auto" }, value);
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  if (!isObject(value)) return String(value);
  if (Array.isArray(value)) return renderList(value);
  // A reply's raw text is worth a second copy only where it differs.
  return fields(Object.entries(value).filter(([name, part]) => name !== "raw" || part !== value.text));
}

function describe(where) {
  const parts = Object.entries(where).map(
    ([name, wanted]) => `${name} = ${[wanted].flat().map(String).join(" or ")}`,
  );
  return parts.join(", ");
}

/** A trial's parts in reading order: what was asked, any shared beginning, and what came of it. */
function partsOf(trial, { items, shared }) {
  const { result, error, grade, gradeError } = trial;
  const asked = Object.entries(items.get(trial.item) ?? {}).filter(
    ([name]) => name !== "id" && name !== "tags",
  );
  const begun = shared.filter(({ item, repeat }) => item === trial.item && repeat === trial.repeat);
  return {
    item: items.has(trial.item) ? Object.fromEntries(asked) : "Not in this report.",
    shared: Object.fromEntries(begun.map(({ name, value }) => [name, value])),
    ...{ result, error, grade, "not graded": gradeError },
  };
}

function card(trial, run) {
  const { id, cell, tags, repeat, status } = trial;
  return element(
    "article",
    { className: "trial", title: id },
    element(
      "h3",
      {},
      describe({ item: trial.item, ...tags, ...cell, repeat, ...(status !== "ok" && { status }) }),
    ),
    fields(Object.entries(partsOf(trial, run))),
  );
}

function extent({ count: all, shown }, file) {
  if (all === 0) return "No trial meets this selection.";
  if (shown.length === all) return all === 1 ? "The only trial." : `All ${count(all)} trials.`;
  return `A random sample: ${count(shown.length)} of ${count(all)} trials. All are in ${file}.`;
}

const runs = new Map();

function readRun(index) {
  if (!runs.has(index)) {
    const run = JSON.parse(document.getElementById(`run-${index}`).textContent);
    runs.set(index, { ...run, items: new Map(run.items.map((item) => [item.id, item])) });
  }
  return runs.get(index);
}

function open(runIndex, selectionIndex) {
  const run = readRun(runIndex);
  const { label, file, trials, selections } = run;
  const selection = selections[selectionIndex];
  const cards = element("div", {});
  const more = element("button", { className: "action", onclick: () => showMore() });
  const search = element("input", { type: "search", placeholder: "Find text", ariaLabel: "Find text" });
  const found = element("span", { className: "small", role: "status" });
  let waiting;

  function showMore() {
    cards.append(...waiting.splice(0, PAGE).map((trial) => card(trial, run)));
    Object.assign(more, {
      hidden: waiting.length === 0,
      textContent: `Show more (${count(waiting.length)} left)`,
    });
  }
  function restart() {
    const wanted = JSON.stringify(search.value).slice(1, -1).toLowerCase();
    const has = (trial) =>
      JSON.stringify([trial.id, partsOf(trial, run)])
        .toLowerCase()
        .includes(wanted);
    waiting = selection.shown.map((i) => trials[i]).filter((trial) => !wanted || has(trial));
    found.textContent = wanted && ` ${count(waiting.length)} found`;
    cards.replaceChildren();
    showMore();
  }
  search.oninput = restart;
  restart();

  const close = element("button", { className: "action", onclick: () => dialog.close() }, "Close");
  const dialog = element(
    "dialog",
    { ariaLabel: "Transcripts", onclose: () => dialog.remove() },
    element("header", {}, element("h2", {}, `Transcripts: ${label}`), close),
    element("p", { className: "small" }, [selection.filter].flat().map(describe).join("; or ")),
    element("p", { className: "extent" }, extent(selection, file)),
    element("p", {}, search, found),
    cards,
    more,
  );
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset?.selection) open(target.dataset.run, target.dataset.selection);
});
document.addEventListener("transcripts", ({ target, detail }) => open(target.dataset.run, detail));
