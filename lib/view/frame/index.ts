import type * as Danfo from "../../../vendor/danfo";
import type { Table } from "../../experiment";
import { packagePath } from "../../formats/paths";
import { load } from "../load";
import { tidy, valueOf, type Rows } from "../rows";
import { mendArithmetic } from "./arithmetic";
import { describeFrame, keepDescriptions } from "./descriptions";
import { mendGaps } from "./gaps";
import { mendGroups } from "./groups";
import { followLabels } from "./labels";

export { descriptionOf } from "./descriptions";
export type { DataFrame, Series } from "../../../vendor/danfo";

/** Danfo makes each column a property, so a column named `values` or `mean` would replace a member. */
function protectMembers(prototype: Record<string, (column?: string) => void>): void {
  const expose = prototype.$setInternalColumnDataProperty;
  prototype.$setInternalColumnDataProperty = function (this: Danfo.DataFrame, column) {
    for (const name of column ? [column] : this.columns) if (name && !(name in this)) expose.call(this, name);
  };
}

let loaded: typeof Danfo | undefined;

/**
 * The Danfo library, loaded on first use. It cannot read Excel files or URLs, nor plot.
 *
 * Null and NaN are treated as pandas does: a gap is passed over by summaries, sorted last, kept by arithmetic,
 * and unequal to everything. Groups come in the order of their keys, and a row without a key is in no group.
 * Unlike pandas, Danfo pairs two series by position, and its `toCSV` does not quote commas.
 */
export function danfo(): typeof Danfo {
  if (!loaded) {
    loaded = load(packagePath("vendor", "danfo.js")) as typeof Danfo;
    protectMembers(Object.getPrototypeOf(loaded.DataFrame.prototype));
    mendGaps(loaded);
    mendArithmetic(loaded);
    mendGroups(loaded);
    keepDescriptions(loaded);
    followLabels(loaded);
  }
  return loaded;
}

/** Danfo's own guess reads only the first rows, and takes the label "01" for a number. */
function typeOf(column: unknown[]): string {
  const present = column.filter((value) => value !== null);
  if (present.some((value) => typeof value !== "number")) {
    return present.every((value) => typeof value === "boolean") ? "boolean" : "string";
  }
  return column.every(Number.isInteger) ? "int32" : "float32";
}

/**
 * A table as a Danfo `DataFrame`. Values are matched to columns by name, and a missing one is null. A column
 * named like a member of the frame, such as `mean` or `values`, is reached by `frame.column("mean")`.
 */
export function toFrame(table: Rows): Danfo.DataFrame {
  const { columns, rows } = tidy(table);
  const values = rows.map((row) => columns.map(({ key }) => valueOf(row, key)));
  const frame = new (danfo().DataFrame)(values, {
    columns: columns.map(({ key }) => key),
    dtypes: columns.map((_, i) => typeOf(values.map((row) => row[i]))),
  });
  const { title, caption, paper } = table as Partial<Table>;
  describeFrame(frame, { title, caption, paper, columns });
  return frame;
}
