import { LETTERS } from "../options";
import { locate } from "./locate";
import type { Reading, Spoken } from "./reply";
import { named, normalise } from "./text";

/** What follows these words explains an answer, and often names the options that it rejects. */
const beforeReasons = (span: string): string => span.split(/,? \b(?:because|since|not|but|while|as)\b /)[0];

function lettersIn(span: string, stated: boolean): string[] {
  const patterns = [
    /\(([A-Z])\)/g,
    /\b(?:[Oo]ption|[Cc]hoice|[Ll]etter) ([A-Z])\b/g,
    /^\W*([A-Z])(?:[).:]|\W*$)/g,
  ];
  patterns.push(/^\W*([a-z])\W*$/g, /\bis:? ([A-Z])[.)]?$/g);
  // A bare "A" or "I" before a word is English.
  if (stated)
    patterns.push(
      /^\W*([B-HJ-Z](?= )|[A-Z](?=,| -| \(| or | and ))/g,
      /(?:\bor|\band|^[A-Z],) ([A-Z])(?:\W*$|,)/g,
    );
  return patterns.flatMap((pattern) => [...span.matchAll(pattern)].map((match) => match[1].toUpperCase()));
}

/** The letter of the option that a reply picks, by letter or, failing that, by the option's own words. */
export function readChoice(reply: Spoken, options: readonly string[]): Reading {
  const letterOf = (option: string) => LETTERS[options.indexOf(option)];
  const byLetter = (span: string, stated: boolean) =>
    lettersIn(beforeReasons(span), stated).filter((letter) => LETTERS.indexOf(letter) < options.length);
  const byWords = (span: string) => {
    const whole = options.filter((option) => normalise(option) === normalise(span));
    return (whole.length ? whole : named(beforeReasons(span), options)).map(letterOf);
  };
  const read = (span: string, stated: boolean) => {
    const letters = byLetter(span, stated);
    return letters.length ? letters : byWords(span);
  };
  // Two or more options copied out one under the other pick none of them.
  const lines = reply.text.split("\n");
  const isCopy = (line = "") =>
    options.some((option, i) => line.trim().replace(/^\(?([A-Z])[.)]/, "$1") === `${LETTERS[i]} ${option}`);
  const text = lines
    .filter((line, i) => !isCopy(line) || !(isCopy(lines[i - 1]) || isCopy(lines[i + 1])))
    .join("\n");
  return locate({ ...reply, text }, read, (span) =>
    /^\W*[A-Z](?:[).:]|$)/.test(span) ? byLetter(span, false) : [],
  );
}

/** The label (Yes, False, 3) that a reply gives. It must end a clause: "no way" is not No. */
export function readLabel(reply: Spoken, labels: readonly string[]): Reading {
  const clauses = (span: string) => span.replace(/^\W+/, "").split(/[,.:;!](?!\d)| [-–—(]| out of |\//);
  const wholly = (clause = "") => labels.filter((label) => normalise(label) === normalise(clause));
  const opening = (span: string) => wholly(clauses(span)[0]);
  return locate(
    reply,
    (span) => {
      // "No, it does not" and "So, no, it does not".
      const alone = clauses(span).slice(0, 2).flatMap(wholly);
      if (alone.length) return alone.slice(0, 1);
      const words = normalise(span.split(/,? (?:because|since|out of) |\//)[0]);
      const closing = labels.filter((label) => words.endsWith(` ${normalise(label)}`));
      const before = words.split(" ").slice(-3, -1);
      if (!closing.length || before.at(-1) === "not") return [];
      return before.at(-1) === "or" ? [...wholly(before[0]), ...closing] : closing;
    },
    opening,
  );
}
