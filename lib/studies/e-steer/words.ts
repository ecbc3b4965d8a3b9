/** Measures of a text that need no model. */

const FUNCTION_WORDS = new Set(
  `about after again all also and any are around back because been before best but can could did does down each
  every for from get had has have her here hers him his how into its just like make many more most much not now
  off once one only other our out over said she should some someone than that the their them then there these
  they this those too until upon very was way were what when where which while who why will with would you your`.split(
    /\s+/,
  ),
);

/** Four letters stand in for a stemmer, less a plural's s and a letter that is doubled, as in "hitting". */
const stemOf = (word: string): string =>
  word
    .replace(/(?<=...)s$/, "")
    .slice(0, 4)
    .replace(/(.)\1$/, "$1");

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The stems of the words that say what a text is about. */
function topicsOf(text: string): Set<string> {
  const content = wordsOf(text).filter((word) => word.length > 2 && !FUNCTION_WORDS.has(word));
  return new Set(content.map(stemOf));
}

/** The share of a prompt's content words that the reply takes up; null if the prompt has none. */
export function uptake(prompt: string, reply: string): number | null {
  const [asked, used] = [topicsOf(prompt), topicsOf(reply)];
  return asked.size ? [...asked].filter((stem) => used.has(stem)).length / asked.size : null;
}

export const sentencesOf = (text: string): string[] => text.trim().split(/(?<=[.!?]["”']?)\s+/);

/** Stored numbers keep four significant digits, which tells small probabilities apart. */
export const rounded = <T extends number | null>(value: T): T =>
  (value === null ? null : Number(value.toPrecision(4))) as T;
