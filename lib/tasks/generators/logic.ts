import { type Random, shuffle } from "../../stats";
import type { TextItem } from "../types";
import { between, NAMES, pick } from "./draw";

const PLACES = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");

/**
 * A finishing order to be put together from clues about neighbours. Difficulty 1 has three runners,
 * plain clues in order, and asks for the first or last. From 2 there are `difficulty + 1` runners, and clues
 * are shuffled and face either way.
 */
export function logic(random: Random, difficulty: number): Omit<TextItem, "id"> {
  const order = shuffle(NAMES, random).slice(0, Math.max(3, difficulty + 1));
  const clues = order.slice(1).map((later, index) => {
    const ways = [`${order[index]} finished before ${later}.`, `${later} finished after ${order[index]}.`];
    return difficulty === 1 ? ways[0] : pick(random, ways);
  });
  const place = difficulty === 1 ? pick(random, [0, 2]) : between(random, 0, order.length - 1);
  const question = [
    `${order.length} people ran a race, with no ties.`,
    ...(difficulty === 1 ? clues : shuffle(clues, random)),
    `Who finished ${place === order.length - 1 ? "last" : PLACES[place]}?`,
  ].join(" ");
  // Answered by name: a small model that finds the right runner often gives the wrong option's letter.
  return { kind: "text", question, answer: order[place], candidates: order.toSorted() };
}
