/** The verifiers that have a name, as the callbacks that a user could have written. */
import { UsageError } from "../../formats/errors";
import { isRecord } from "../../formats/values";
import { grade, promptFor } from "../../tasks";
import type { HeartOptions } from "./options";
import { isCode } from "./prompts";
import { terminalCheck } from "./terminal";
import type { Attempt, Check, Problem } from "./types";

/** Refuses a problem, perhaps written by hand, that lacks a question or what its verifier goes by. */
export function checkProblem(problem: Problem, verifier: HeartOptions["verifier"]): void {
  const question = typeof problem === "string" ? problem : problem?.question;
  if (typeof question !== "string" || !question.trim()) {
    throw new UsageError("The problem must be a question in words, or an item such as loadTask gives.");
  }
  if (typeof problem === "string") return;
  if (problem.kind === "code") {
    const tests = verifier === "tests" ? "visible" : verifier === "oracle" && "hidden";
    if (tests && !problem.tests?.[tests]?.trim()) {
      throw new UsageError(
        `This item has no ${tests} tests, so "${verifier}" would accept any code that loads.`,
      );
    }
    return;
  }
  const keyType = problem.kind === "number" ? "number" : "string";
  if (verifier === "oracle" && (!problem.kind || typeof problem.answer !== keyType)) {
    throw new UsageError(
      'The verifier "oracle" needs an item with its key, such as { kind: "number", question, answer: 4 } or { kind: "text", question, answer: "Paris" }.',
    );
  }
}

/** Undefined where there is no verifier. */
export function checkFor(
  problem: Problem,
  { verifier, judge }: Pick<HeartOptions, "verifier" | "judge">,
): Check | undefined {
  if (typeof verifier === "function") return verifier;
  if (verifier === "vote" || verifier === "pick") return undefined;
  if (verifier === "terminal")
    return terminalCheck(typeof problem === "string" ? problem : promptFor(problem));
  if (typeof problem === "string" || (verifier === "tests" && !isCode(problem))) {
    const needs = verifier === "tests" ? "a code item" : "an item with its key";
    throw new UsageError(`The verifier "${verifier}" needs ${needs}, such as loadTask gives.`);
  }
  return async (attempt, { signal }) => {
    const tests = verifier === "tests" ? "visible" : "hidden";
    const { verdict, reason } = await grade(problem, attempt, { tests, judge, signal });
    // An oracle says only yes or no: its reason could give away a hidden test.
    return { accepted: verdict === "correct", feedback: verifier === "tests" ? reason : undefined };
  };
}

/** A verifier for one problem. It marks attempts in order, and gives the first that it accepts. */
export function examiner(check: Check, signal?: AbortSignal) {
  // Nobody is asked twice about the same words.
  const rulings = new Map<string, Pick<Attempt, "accepted" | "feedback">>();
  return async (attempts: Attempt[], round: number): Promise<Attempt | undefined> => {
    for (const attempt of attempts) {
      signal?.throwIfAborted();
      const key = `${attempt.finish} ${attempt.text}`;
      if (!rulings.has(key)) {
        const ruling = await check({ ...attempt }, { round, signal });
        const { accepted, feedback } = isRecord(ruling) ? ruling : { accepted: ruling, feedback: undefined };
        if (typeof accepted !== "boolean") {
          const found = JSON.stringify(ruling);
          throw new UsageError(`A verifier must give true, false or { accepted, feedback }, not ${found}.`);
        }
        rulings.set(key, feedback ? { accepted, feedback } : { accepted });
      }
      if (Object.assign(attempt, rulings.get(key)).accepted) return attempt;
    }
    return undefined;
  };
}
