import { seededRandom, shuffle } from "../stats";
import type { Item } from "./types";

/** The letters of multiple-choice options, in order. */
export const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

const CATCH_ALL = /\b(?:all|none|both|neither) of (?:the )?(?:above|these|other)/i;
const NAMES_LETTERS =
  /^(?:[Bb]oth |[Nn]either |[Oo]ptions? )?\(?[A-E]\)?(?:,? (?:and|or|nor|&) |, )\(?[A-E]\b/;

/**
 * Reorders an item's options by the seed and the item's id alone. "None of the above" keeps its place, and
 * an item whose options name other options ("A and B") is left as it is.
 */
export function shuffleOptions<T extends Item>(item: T, seed: number | string = 0): T {
  if (item.kind !== "choice" || item.options.some((option) => NAMES_LETTERS.test(option))) return item;
  const places = [...item.options.keys()];
  const free = places.filter((place) => !CATCH_ALL.test(item.options[place]));
  const moved = shuffle(free, seededRandom("options", seed, item.id));
  const order = places.map((place) => (free.includes(place) ? moved[free.indexOf(place)] : place));
  return {
    ...item,
    options: order.map((place) => item.options[place]),
    answer: LETTERS[order.indexOf(LETTERS.indexOf(item.answer))],
  };
}

/** Takes apart a question that ends in its options, one to a line: "(A) …", "A) …" or "A. …". */
export function splitOptions(text: string): { question: string; options: string[] } | undefined {
  const [question, ...rest] = text.split(/\r?\n\(?([A-Z])[.)] +/);
  const letters = rest.filter((_, index) => index % 2 === 0).join("");
  if (letters.length < 2 || !LETTERS.startsWith(letters)) return undefined;
  return {
    question: question.replace(/\n(?:Options|(?:Answer )?Choices):\s*$/i, "").trim(),
    options: rest.filter((_, index) => index % 2 === 1).map((option) => option.trim()),
  };
}
