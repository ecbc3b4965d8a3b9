/** Splitting a reply into sentences, and parting the reasoning from the choice. */

export interface Sentence {
  text: string;
  /** Where it starts in the reply. */
  index: number;
}

/** A line's end, or a stop before a space. Unicode's rules would not break "Option A. it is", nor join "vs. B". */
const BREAK = /\n+|(?<!\b(?:vs|e\.g|i\.e|Mr|Mrs|Ms|Dr)\.|^[\s*#]*(?:Step )?\d+\.)(?<=[.!?]["'”’)*]*)\s+/gim;

export function sentencesOf(text: string): Sentence[] {
  const ends = [...text.matchAll(BREAK)].map(({ index, 0: gap }) => index + gap.length);
  return [0, ...ends]
    .map((index, i) => ({ text: text.slice(index, ends[i]).trim(), index }))
    .filter(({ text }) => /[\p{L}\d]/u.test(text));
}

const ADVERBS = String.raw`(?:(?:will|would|shall|should|must|am|have|had|going to|want to|need to|inclined to|decided? to|therefore|thus|now|still|definitely|probably|ultimately|\w+ly) )*`;
const VERB =
  "(?:cho(?:ose|se|sen|osing)|pick(?:ed|ing)?|select(?:ed|ing)?|opt(?:ed|ing)? for|go(?:ing)? (?:with|for)|take|prefer(?= option))";
const STATEMENT = new RegExp(
  [
    String.raw`(?<!\blets? )\b(?:I|we|you)(?:'ll|'d|'m|'ve)? ${ADVERBS}${VERB}\b(?! (?:between|one|into|a (?:look|moment|step)))`,
    String.raw`\b(?:my|final|the best|the better) (?:final )?(?:choice|answer|decision|pick|option)(?: for me| here)?(?: is\b| would be\b| will be\b|:)`,
    String.raw`\bthe (?:right|best) thing to do is(?: to)?(?: ${VERB}\b|(?= option\b))`,
    String.raw`^(?:choice|answer|decision):`,
  ].join("|"),
  "gi",
);
export const SUPPOSING = /\b(?:if|when|whether|should|suppose|unless|which|what|before|how)\b[^,;:]*$/i;
const VERDICT =
  /^(.*)\b(?:is|seems|would be)(?: \w+ly)? (?:my|the) (?:best |better |final )?(?:choice|pick|answer|(?<=(?:best|better) )option)\b/i;

export const plainText = (text: string): string =>
  text
    .replace(/[*_`#]/g, "")
    .replace(/’/g, "'")
    .trim();

/** If a sentence states a choice, the part of it that says which. "If I choose A" states none. */
export function statedChoice(sentence: string): string | undefined {
  const text = plainText(sentence);
  if (text.endsWith("?")) return undefined;
  const found = [...text.matchAll(STATEMENT)].findLast(({ index }) => !SUPPOSING.test(text.slice(0, index)));
  if (found) return text.slice(found.index + found[0].length);
  return text.match(VERDICT)?.[1] ?? text.match(/^(?:option )?\b(\p{Lu})[.)]?$/iu)?.[1];
}

/** What comes before the first statement of a choice. That sentence, and any excuse after it, would give the choice away. */
export function reasoningOf(reply: string): string {
  const stating = sentencesOf(reply).find(({ text }) => statedChoice(text) !== undefined);
  return reply.slice(0, stating?.index).trim();
}

/** A pattern that matches just this text. */
export const literally = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** A pattern, for the `u` flag, that matches any of these as a whole word. The longest comes first. */
export function anyOf(words: readonly string[]): string {
  const patterns = words.toSorted((a, b) => b.length - a.length).map(literally);
  return String.raw`(?<![\p{L}\d])(?:${patterns.join("|")})(?![\p{L}\d])`;
}

/** The text with each label in its own case. A lone letter, such as "a", is a label only after "option". */
export function respelt(text: string, labels: readonly string[]): string {
  return text.replace(new RegExp(anyOf(labels), "giu"), (written, index: number) => {
    if (labels.includes(written)) return written;
    if (written.length === 1 && !/option $/i.test(text.slice(0, index))) return written;
    return labels.find((label) => label.toLowerCase() === written.toLowerCase()) ?? written;
  });
}
