/** What a study's table says of itself, kept beside the frame made from it and the selections from that. */
import type * as Danfo from "../../../vendor/danfo";
import type { Table } from "../../experiment";

/** The methods whose result has some of a frame's rows and columns, with their values as they were. */
const SELECTIONS = [
  "copy",
  "drop",
  "dropNa",
  "iloc",
  "loc",
  "query",
  "resetIndex",
  "sortIndex",
  "sortValues",
] as const;

const descriptions = new WeakMap<object, Partial<Table>>();

export function describeFrame(frame: Danfo.DataFrame, description: Partial<Table>): void {
  descriptions.set(frame, description);
}

/** The title, caption and columns of the table that a frame comes from, while it has no other columns. */
export function descriptionOf(frame: Danfo.DataFrame | Danfo.Series): Partial<Table> | undefined {
  const description = descriptions.get(frame);
  const columns = frame.columns.flatMap(
    (name) => description?.columns?.find(({ key }) => key === name) ?? [],
  );
  if (!description || columns.length < frame.columns.length) return undefined;
  const isThere = (key: string) => frame.columns.includes(key);
  return {
    ...description,
    columns: columns.map(({ interval, ...rest }) =>
      interval?.every(isThere) ? { ...rest, interval } : rest,
    ),
  };
}

/** `head`, `tail` and `sample` go through these too. */
export function keepDescriptions({ DataFrame }: typeof Danfo): void {
  const prototype = Object.getPrototypeOf(DataFrame.prototype);
  for (const name of SELECTIONS) {
    const select = prototype[name];
    prototype[name] = function (this: Danfo.DataFrame, ...given: unknown[]) {
      const [result, description] = [select.apply(this, given), descriptions.get(this)];
      if (result && description) descriptions.set(result, description);
      return result;
    };
  }
}
