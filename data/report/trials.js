// Trials as they are read: alone, or those of one item side by side.
import { element, fold } from "./dom.js";
import { fields, isObject, isShort, render } from "./values.js";

const MAX_LEVELS = 12;
const MAX_UNFOLDED = 500;
const PREVIEW = 200;

/** A selection or a condition in words. A null level says only that a factor does not apply. */
export function describe(where) {
  const anyOf = (list) =>
    list.length > MAX_LEVELS ? `one of ${list.length}` : list.map(String).join(" or ");
  const levels = Object.entries(where).filter(([, wanted]) => wanted !== null);
  return levels.map(([name, wanted]) => `${name} = ${anyOf([wanted].flat())}`).join(", ");
}

const itemOf = ({ item, tags }) => describe({ item, ...tags });

const conditionOf = ({ cell, repeat, status }) =>
  describe({ ...cell, repeat: repeat || null, status: status === "ok" ? null : status });

function askedIn(trial, { items }) {
  const entries = Object.entries(items.get(trial.item) ?? {});
  return Object.fromEntries(entries.filter(([name]) => name !== "id" && name !== "tags"));
}

function begunIn(trial, { shared }) {
  const own = (shared.get(trial.item) ?? []).filter(({ repeat }) => repeat === trial.repeat);
  return Object.fromEntries(own.map(({ name, value }) => [name, value]));
}

/** The grade comes first, where those of a pair stand level however long their results are. */
const outcomeOf = ({ grade, gradeError, error, result }) => ({
  grade,
  "not graded": gradeError,
  error,
  result,
});

const leavesOf = (value) => (isObject(value) ? Object.values(value).flatMap(leavesOf) : [value]);

const searchable = new WeakMap();

/** All the words that a trial shows, in lower case. */
export function textOf(trial, run) {
  if (!searchable.has(trial)) {
    const parts = [trial.id, itemOf(trial), conditionOf(trial), askedIn(trial, run), begunIn(trial, run)];
    const texts = leavesOf([parts, outcomeOf(trial)]).filter((leaf) => typeof leaf === "string");
    searchable.set(trial, texts.join("\n").toLowerCase());
  }
  return searchable.get(trial);
}

/** What many trials have in common would bury the results, so if it is long it shows only its first words. */
function folded(part) {
  if (JSON.stringify(part).length <= MAX_UNFOLDED) return part;
  const first = leavesOf(part).find((leaf) => !isShort(leaf)) ?? "";
  return fold(`${first.slice(0, PREVIEW)} …`, render(part));
}

function trialCard(trial, run) {
  return element(
    "div",
    { className: "trial", title: trial.id },
    element("h4", {}, conditionOf(trial)),
    fields(Object.entries({ shared: folded(begunIn(trial, run)), ...outcomeOf(trial) })),
  );
}

/** Folds the messages with which all these cards begin, so that they start where they part. */
function foldCommonStart(cards) {
  const turns = cards.map((card) => [...(card.querySelector(".turn")?.parentElement.children ?? [])]);
  const common = turns[0].findIndex((turn, i) => turns.some((own) => !turn.isEqualNode(own[i] ?? null)));
  if (common < 2) return;
  for (const own of turns)
    own[0].parentElement.prepend(fold(`${common} messages, the same in each`, own.slice(0, common)));
}

/** One item, with a column for each list of its trials. Of several in a column, all but the first are folded. */
export function itemCard(columns, run) {
  const [[lead]] = columns;
  const cards = columns.map((trials) => trials.map((trial) => trialCard(trial, run)));
  foldCommonStart(cards.map(([first]) => first));
  const column = ([first, ...others]) =>
    element("div", {}, first, others.length > 0 && fold(`${others.length} more of this item`, others));
  return element(
    "article",
    { className: "item" },
    element("h3", {}, itemOf(lead)),
    render(folded(askedIn(lead, run))),
    element("div", { className: "columns" }, cards.map(column)),
  );
}
