/** One step of a generated function: in words, as JavaScript to chain on an array, and what it does. */
export interface Step<Result> {
  words: string;
  source: string;
  apply: (values: number[]) => Result;
}

const step = <Result>(words: string, source: string, apply: Step<Result>["apply"]): Step<Result> => ({
  words,
  source,
  apply,
});

/** The steps from an array to an array, given a number from 2 to 9 for those that need one. */
export function listSteps(n: number): Step<number[]>[] {
  return [
    step(`add ${n} to each number`, `map((x) => x + ${n})`, (v) => v.map((x) => x + n)),
    step(`subtract ${n} from each number`, `map((x) => x - ${n})`, (v) => v.map((x) => x - n)),
    step(`multiply each number by ${n}`, `map((x) => x * ${n})`, (v) => v.map((x) => x * n)),
    step("replace each number by its absolute value", "map((x) => Math.abs(x))", (v) => v.map(Math.abs)),
    step("keep only the even numbers", "filter((x) => x % 2 === 0)", (v) => v.filter((x) => x % 2 === 0)),
    step("keep only the odd numbers", "filter((x) => x % 2 !== 0)", (v) => v.filter((x) => x % 2 !== 0)),
    step(`keep only the numbers greater than ${n}`, `filter((x) => x > ${n})`, (v) => v.filter((x) => x > n)),
    step(`keep only the numbers less than ${n}`, `filter((x) => x < ${n})`, (v) => v.filter((x) => x < n)),
    step("remove repeats, keeping the first of each", "filter((x, i, all) => all.indexOf(x) === i)", (v) => [
      ...new Set(v),
    ]),
    step("sort from smallest to largest", "slice().sort((a, b) => a - b)", (v) =>
      v.toSorted((a, b) => a - b),
    ),
    step("reverse the order", "slice().reverse()", (v) => v.toReversed()),
    step("drop the first number, if there is one", "slice(1)", (v) => v.slice(1)),
    step("add to each number its index, counted from 0", "map((x, i) => x + i)", (v) =>
      v.map((x, i) => x + i),
    ),
  ];
}

/** The ways in which a function can end. */
export const ENDINGS: Step<number | number[]>[] = [
  step("return the resulting array", "slice()", (v) => v),
  step("return the sum (0 for no numbers)", "reduce((a, b) => a + b, 0)", (v) =>
    v.reduce((a, b) => a + b, 0),
  ),
  step("return how many numbers there are", "length", (v) => v.length),
];
