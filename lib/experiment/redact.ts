/** Taking other people's text out of results, for an export. */
import { isRecord } from "../formats/values";
import type { Item } from "./types";

/** Shorter texts, such as a key or a topic, are no quotation. */
const SHORTEST_QUOTE = 24;
const LEFT_OUT = "[the item's text is left out]";

/** Removes the field at a dotted path, from each entry of any list on the way. Says whether there was one. */
export function dropField(value: unknown, path: readonly string[]): boolean {
  if (Array.isArray(value)) return value.map((entry) => dropField(entry, path)).includes(true);
  const [key, ...rest] = path;
  if (!isRecord(value) || !Object.hasOwn(value, key)) return false;
  return rest.length ? dropField(value[key], rest) : delete value[key];
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

/** An item's longer texts, longest first. */
export function textsOf(item: Item): string[] {
  const texts = stringsIn({ ...item, id: null, tags: null }).map((text) => text.trim());
  return texts.filter((text) => text.length >= SHORTEST_QUOTE).sort((a, b) => b.length - a.length);
}

/** A copy in which none of the texts is quoted. */
export function withoutQuotes(value: unknown, texts: readonly string[]): unknown {
  if (typeof value === "string") return texts.reduce((left, text) => left.replaceAll(text, LEFT_OUT), value);
  if (Array.isArray(value)) return value.map((entry) => withoutQuotes(entry, texts));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withoutQuotes(part, texts)]));
}
