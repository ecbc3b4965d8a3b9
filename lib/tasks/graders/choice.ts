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
  return locate(reply, read, (span) => (/^\W*[A-Z](?:[).:]|$)/.test(span) ? byLetter(span, false) : []));
}

/** The label (Yes, False, 3) that a reply gives. In running text it must end a clause: "no way" is not No. */
export function readLabel(reply: Spoken, labels: readonly string[]): Reading {
  const opening = (span: string) => {
    const [clause] = span.replace(/^\W+/, "").split(/[,.:;!](?!\d)| [-–—(]/);
    return labels.filter((label) => normalise(label) === normalise(clause));
  };
  const read = (span: string, stated: boolean) => {
    const first = opening(span);
    if (first.length) return first;
    if (stated) return named(beforeReasons(span), labels);
    const closes = (label: string) => ` ${normalise(clause)}`.endsWith(` ${normalise(label)}`);
    const clause = beforeReasons(span);
    const second = opening(span.replace(/^\w+, /, ""));
    return labels.some(closes) && / or /.test(clause)
      ? named(clause, labels)
      : [...second, ...labels.filter(closes)];
  };
  return locate(reply, read, opening);
}
