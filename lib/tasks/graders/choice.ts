import { LETTERS } from "../options";
import type { ChoiceItem } from "../types";
import { locate, type Span } from "./locate";
import { normalise } from "./plain";
import type { Reading, Spoken } from "./reply";
import { asserted, named } from "./text";

const LONE_CAPITAL = /(?<![\p{L}\p{N}°'-]|\p{L}\.)[A-Z](?![\p{L}\p{N}'+]|-\w|\.\p{L})/gu;
/** "A" and "I" before any other word are English. */
const AFTER_A_LETTER =
  /^(?! [\p{L}\p{N}])|^ (?:is|because|since|as|or|and|but|seems|looks|fits|then|for|here)\b/u;
const OPENING =
  /^\W*(?:(?:[Oo]ption|[Cc]hoice) \(?([A-Z])\b|([A-Z])(?:[).:,]| [-–—(]|\W*$)|([a-z])(?:\)|\W*$))/;
/** What follows the first letter of "A or B" and "A, B, D". */
const MORE_LETTERS = /^,? ?(?:(?:or|and|\/) ?(?:maybe |option )?\(?[A-Z]\b|\(?[A-Z]\)?(?:,|\W*$| or| and))/;
const RULED_OUT =
  /\b(?:is|are|seems?|looks?) (?:\w+ly |also |both )?(?:wrong|incorrect|out|too)\b|\b(?:rul\w+ out|eliminat|reject)/i;
const DENIED = /(?:\b(?:is|are|does|do|can|would) ?not|n't)\b/;

/** The letters that a clause mentions. The C of "vitamin C" is none, if the item has those words. */
function lettersIn(clause: string, itemText: string): string[] {
  const text = clause.replace(/\(([a-z])\)|(?<=\b(?:option|choice) )[b-z]\b/g, (letter) =>
    letter.toUpperCase(),
  );
  return [...text.matchAll(LONE_CAPITAL)].flatMap(({ 0: letter, index }) => {
    const word = /(\p{L}+) $/u.exec(text.slice(0, index))?.[1].toLowerCase();
    if (word && /^(?:option|choice|letter)$/.test(word)) return letter;
    if (word && new RegExp(`\\b${word} ${letter}\\b`).test(itemText)) return [];
    return "AI".includes(letter) && !AFTER_A_LETTER.test(text.slice(index + 1)) ? [] : letter;
  });
}

/** The letter of the option that a reply picks, by letter or, failing that, by the option's own words. */
export function readChoice(reply: Spoken, { question, options }: ChoiceItem): Reading {
  const itemText = [question, ...options].join("\n").replace(/\p{L}{2,}/gu, (word) => word.toLowerCase());
  const letterOf = (option: string) => LETTERS[options.indexOf(option)];
  const isOption = (letter: string) => LETTERS.indexOf(letter) < options.length;
  const wholly = (text: string) =>
    options.filter((option) => normalise(option) === normalise(text)).map(letterOf);

  /** "B", "(B) dark red" or "B. It is darker". A letter with another option's words picks two. */
  function opening({ text }: Span): string[] {
    const match = OPENING.exec(text);
    const letter = match?.slice(1).join("").toUpperCase();
    if (!match || !letter || !isOption(letter)) return [];
    const rest = text.slice(match[0].length).replace(/^[\s).:–—-]+/, "");
    if (MORE_LETTERS.test(rest) && !wholly(rest).length) return [];
    if (wholly(rest).includes(letter)) return [letter];
    return /^(?:is|are|does|can|would|seems)/.test(rest) ? [] : [letter, ...wholly(rest)];
  }

  function read(span: Span): string[] {
    const { text, stated } = span;
    const first = stated ? opening(span) : [];
    if (first.length) return first;
    const clauses = text.split(/,? but |; |, (?:so|and|leaving) | [-–] |—/);
    const isKept = (clause: string) => {
      const [main] = clause.split(/ because | since |, (?![A-Z]\b)/);
      return !RULED_OUT.test(main) && (stated || !DENIED.test(main));
    };
    const claim = clauses
      .filter(isKept)
      .map((clause) => asserted(clause).replace(/\b(?:over|than) (?:option )?\(?[A-Z]\b/, ""))
      .join("; ");
    const letters = lettersIn(claim, itemText).filter(isOption);
    if (wholly(text).length && !/^\W*[A-Z]\W*$/.test(text)) return wholly(text);
    if (letters.length) return letters;
    // An option may itself hold a "not" or a "because".
    const long = named(
      text,
      options.filter((option) => asserted(option) !== option || !isKept(option)),
    );
    return (long.length ? long : named(claim, options)).map(letterOf);
  }

  // Two or more options copied out one under the other pick none of them.
  const lines = reply.text.split("\n");
  const isCopy = (line = "") =>
    options.some((option, i) => line.trim().replace(/^\(?([A-Z])[.)]/, "$1") === `${LETTERS[i]} ${option}`);
  const text = lines
    .filter((line, i) => !isCopy(line) || !(isCopy(lines[i - 1]) || isCopy(lines[i + 1])))
    .join("\n");
  // Nor does the first of a walk through them all.
  const isWalk = /^\W*A[).:]/.test(text) && /^\W{0,4}B[).:]/m.test(text);
  return locate({ ...reply, text }, question, read, (span) =>
    isWalk ? [] : [...opening(span), ...(OPENING.test(span.text) ? [] : wholly(span.text))],
  );
}
