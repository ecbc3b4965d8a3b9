/** A study's figures and tables, with the runs side by side. */
import type { Figure, Filter, StoredStudy, Table } from "../../experiment";
import { stackPanels, themed } from "../figure";
import { jsonScript, tag, type Html } from "../html";
import type { TidyRow } from "../rows";
import { formatTable, tableHtml } from "../table";
import { alignById, anchorOf, linked, type Run } from "./runs";

const MAX_ROWS = 500;
const MAX_UNWRAPPED = 24;

/** Replaces each point's `{ filter }` by the index under which the page knows it. */
function linkPoints(run: Run, customdata: unknown): unknown {
  if (Array.isArray(customdata)) return customdata.map((entry) => linkPoints(run, entry));
  const { filter } = (customdata ?? {}) as { filter?: Filter };
  return filter ? { selection: run.selections.add(filter) } : customdata;
}

function plot(run: Run, figure: Figure): Html {
  const data = figure.data.map((trace) => ({ ...trace, customdata: linkPoints(run, trace.customdata) }));
  const wide = themed({ data, layout: figure.layout });
  return tag(
    "div",
    { class: "plot", "data-run": run.index, role: "group", "aria-label": figure.title },
    jsonScript({ ...wide, narrow: stackPanels(wide.layout) }),
  );
}

function grid(run: Run, table: Table): Html[] {
  const shown = formatTable(table, MAX_ROWS);
  const link = (text: string, row: TidyRow, column: number) => {
    const content = column === 0 || shown.numeric[column] ? linked(run, row.filter, text) : text;
    return text.length > MAX_UNWRAPPED ? tag("span", { class: "text" }, content) : content;
  };
  const parts = [tag("div", { class: "scroll", tabindex: 0 }, tableHtml(shown, link))];
  if (!shown.note) return parts;
  return [
    ...parts,
    tag("p", { class: "small" }, `${shown.note} All are in ${run.study.name}/tables/${table.id}.csv.`),
  ];
}

function exhibits<T extends Figure | Table>(
  runs: Run[],
  kind: "figure" | "table",
  pick: (study: StoredStudy) => T[],
  draw: (run: Run, entry: T) => Html | Html[],
): Html[] {
  return alignById(runs, pick).map(({ first, versions }) => {
    const panes = versions.map((entry, i) =>
      tag(
        "figure",
        {},
        runs.length > 1 && tag("p", { class: "role" }, runs[i].label),
        entry
          ? [draw(runs[i], entry), tag("figcaption", {}, entry.caption)]
          : tag("p", {}, "Not in this run."),
      ),
    );
    return tag(
      "section",
      { id: anchorOf(runs[0], kind, first.id), class: "exhibit" },
      tag("h3", {}, first.title || first.id),
      tag("div", { class: `panes ${kind}s` }, panes),
    );
  });
}

/** A study's figures, then its tables. */
export function evidenceOf(runs: Run[]): Html[] {
  return [
    ...exhibits(runs, "figure", (study) => study.figures, plot),
    ...exhibits(runs, "table", (study) => study.tables, grid),
  ];
}
