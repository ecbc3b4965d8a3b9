// The transcripts behind a number: paired by item or one by one, with search.
import { element, highlight, unpack } from "./dom.js";
import { describe, itemCard, textOf } from "./trials.js";
import { isShort } from "./values.js";

const PAGE = 10;

const count = (number, noun) => `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
const { compare } = new Intl.Collator("en", { numeric: true });
const byItem = (list) => Map.groupBy(list, ({ item }) => item);
const keyOf = ({ item, cell, repeat }) => `${item} ${describe(cell)} ${repeat}`;

const runs = new Map();

async function unpackRun(index) {
  const run = JSON.parse(await unpack(`run-${index}`));
  return { ...run, items: new Map(run.items.map((item) => [item.id, item])), shared: byItem(run.shared) };
}

function sorted(indices, { trials }) {
  const keyed = indices.map((i) => [keyOf(trials[i]), trials[i]]);
  return keyed.sort(([a], [b]) => compare(a, b)).map(([, trial]) => trial);
}

/** What can stand side by side: the selections that a filter unites, or else the conditions of its trials. */
function sidesOf({ filter, sides }, all, run) {
  const found = sides
    ? sides.map((indices, i) => ({ where: filter[i], trials: sorted(indices, run) }))
    : [...Map.groupBy(all, ({ cell }) => describe(cell)).values()].map((trials) => ({
        where: trials[0].cell,
        trials,
      }));
  const varies = ([key, level]) => found.some(({ where }) => String(where[key]) !== String(level));
  return found
    .filter(({ trials }) => trials.length)
    .map(({ where, trials }) => ({
      name: describe(Object.fromEntries(Object.entries(where).filter(varies))) || describe(where) || "all",
      items: byItem(trials),
    }));
}

/** For each item that all these sides have, its trials in each. */
function pairsOf(sides) {
  const common = [...sides[0].items.keys()].filter((item) => sides.every(({ items }) => items.has(item)));
  return common.map((item) => sides.map(({ items }) => items.get(item)));
}

/** The first sides, up to `most`, that have an item in common. */
function pairable(sides, most) {
  const chosen = [];
  for (const side of sides) if (chosen.length < most && pairsOf([...chosen, side]).length) chosen.push(side);
  return chosen;
}

/** The fields of the grades that are words or flags, in which two trials may simply agree. */
function outcomesIn(trials) {
  const isOutcome = ([, value]) => value !== null && typeof value !== "number" && isShort(value);
  const names = trials.flatMap(({ grade }) => Object.entries(grade ?? {}).filter(isOutcome));
  return [...new Set(names.map(([name]) => name))];
}

function differ(columns, field) {
  const outcomes = columns.map((trials) => trials.map(({ grade }) => grade?.[field]).join());
  return new Set(outcomes).size > 1;
}

function menu(ariaLabel, names, selectedIndex) {
  const options = names.map((name) => element("option", {}, name));
  return Object.assign(element("select", { ariaLabel }, options), { selectedIndex });
}

function extent({ count: all, shown }, file) {
  if (all === 0) return "No trial meets this selection.";
  if (shown.length === all) return all === 1 ? "The only trial." : `All ${count(all, "trial")}.`;
  return `A random sample: ${shown.length.toLocaleString("en-US")} of ${count(all, "trial")}. All are in ${file}.`;
}

/** Rows of trials, a page at a time. A row has a list of trials for each column. */
function listOf(rows, run, wanted) {
  const waiting = [...rows];
  const has = (trial) => Number(textOf(trial, run).includes(wanted));
  const more = element("button", { onclick: showMore });
  const list = element("div", {}, more);
  function showMore() {
    for (const columns of waiting.splice(0, PAGE)) {
      const card = itemCard(
        wanted ? columns.map((own) => own.toSorted((a, b) => has(b) - has(a))) : columns,
        run,
      );
      more.before(card);
      if (wanted) highlight(card, wanted);
    }
    Object.assign(more, { hidden: !waiting.length, textContent: `Show more (${waiting.length} left)` });
  }
  showMore();
  return list;
}

/** The view of one selection. A claim says how many `columns` it pairs; a difference of two conditions has two. */
export async function transcriptsOf(runIndex, selectionIndex, columns) {
  if (!runs.has(runIndex)) runs.set(runIndex, unpackRun(runIndex));
  const run = await runs.get(runIndex);
  const selection = run.selections[selectionIndex];
  const all = sorted(selection.shown, run);
  const sides = sidesOf(selection, all, run);
  const first = pairable(sides, columns ?? 2);
  const canPair = first.length > 1;
  const names = sides.map(({ name }) => name);
  const outcomes = outcomesIn(all);

  const search = element("input", { type: "search", placeholder: "Find text", ariaLabel: "Find text" });
  const checked = canPair && (columns !== undefined || selection.sides?.length === 2);
  const paired = element("input", { type: "checkbox", checked });
  const only = menu("Items", ["All items", ...outcomes.map((name) => `Items that differ in ${name}`)], 0);
  const menus = first.map((side, i) => menu(`Column ${i + 1}`, names, sides.indexOf(side)));
  const headings = element("div", { className: "columns" }, menus);
  const status = element("p", { className: "small", role: "status" });
  const results = element("div", {});

  function update() {
    const wanted = search.value.trim().toLowerCase();
    const field = paired.checked && outcomes[only.selectedIndex - 1];
    const rows = paired.checked
      ? pairsOf(menus.map(({ selectedIndex }) => sides[selectedIndex]))
      : all.map((trial) => [[trial]]);
    const found = rows
      .filter((row) => !field || differ(row, field))
      .filter((row) => !wanted || row.flat().some((trial) => textOf(trial, run).includes(wanted)));
    status.textContent = [
      extent(selection, run.file),
      paired.checked ? `${count(rows.length, "item")} in ${menus.length > 2 ? "all" : "both"} columns.` : "",
      wanted || field ? `${found.length.toLocaleString("en-US")} found.` : "",
    ].join(" ");
    headings.hidden = !paired.checked;
    only.hidden = !paired.checked || !outcomes.length;
    results.replaceChildren(listOf(found, run, wanted));
  }
  update();

  const what = columns === undefined && [selection.filter].flat().map(describe).join("; or ");
  const toggle = canPair && element("label", {}, paired, " Side by side");
  return element(
    "section",
    { className: "transcripts", oninput: update },
    element("h2", {}, columns === undefined ? `Transcripts: ${run.label}` : "Transcripts"),
    element("p", { className: "small" }, what),
    element("div", { className: "controls" }, search, toggle, only),
    status,
    headings,
    results,
  );
}
