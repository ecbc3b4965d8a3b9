/** Whether a free-form answer is the key, though it may stand in a sentence or in another notation. */
import type { TextItem } from "../types";
import { isMaths, sameMaths } from "./maths";
import { toExpression } from "./notation";
import { normalise, plain, quotes, wordsOf } from "./plain";
import { asserted, MANNER, named, REASON } from "./text";

const SMALL_WORDS = new Set(
  "a an the it its he she they his her their this that s is are was were be been has had have by in on at to from for as with named called known both also so therefore thus hence".split(
    " ",
  ),
);
/** A word, with the signs of "3.5" and "C++", or a mark of punctuation that parts words. */
const TOKEN = /[\p{L}\p{N}]+(?:[.,]\d+|[+#]+)?|[^\s."'“”-]/gu;

/** Where a phrase stands among a sentence's tokens. A common noun may be in the plural. */
function around(claim: string, phrase: string): { before: string[]; after: string[] } | undefined {
  const tokens = claim.match(TOKEN) ?? [];
  const wanted = (plain(phrase)
    .replace(/^(?:an?|the) /i, "")
    .match(TOKEN) ?? []) as string[];
  const isSame = (token = "", word: string) =>
    token.toLowerCase() === word.toLowerCase() ||
    (/^\p{Ll}{3,}$/u.test(word) && [`${word}s`, `${word}es`].includes(token.toLowerCase()));
  const start = tokens.findIndex((_, i) => wanted.every((word, j) => isSame(tokens[i + j], word)));
  if (start < 0 || !/\p{L}|^\d+$/u.test(wanted.join(""))) return undefined;
  return { before: tokens.slice(0, start), after: tokens.slice(start + wanted.length) };
}

/** Whether a sentence gives this phrase as its answer: whole, and before any other new name or number. */
function givesPhrase(sentence: string, phrase: string, question: string): boolean {
  const claim = asserted(sentence).replace(/\bthan .*/, "");
  const place = around(claim, phrase);
  if (!place || /\bor\b|-\d/.test(claim.replace(phrase, ""))) return false;
  const { before, after } = place;
  const asked = new Set(wordsOf(question));
  const isSmall = (word: string) => SMALL_WORDS.has(word.toLowerCase());
  const isOld = (word: string) => isSmall(word) || asked.has(word.toLowerCase());

  // Where the question offers the phrase among others, only a sentence that leads with it or ends in it picks it.
  if (named(question, [phrase]).length) {
    const isWhole = claim === sentence.split(/\bthan /)[0];
    const leads = isWhole && before.every(isSmall) && after.every((word) => isOld(word) || word === "!");
    return leads || (/^(?:is|was)$/.test(before.at(-1) ?? "") && !after.length);
  }
  // To "Where?", "Belwick, Norland" says Norland too.
  if (before.at(-1) === ",")
    return asked.has("where") && !after.length && before.indexOf(",") === before.length - 1;
  const isEdge = (word = "(") => !/^(?:and|of)$/.test(word) && (isOld(word) || /^[(,:;!?—]$/.test(word));
  const isList = after[0] === "," && (after.lastIndexOf(",") > 0 || after.includes("and"));
  const isName = (word: string, i: number) => /^\d/.test(word) || (i > 0 && /^\p{Lu}/u.test(word));
  return (
    isEdge(before.at(-1)) &&
    isEdge(after[0]) &&
    !isList &&
    !before.some((word, i) => isName(word, i) && !isOld(word))
  );
}

/** Whether a sentence gives mathematics of the key's value. To repeat the question's own is no answer. */
function givesMaths(sentence: string, key: string, question: string): boolean {
  const claim = sentence
    .split(REASON)[0]
    .replace(/[.!]+$/, "")
    .split(/\b(?:is|are|equals)\b:?/)
    .at(-1)!;
  const maths = claim.replace(/(?: (?!pi\b)[a-z]{2,})+$/i, "").split(/≈|\\approx/)[0];
  const isEcho = quotes(question, maths) && toExpression(maths) !== toExpression(key);
  return !isEcho && sameMaths(maths, key);
}

/** Whether a free-form answer, as the reply wrote it, is the item's key or one of its alternatives. */
export function matchesKey(written: string, { question, answer, alternatives = [] }: TextItem): boolean {
  return [answer, ...alternatives].some((key) => {
    if (normalise(key.replace(MANNER, "")) === normalise(written)) return true;
    return isMaths(key) ? givesMaths(written, key, question) : givesPhrase(written, key, question);
  });
}
