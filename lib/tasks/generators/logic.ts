import { type Random, shuffle } from "../../stats";
import { LETTERS } from "../options";
import type { ChoiceItem } from "../types";
import { between, NAMES, pick } from "./draw";

const PLACES = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh".split(" ");

/**
 * A finishing order to be put together from clues about neighbours. Difficulty 1 has three runners and
 * plain clues in order; from 2 there are `difficulty + 1`, and clues are shuffled and face either way.
 */
export function logic(random: Random, difficulty: number): Omit<ChoiceItem, "id"> {
  const order = shuffle(NAMES, random).slice(0, Math.max(3, difficulty + 1));
  const clues = order.slice(1).map((later, index) => {
    const ways = [`${order[index]} finished before ${later}.`, `${later} finished after ${order[index]}.`];
    return difficulty === 1 ? ways[0] : pick(random, ways);
  });
  const place = between(random, 0, order.length - 1);
  const options = shuffle(order, random);
  const question = [
    `${order.length} people ran a race, with no ties.`,
    ...(difficulty === 1 ? clues : shuffle(clues, random)),
    `Who finished ${PLACES[place]}?`,
  ].join(" ");
  return { kind: "choice", question, options, answer: LETTERS[options.indexOf(order[place])] };
}
