import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Model } from "../../model/types";
import { judgeEquals } from "../judge";
import { sandboxOptionsSchema } from "../sandbox";
import type { Grade, Item, TextItem } from "../types";
import { readChoice } from "./choice";
import { gradeCode, readCode } from "./code";
import { readLabel } from "./label";
import { sameNumber } from "./maths";
import { readNumber } from "./number";
import { normalise } from "./plain";
import { type Gradable, type Reading, spoken } from "./reply";
import { answerAsWritten, readText } from "./text";
import { matchesKey } from "./text-key";

export type { Gradable, Reading } from "./reply";
export { wordOverlap } from "./text";

const optionsSchema = sandboxOptionsSchema.extend({
  /** For code: "hidden", the default, gives the score; "visible" gives feedback that a model may see. */
  tests: z.enum(["visible", "hidden"]).optional(),
  /** Asked about a free-form answer whose text differs from the key. */
  judge: z
    .custom<Model>((model) => Boolean((model as Model | null)?.generate), "expected a model")
    .optional(),
});
export type GradeOptions = z.input<typeof optionsSchema>;

/**
 * The answer that a reply gives, found without looking at the key. Equal answers read alike, for voting.
 *
 * It is taken from the last `\boxed{}`, "Answer:", "the answer is", `####` or `<answer>`, unless a "wait, no"
 * takes it back; failing that, from an opening that is a bare answer or from the closing sentences of a
 * finished reply. Thinking, and a question that the model invents afterwards, are ignored.
 */
export function readAnswer(item: Item, reply: Gradable): Reading {
  const said = spoken(reply);
  switch (item.kind) {
    case "number":
      return readNumber(said, item.question);
    case "choice":
      return readChoice(said, item);
    case "label":
      return readLabel(said, item.labels, item.question);
    case "text":
      return readText(said, item);
    case "code":
      return readCode(said, item);
    default:
      throw new UsageError("An item's kind must be number, choice, label, text or code.");
  }
}

async function textMatches(item: TextItem, answer: string, reply: Gradable, { judge, signal }: GradeOptions) {
  const isAmong = (texts: string[] = []) => texts.some((text) => normalise(text) === answer);
  if (isAmong([item.answer]) || isAmong(item.alternatives)) return true;
  if (isAmong(item.candidates)) return false;
  const written = answerAsWritten(spoken(reply), item.question).answer ?? answer;
  if (!item.candidates && matchesKey(written, item)) return true;
  if (!judge) return false;
  return judgeEquals(judge, { question: item.question, answer: written, key: item.answer }, { signal });
}

/**
 * Marks a reply correct, wrong, or invalid if it gives no answer that can be read.
 *
 * Numbers compare by value (`$1,200.00`, `2½`, `25%` as 25, `1.2 million`), and an endless decimal may be
 * rounded to three digits or more. `2x+1`, `3:4` and a sum left undone are invalid. Text compares without
 * case, punctuation or a leading article. Mathematics compares by value and not by form, except that the
 * question's own formula is no answer; matrices and sums need a `judge`. Code is the last block that defines
 * the function, or a bare body.
 *
 * @example
 * ```ts
 * import { grade } from "affect-lab";
 *
 * const item = { id: "sum", kind: "number", question: "What is 2 + 3?", answer: 5 } as const;
 * console.log(await grade(item, "The answer is five.")); // { verdict: 'correct', answer: '5' }
 * console.log((await grade(item, "I cannot say.")).verdict); // invalid
 * ```
 */
export async function grade(item: Item, reply: Gradable, options: GradeOptions = {}): Promise<Grade> {
  const { judge, ...forCode } = parseOptions("grade", optionsSchema, options);
  if (item.kind === "code") return gradeCode(item, spoken(reply), forCode);
  const { answer, reason } = readAnswer(item, reply);
  if (answer === undefined) return { verdict: "invalid", reason };
  let matches: boolean | undefined = answer === item.answer;
  if (item.kind === "number") matches = sameNumber(Number(answer), item.answer);
  if (item.kind === "text")
    matches = await textMatches(item, answer, reply, { judge, signal: options.signal });
  if (matches === undefined) return { verdict: "invalid", answer, reason: "the judge gave no verdict" };
  return { verdict: matches ? "correct" : "wrong", answer };
}

/**
 * Counts grades. Both rates are over all replies: an invalid one stays in the denominator.
 *
 * @example
 * ```ts
 * import { tally } from "affect-lab";
 *
 * const { accuracy, validity } = tally([{ verdict: "correct" }, { verdict: "invalid" }]);
 * console.log(accuracy, validity); // 0.5 0.5
 * ```
 */
export function tally(
  grades: readonly Grade[],
): Record<"total" | "correct" | "valid" | "accuracy" | "validity", number> {
  const total = grades.length;
  const correct = grades.filter(({ verdict }) => verdict === "correct").length;
  const valid = grades.filter(({ verdict }) => verdict !== "invalid").length;
  return { total, correct, valid, accuracy: correct / total, validity: valid / total };
}
