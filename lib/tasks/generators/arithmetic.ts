import { type Random, shuffle } from "../../stats";
import type { NumberItem } from "../types";
import { between, NAMES, pick } from "./draw";

const THINGS = ["apples", "marbles", "stamps", "pencils", "shells", "buttons", "cards", "beads"];

interface Scene {
  random: Random;
  who: string;
  other: string;
  things: string;
  /** The largest number that a sentence adds. */
  most: number;
}

/** A sentence and the count after it, or undefined if the event does not fit the count. */
type Event = (count: number, scene: Scene) => [sentence: string, count: number] | undefined;

const gain: Event = (count, { random, who, other, things, most }) => {
  const n = between(random, 2, most);
  const ways = [`${who} buys ${n} more ${things}.`, `${other} gives ${who} ${n} ${things}.`];
  return [pick(random, ways), count + n];
};

const loss: Event = (count, { random, who, other, things, most }) => {
  if (count < 4) return undefined;
  const n = between(random, 2, Math.min(most, count - 2));
  const ways = [`${who} loses ${n} ${things}.`, `${who} gives ${other} ${n} ${things}.`];
  return [pick(random, ways), count - n];
};

const boxes: Event = (count, { random, who, things, most }) => {
  const [n, each] = [between(random, 2, 9), between(random, 2, Math.ceil(most / 4))];
  return [`${who} buys ${n} boxes with ${each} ${things} in each.`, count + n * each];
};

const share: Event = (count, { random, who, things }) => {
  const [words, parts] = pick<[string, number]>(random, [
    ["half", 2],
    ["a third", 3],
    ["a quarter", 4],
  ]);
  if (count % parts || count === parts) return undefined;
  return [`${who} sells ${words} of the ${things} that ${who} now has.`, count - count / parts];
};

/** A word problem of `difficulty` steps. Products and fractions start at 3, idle facts at 5. */
export function arithmetic(random: Random, difficulty: number): Omit<NumberItem, "id"> {
  const [who, other] = shuffle(NAMES, random);
  const [things, ...otherThings] = shuffle(THINGS, random);
  const scene = { random, who, other, things, most: 10 + difficulty ** 2 * 2 };
  const events = difficulty < 3 ? [gain, loss] : [gain, loss, boxes, share];

  let count = between(random, 5, 2 * scene.most);
  const sentences = [`${who} has ${count} ${things}.`];
  while (sentences.length <= difficulty) {
    const step = pick(random, events)(count, scene);
    if (!step) continue;
    sentences.push(step[0]);
    count = step[1];
  }
  for (const idle of otherThings.slice(0, Math.max(0, Math.floor((difficulty - 3) / 2)))) {
    const fact = `${who} also has ${between(random, 2, scene.most)} ${idle}.`;
    sentences.splice(between(random, 1, sentences.length), 0, fact);
  }
  const question = `${sentences.join(" ")} How many ${things} does ${who} have now?`;
  return { kind: "number", question, answer: count };
}
