/** What the tables and figures share. */
import type { Exhibit, Figure, Row, Table, Where } from "../../experiment";
import { drawn } from "../../view/estimates";
import { estimateFigure } from "../../view/figure";
import { measuredOn } from "../../view/format";
import { among, type Context, countGames, type Games, type Reading } from "./measures";

export interface Evidence extends Games, Pick<Context, "model" | "settings" | "tabulate"> {
  understood: boolean;
  /** The readings that the run has: a server gives only the first. */
  readings: Reading[];
}

type Marks = Omit<Parameters<typeof estimateFigure>[1], "value">;

export interface Shown {
  table?: Table;
  figure?: Figure;
}

/** The end of a caption. */
export function sample({ model, played }: Evidence, where: Where): string {
  const trials = among(played, where);
  return measuredOn(model, { game: countGames(trials), trial: trials.length });
}

export const NOT_PASSED =
  "This model has not passed the comprehension checks, so its estimates are not preferences.";

/** A title and caption for estimates that mean something only if the model understood the games. */
export const marked = ({ understood }: Evidence, title: string, caption: string): Omit<Exhibit, "id"> =>
  understood
    ? { title, caption }
    : { title: `${title} (checks not passed)`, caption: `${NOT_PASSED} ${caption}` };

/** A table with the figure of its estimates. One without an interval could lie anywhere, and is not drawn. */
export function withForest(table: Table, key: string, marks: Marks): Required<Shown> {
  const { id, title, caption, paper } = table;
  const isPlaced = ({ values }: Row) => values[drawn(key).low] !== null;
  const rows = table.rows.map((row) => (isPlaced(row) ? row : { values: { ...row.values, [key]: null } }));
  const about = { id, title, caption, paper, ...drawn(key), ...marks };
  return { table, figure: estimateFigure({ ...table, rows: table.rows.some(isPlaced) ? rows : [] }, about) };
}
