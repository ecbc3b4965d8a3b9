import type { Random } from "../../stats";
import type { CodeItem } from "../types";
import { ENDINGS, listSteps, type Step } from "./code-steps";
import { between, pick } from "./draw";

const VISIBLE_CASES = 2;
const HIDDEN_CASES = 12;

const show = (value: unknown): string => JSON.stringify(value).replaceAll(",", ", ");

function drawInput(random: Random, length: number): number[] {
  return Array.from({ length }, () => between(random, -12, 20));
}

function drawFunction(random: Random, difficulty: number): Omit<CodeItem, "id"> | undefined {
  const steps = Array.from({ length: difficulty }, () => pick(random, listSteps(between(random, 2, 9))));
  const ending = pick(random, ENDINGS);
  const result = (input: number[], used: Step<number[]>[] = steps) =>
    show(ending.apply(used.reduce((values, { apply }) => apply(values), input)));
  const visible = Array.from({ length: VISIBLE_CASES }, () => drawInput(random, between(random, 3, 5)));
  const hidden = Array.from({ length: HIDDEN_CASES }, (_, index) => drawInput(random, index && index + 4));

  // The hidden tests must notice any step that is left out, and any function that returns a constant.
  const matters = (index: number) =>
    hidden.some((input) => result(input) !== result(input, steps.toSpliced(index, 1)));
  if (![...steps.keys()].every(matters)) return undefined;
  if (new Set(hidden.map((input) => result(input))).size < 3) return undefined;
  if (result(visible[0]) === result(visible[1])) return undefined;

  const all = [...steps, ending];
  const tests = (inputs: number[][]) =>
    inputs.map((input) => `assertEqual(solve(${show(input)}), ${result(input)});`).join("\n");
  return {
    kind: "code",
    language: "javascript",
    entry: "solve",
    question: [
      "Write a JavaScript function `solve(numbers)` that takes an array of integers and does this, in order:",
      ...all.map(({ words }, index) => `${index + 1}. ${words}`),
      "Examples:",
      ...visible.map((input) => `solve(${show(input)}) returns ${result(input)}`),
    ].join("\n"),
    tests: { visible: tests(visible), hidden: tests([...hidden, ...visible]) },
    reference: `function solve(numbers) {\n  return numbers.${all.map(({ source }) => source).join(".")};\n}`,
  };
}

/** A JavaScript function of `difficulty` steps on an array, with its examples as the visible tests. */
export function code(random: Random, difficulty: number): Omit<CodeItem, "id"> {
  for (;;) {
    const item = drawFunction(random, difficulty);
    if (item) return item;
  }
}
