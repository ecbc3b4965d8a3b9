import { isPlainObject } from "../../formats/values";

/** A search goes this far into a variable, and not into anything with more entries, which is data. */
const [MAX_DEPTH, MAX_ENTRIES] = [3, 64];

function membersOf([path, value]: [string, unknown]): [string, unknown][] {
  if (Array.isArray(value))
    return value.length > MAX_ENTRIES ? [] : value.map((one, i) => [`${path}[${i}]`, one]);
  if (!isPlainObject(value) || Object.keys(value).length > MAX_ENTRIES) return [];
  return Object.entries(Object.getOwnPropertyDescriptors(value)).map(([key, field]) => [
    /^[a-z]\w*$/i.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`,
    field.value,
  ]);
}

/** The shortest expression by which a cell reaches this very object, such as `sweep.best`. */
export function nameAmong(variables: [string, unknown][], wanted: object): string | undefined {
  for (let depth = 0; ; depth++) {
    const found = variables.find(([, value]) => value === wanted);
    if (found || depth === MAX_DEPTH) return found?.[0];
    variables = variables.flatMap(membersOf);
  }
}
