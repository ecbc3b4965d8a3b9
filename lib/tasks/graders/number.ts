import { locate, type SpanReader, UNREADABLE } from "./locate";
import { inDigits, quantitiesIn, type Quantity, standardise } from "./numerals";
import { plain, quotes, wordsOf } from "./plain";
import type { Reading, Spoken } from "./reply";

/** The number after these words tells when or of what, as in "after 3 days". */
const CIRCUMSTANCE =
  /\b(?:after|before|during|over|within|per|every|from|than|among|all|out of|of (?:the|his|her|their)|(?:on|by) day)(?: (?:the|first|next|last))* *$/i;
const PREPOSITION =
  /(?<!\b(?:total|sum|profit|loss|cost|average|results?|resulting|left) )\b(?:in|for|at|on|with|by|of|to)(?: the)? *$/i;
const VERB =
  /\b(?:is|are|was|were|costs?|gives?|makes?|ha[sd]|have|needs?|takes?|will|would|equals?|leaves)\b/;
/** What stands between the numbers of "5 or 6", "5, 6, 7" and "2 hours and 30 minutes". */
const JOINED =
  /^(?:%?,|%?to|(?:hours?|minutes?|feet|foot|dollars?|pounds?),?|%?\p{L}*,? ?\(?\b(?:or|and|maybe|perhaps)(?: maybe| perhaps| possibly)?) ?$/u;

/** "One" as in "the next one", not as in "she has one" or "one hundred". */
const PRONOUN =
  /(?<!\b(?:only|just|is|has|have|be|s) |-|^(?=one\W*$))\bone\b(?![- ](?:hundred|thousand|million|half|third|quarter))/gi;

/** The part of a sentence that holds its result: no asides, reasons, rejected numbers or working. */
function resultPart(sentence: string): string {
  let part = sentence.replace(
    /\b(?:not|n't(?: be)?|rather than|instead of) -?[\d./]+|\d+ ?% (?:sure|certain|confident)/gi,
    "",
  );
  const narrow = (next = "") => {
    if (/[\dπ]/.test(next)) part = next;
  };
  narrow(part.replace(/(?<![-+*/=] ?) \((?!or )(?:[^()]*(?:\p{L}{2}|=)[^()]*\)|[^()]*\)(?=\W*$))/gu, ""));
  narrow(part.split(/\b(?:so|therefore|thus|hence|leaving|giving)\b/i).at(-1));
  narrow(part.split(/,? (?:because|since) |, (?:as|which|that is|i\.e\.|assuming|if) /i)[0]);
  return part;
}

/** Of several quantities in a sentence, those that could be its result. */
function likeliest(all: Quantity[], opens: boolean, emphasised: Set<unknown>, question: string): Quantity[] {
  const given = valuesIn(question);
  const asked = wordsOf(/how (?:many|much) ((?:\w+ ?){1,2})/i.exec(question)?.[1] ?? "");
  const signs: ((quantity: Quantity) => boolean)[] = [
    ({ value }) => emphasised.has(value),
    (quantity) =>
      opens && quantity === all[0] && !/\p{L}/u.test(quantity.before) && !VERB.test(quantity.after),
    ({ before }) => !CIRCUMSTANCE.test(before),
    ({ value, text }) => !given.has(value ?? text),
    ({ before }) => !PREPOSITION.test(before),
    ({ after }) => asked.includes(wordsOf(after)[0]),
  ];
  return signs.reduce((left, sign) => (left.some(sign) ? left.filter(sign) : left), all);
}

const valuesIn = (text: string): Set<unknown> =>
  new Set(quantitiesIn(inDigits(standardise(plain(text)))).map(({ value, text }) => value ?? text));

/** Whether a quantity is a sum still to be done, as "52 * 18" is, and "3/4" or "2 * 10^3" is not. */
function isUndone({ text, value }: Quantity): boolean {
  const sum = text.replace(/\* ?10\^.*|\^\{?-|!\*1$|\de[-+]/g, "");
  return (
    !/sqrt|pi|[√π]/.test(sum) &&
    (/[\d)}] ?[-+*]/.test(sum) || (sum.includes(" / ") && Number.isInteger(value)))
  );
}

function reader(question: string): SpanReader {
  // To "How many dozen eggs?", "7 dozen" says 7.
  const scale = /\b(?:how many|in) (dozen|hundred|thousand|million|billion)/i.exec(question)?.[1];
  return ({ text, stated, boxed, emphasis }) => {
    const spoken = stated && !/\d/.test(text) ? text : text.replace(PRONOUN, "a");
    // Only in a box is a closing "!" a factorial, which a sign after it makes plain.
    const whole = inDigits(standardise(boxed ? text.replace(/!$/, "!*1") : spoken), scale);
    const sides = resultPart(whole).split(/=|≈|\\approx/);
    const [right, left = []] = sides
      .slice(-2)
      .reverse()
      .map((side) => quantitiesIn(side.trim()));
    // "130 = 42 + 88" has its result on the left.
    const all = right.some(isUndone) && left.length === 1 ? left : right;
    if (!all.length) return boxed || (stated && sides.length > 1) ? [UNREADABLE] : [];
    if (stated && /[<>≤≥≠]|\\[lgn]eq?\b/.test(whole.replace(/<(\S+)>|[-=]>/g, "$1"))) return [UNREADABLE];
    const isWorking = all.some(({ text }, i) => i > 0 && /^[*/^]|^\+ /.test(text));
    const found = boxed ? all : likeliest(all, stated || sides.length > 1, valuesIn(emphasis), question);
    const rivals = all.filter(
      (one, i) =>
        found.includes(one) ||
        (found.includes(all[i - 1]) && JOINED.test(all[i - 1].after)) ||
        (found.includes(all[i + 1]) && !CIRCUMSTANCE.test(one.before) && JOINED.test(one.after)),
    );
    return (isWorking ? all : rivals).map((quantity) => {
      const { value, text } = quantity;
      // "What is 2^10?" is not answered by "2^10".
      const isEcho = text.includes("^") && quotes(standardise(plain(question)), text);
      return value === undefined || isEcho || isUndone(quantity) ? UNREADABLE : String(value);
    });
  };
}

/** Some replies put "Answer:" before their working, which opens with a sum or by restating the question. */
function withoutFalseStart(reply: Spoken, question: string): Spoken {
  const [, opening, working] = /^\s*Answer: +(.{1,300}?\.)(\s[^]*)/.exec(reply.text) ?? [];
  if (!opening || !/^\s*(?!.*\b(?:[Cc]heck|[Vv]erif)).*= *\D?\d/.test(working)) return reply;
  const given = valuesIn(question);
  const restates = /^[A-Z]\S* /.test(opening) && [...valuesIn(opening)].every((value) => given.has(value));
  return restates || opening.includes("=") ? { ...reply, text: opening + working } : reply;
}

/** The number that a reply gives. */
export function readNumber(reply: Spoken, question: string): Reading {
  const read = reader(question);
  return locate(withoutFalseStart(reply, question), question, read, (span) =>
    /^\W{0,2}\d[\d,./]*(?: ?%| \p{L}+)?[.!]?$/u.test(span.text) && !/^1\.(?!\d)/.test(span.text)
      ? read(span)
      : [],
  );
}
