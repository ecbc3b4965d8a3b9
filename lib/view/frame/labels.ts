/** Whether a frame's index labels its rows or only numbers them. Its values cannot tell: 0 and 8 may be either. */
import type * as Danfo from "../../../vendor/danfo";

type Data = Danfo.DataFrame | Danfo.Series;

/** What an index of labels is called, which may be "". Row numbers have null. */
const names = new WeakMap<Data, string | null>();

export const isFrame = (value: unknown): value is Data => "$isSeries" in Object(value);

function knownName(data: Data): string | null {
  if (!names.has(data)) names.set(data, data.index.some((label, i) => label !== i) ? "" : null);
  return names.get(data)!;
}

/** The heading for an index of labels, which may be ""; null if it holds only row numbers. */
export const indexName = (data: Data): string | null =>
  knownName(data) ?? (data.index.some((label) => typeof label === "string") ? "" : null);

/** The methods that make an index of their own, and its name. Without one, its values must tell. */
const MAKERS: Record<string, (data: Data, options?: { column?: string }) => string | undefined> = {
  setIndex: (_, options) => options?.column ?? "",
  valueCounts: ({ columns }) => columns[0],
  resetIndex: () => undefined,
  unique: () => undefined,
  argSort: () => undefined,
};

function hasRowsOf(source: Data, result: Data): boolean {
  const labels = new Set(source.index);
  return result.index.every((label) => labels.has(label));
}

/** Has every method pass on what is known of the index, as long as its result has no other rows. */
export function followLabels({ DataFrame, Series }: typeof Danfo): void {
  for (const { prototype } of [Series, DataFrame]) {
    const parent = Object.getPrototypeOf(prototype);
    for (const [key, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(parent))) {
      if (typeof method !== "function" || key === "constructor") continue;
      const maker = Object.hasOwn(MAKERS, key) ? MAKERS[key] : undefined;
      parent[key] = function (this: Data, ...given: [{ column?: string }?]) {
        // Danfo calls some methods while it is still making the frame.
        const name = maker ? maker(this, ...given) : this.index && knownName(this);
        const result: unknown = method.apply(this, given);
        const made = maker ? (result ?? this) : result;
        if (!isFrame(made)) return result;
        if (name === undefined) names.delete(made);
        else if (maker || hasRowsOf(this, made)) names.set(made, name);
        return result;
      };
    }
  }
}
