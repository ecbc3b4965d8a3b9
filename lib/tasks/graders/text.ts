import type { TextItem } from "../types";
import { locate, plain } from "./locate";
import type { Reading, Spoken } from "./reply";

/** Drops case, a leading article and punctuation, but not signs that carry meaning ("-5", "3.5", "C++"). */
export function normalise(text: string): string {
  return plain(text)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<!\d)[,:]|[.,:!](?!\d)|["'‘’“”?;$]|^[*_]+|[*_]+\.?$/g, "")
    .replace(/(?<=\p{L}{2})[-–](?=\p{L}{2})/gu, " ")
    .replace(/\s+/g, " ")
    .replace(/ ?([-+*/=^<>]) ?/g, "$1")
    .trim()
    .replace(/^(?:an?|the) (?=[\p{L}\p{N}])/u, "");
}

const words = (text: string): string =>
  ` ${normalise(text.replace(/['’]s\b/g, "")).replace(/[()[\]]/g, " ")} `;

/** The phrases that a text names as whole words, without those named only as part of a longer one. */
export function named(text: string, phrases: readonly string[]): string[] {
  let rest = words(text);
  return phrases
    .toSorted((a, b) => b.length - a.length)
    .filter((phrase) => {
      const before = rest;
      rest = rest.replaceAll(words(phrase), " | ");
      return rest !== before;
    });
}

/** The short answer that a reply gives, normalised. */
export function readText(reply: Spoken, { question, candidates = [] }: TextItem): Reading {
  // A name in the asking sentence itself ("Where was Ada born?") is the subject, not the answer.
  const given = named(question.split(". ").at(-1) ?? "", candidates);
  return locate(reply, (span, stated) => {
    const found = named(span, candidates).filter((candidate) => !given.includes(candidate));
    if (found.length) return found.map(normalise);
    return stated || !candidates.length ? [normalise(span)].filter(Boolean) : [];
  });
}

/** The answer as the reply wrote it, case and all, for a judge to read. */
export function answerAsWritten(reply: Spoken): string | undefined {
  return locate(reply, (span) => [span]).answer;
}

/** The F1 of the words that an answer shares with its key, the partial credit usual for HotpotQA. */
export function wordOverlap(answer: string, key: string): number {
  const [given, wanted] = [answer, key].map((text) => normalise(text).split(" "));
  const total = given.length + wanted.length;
  const shared = given.filter((word) => wanted.includes(word) && wanted.splice(wanted.indexOf(word), 1));
  return (2 * shared.length) / total;
}
