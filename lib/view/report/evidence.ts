/** A study's figures and tables, with the runs side by side. */
import type { AcrossRuns, Exhibit, Figure, Row, StoredStudy, Table } from "../../experiment";
import { narrowLayout, themed } from "../figure";
import { capitalised, formatTitle } from "../format";
import { jsonScript, tag, type Html } from "../html";
import { filterOf, valueOf, type TidyRow } from "../rows";
import { formatTable, tableCaption, tableHtml } from "../table";
import { addressOf, alignById, anchorOf, linked, type Run } from "./runs";

const MAX_ROWS = 500;
const MAX_UNWRAPPED = 24;

/** The run whose trials a row or a point selects, given the index that it names. */
type Owner = (index?: number) => Run | undefined;

/** Replaces each point's `{ filter }` by the address of its transcripts. */
function linkPoints(owner: Owner, customdata: unknown): unknown {
  if (Array.isArray(customdata)) return customdata.map((entry) => linkPoints(owner, entry));
  const { filter, run } = (customdata ?? {}) as Partial<Row>;
  return filter ? { transcripts: addressOf(owner(run), filter) } : customdata;
}

export function plot(owner: Owner, figure: Figure): Html {
  const data = figure.data.map((trace) => ({ ...trace, customdata: linkPoints(owner, trace.customdata) }));
  const { layout, below } = narrowLayout(figure.layout);
  const narrow = below ? { layout: themed({ data: [], layout }).layout, below } : undefined;
  const source = jsonScript({ ...themed({ data, layout: figure.layout }), narrow });
  return tag("report-plot", { role: "group", "aria-label": figure.title }, source);
}

function figurePane(owner: Owner, figure: Figure): Html[] {
  return [plot(owner, figure), tag("figcaption", {}, figure.caption)];
}

export function tablePane(owner: Owner, table: Table): Html[] {
  const shown = formatTable(table, MAX_ROWS);
  const link = (text: string, row: TidyRow, column: number) => {
    const { key, reported } = shown.columns[column];
    const value = valueOf(row, key);
    // A cell such as "18 of 50" is a number too.
    const counts = column === 0 || typeof value === "number" || /^[−+-]?\d/.test(text) || row.filters?.[key];
    const content =
      counts && !reported && value !== null ? linked(owner(row.run), filterOf(row, key), text) : text;
    return text.length > MAX_UNWRAPPED && !shown.numeric[column]
      ? tag("span", { class: "text" }, content)
      : content;
  };
  const note = shown.note && ` ${shown.note} The command affect-lab figures writes them all.`;
  return [
    tag("div", { class: "scroll", tabindex: 0 }, tableHtml(shown, link)),
    tag("figcaption", {}, tableCaption(table.caption, table.columns), note),
  ];
}

function section(id: string, kind: "figure" | "table", exhibit: Exhibit, panes: Html[]): Html {
  return tag(
    "details",
    { id, class: "exhibit" },
    tag("summary", {}, `${capitalised(kind)}: ${formatTitle(exhibit)}`),
    tag("div", { class: `panes ${kind}s` }, panes),
  );
}

function exhibits<T extends Figure | Table>(
  runs: Run[],
  kind: "figure" | "table",
  pick: (study: StoredStudy) => T[],
  draw: (owner: Owner, entry: T) => Html[],
): Html[] {
  return alignById(runs, pick).map(({ first, versions }) => {
    const panes = versions.map((entry, i) =>
      tag(
        "figure",
        {},
        runs.length > 1 && tag("p", { class: "role" }, runs[i].label),
        entry ? draw(() => runs[i], entry) : tag("p", {}, "Not in this run."),
      ),
    );
    return section(anchorOf(runs[0], kind, first.id), kind, first, panes);
  });
}

/** Without the table that only lists the claims, which have cards of their own. */
function tablesOf({ tables, claims }: StoredStudy): Table[] {
  const isClaim = ({ values }: Row) => claims.some(({ id }) => id === values.contrast);
  return tables.filter(({ id, rows }) => id !== "contrasts" || !rows.every(isClaim));
}

/** Links to the tables and figures of a run that have these ids. */
export function linksTo(run: Run, ids: string[]): Html[] {
  const links = (kind: "figure" | "table", all: Exhibit[]) =>
    all
      .filter(({ id }) => ids.includes(id))
      .map((exhibit) =>
        tag("a", { class: "evidence", href: `#${anchorOf(run, kind, exhibit.id)}` }, formatTitle(exhibit)),
      );
  return [...links("table", tablesOf(run.study)), ...links("figure", run.study.figures)];
}

/** What a study makes of its runs together, then their figures, then their tables. */
export function evidenceOf(runs: Run[], across: AcrossRuns): Html[] {
  const owner: Owner = (index) => (index === undefined ? undefined : runs[index]);
  const together = (kind: "figure" | "table", exhibit: Exhibit, parts: Html[]) =>
    section(anchorOf(runs[0], kind, `across.${exhibit.id}`), kind, exhibit, [tag("figure", {}, parts)]);
  return [
    ...across.figures.map((figure) => together("figure", figure, figurePane(owner, figure))),
    ...across.tables.map((table) => together("table", table, tablePane(owner, table))),
    ...exhibits(runs, "figure", (study) => study.figures, figurePane),
    ...exhibits(runs, "table", tablesOf, tablePane),
  ];
}
