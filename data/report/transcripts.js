// Opens the transcripts behind a report's numbers. Everything from a run goes into the page as text nodes.
/* global document, Node */

const PAGE = 20;
const LONG_LIST = 12;
const SHORT = 24;
const MAX_UNFOLDED = 500;
const PREVIEW = 200;

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const isObject = (value) => value !== null && typeof value === "object" && !(value instanceof Node);
const isEmpty = (value) => value === undefined || (isObject(value) && Object.keys(value).length === 0);
const count = (number) => number.toLocaleString("en-US");

/** A number, a flag or a word, which needs no line of its own. */
const isShort = (value) =>
  !isObject(value) && (typeof value !== "string" || (value.length <= SHORT && !/\s/.test(value)));

/** Short fields run on in one line. */
function inline(entries) {
  return entries.map(([name, value]) =>
    element("span", { className: "fact" }, element("span", {}, name), " ", render(value)),
  );
}

function fields(entries) {
  const shown = entries.filter(([, value]) => !isEmpty(value));
  if (!shown.length) return undefined;
  return element(
    "dl",
    {},
    shown.map(([name, value]) => {
      const className = isObject(value) ? "nested" : "";
      return [element("dt", { className }, name), element("dd", { className }, render(value))];
    }),
  );
}

/** An object's short fields and its long ones. A reply's raw text is worth a second copy only where it differs. */
function split(record, said = record.text) {
  const entries = Object.entries(record).filter(
    ([name, part]) => !isEmpty(part) && (name !== "raw" || part !== said),
  );
  return [entries.filter(([, part]) => isShort(part)), entries.filter(([, part]) => !isShort(part))];
}

function toolCall(call) {
  if (typeof call?.name !== "string") return render(call);
  const given = isObject(call.arguments)
    ? fields(Object.entries(call.arguments))
    : render(call.arguments ?? "");
  return element("div", { className: "call" }, element("b", {}, `Calls ${call.name}`), given);
}

function turn({ role, content, toolCalls, ...rest }) {
  const calls = [toolCalls ?? []].flat();
  const [short, long] = split({ ...rest, toolCallId: undefined }, content);
  const node = element(
    "div",
    { className: "turn" },
    element("p", { className: "role" }, role),
    (content || !calls.length) && element("div", {}, render(content ?? "")),
    calls.map(toolCall),
    element("div", { className: "small" }, inline(short), fields(long)),
  );
  node.dataset.role = role;
  return node;
}

function step(record, index) {
  const [short, long] = isObject(record) && !Array.isArray(record) ? split(record) : [[], []];
  const heading = element(
    "p",
    { className: "small" },
    element("b", { className: "fact" }, `${index + 1}.`),
    inline(short),
  );
  return element(
    "div",
    { className: "step" },
    heading,
    short.length + long.length ? fields(long) : render(record),
  );
}

/** A line through a long list of numbers, with a gap at each null. */
function sparkline(list) {
  const known = list.filter((value) => value !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const moves = list.map((value, i) => {
    const point = `${(100 * i) / (list.length - 1)},${19 - (18 * (value - least)) / (most - least || 1)}`;
    return value === null ? "" : `${i && list[i - 1] !== null ? "L" : "M"}${point}`;
  });
  const [svg, path] = ["svg", "path"].map((name) =>
    document.createElementNS("http://www.w3.org/2000/svg", name),
  );
  svg.setAttribute("viewBox", "0 0 100 20");
  path.setAttribute("d", moves.join(""));
  svg.append(path);
  return [svg, ` from ${render(least)} to ${render(most)}`];
}

function renderList(list) {
  const turns = list.filter((entry) => typeof entry?.role === "string").length;
  // The last entry of a list that was cut short is a note.
  if (turns && turns >= list.length - 1)
    return list.map((entry) => (entry?.role ? turn(entry) : render(entry)));
  if (list.some((entry) => !isShort(entry))) {
    if (list.length <= LONG_LIST || list.some(isObject)) return list.map(step);
  } else if (list.length <= LONG_LIST) return list.map((entry) => JSON.stringify(entry)).join(", ");
  const isSeries =
    list.every((entry) => entry === null || typeof entry === "number") && list.some(Number.isFinite);
  const summary = element("summary", {}, `${list.length} values `, isSeries && sparkline(list));
  return element("details", {}, summary, JSON.stringify(list));
}

function render(value) {
  if (value instanceof Node) return value;
  if (value === "") return element("i", {}, "empty");
  if (typeof value === "string") return element("span", { className: "text", dir: "auto" }, value);
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  if (!isObject(value)) return String(value);
  if (Array.isArray(value)) return renderList(value);
  const [short, long] = split(value);
  const words = short.filter(([, part]) => typeof part === "string");
  const rest = short.filter((entry) => !words.includes(entry));
  const inOrder = Object.entries(value).filter(([name]) =>
    [...words, ...long].some(([kept]) => kept === name),
  );
  return [fields(inOrder), rest.length > 0 && element("p", {}, inline(rest))];
}

function describe(where) {
  const anyOf = (list) => (list.length > LONG_LIST ? `one of ${list.length}` : list.map(String).join(" or "));
  const parts = Object.entries(where).map(([name, wanted]) => `${name} = ${anyOf([wanted].flat())}`);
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
    item: Object.fromEntries(asked),
    shared: Object.fromEntries(begun.map(({ name, value }) => [name, value])),
    ...{ result, error, grade, "not graded": gradeError },
  };
}

const textsIn = (value) =>
  isObject(value) ? Object.values(value).flatMap(textsIn) : isShort(value) ? [] : [value];

/** What many trials have in common would bury the results, so if it is long it shows only its first words. */
function folded(part) {
  if (JSON.stringify(part).length <= MAX_UNFOLDED) return part;
  const [first = ""] = textsIn(part);
  return element("details", {}, element("summary", {}, `${first.slice(0, PREVIEW)} …`), render(part));
}

function card(trial, run) {
  const { id, cell, tags, repeat, status } = trial;
  const parts = partsOf(trial, run);
  const place = { item: trial.item, ...tags, ...cell, repeat, ...(status !== "ok" && { status }) };
  return element(
    "article",
    { className: "trial", title: id },
    element(
      "h3",
      {},
      describe(Object.fromEntries(Object.entries(place).filter(([, level]) => level !== null))),
    ),
    fields(Object.entries({ ...parts, item: folded(parts.item), shared: folded(parts.shared) })),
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
document.addEventListener("transcripts", ({ detail }) => open(detail.run, detail.selection));
