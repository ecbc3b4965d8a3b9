/** Each call is a fresh message. What its candidates share comes first, so a local model computes it once. */
import { promptFor, readAnswer } from "../../tasks";
import type { Phrases } from "./stimuli";
import type { Attempt, Cue, Problem } from "./types";

const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n\n");

export const isCode = (problem: Problem): boolean => typeof problem !== "string" && problem.kind === "code";

export function firstPrompt(problem: Problem, phrases: Phrases): string {
  return typeof problem === "string" ? paragraphs(problem, phrases.think) : promptFor(problem);
}

/** The final answer of a reply, found without the key. */
export function answerIn(problem: Problem, reply: Pick<Attempt, "text" | "finish">): string | undefined {
  if (typeof problem !== "string") return readAnswer(problem, reply).answer;
  return readAnswer({ id: "", kind: "text", question: problem, answer: "" }, reply).answer;
}

/** In the paper's order: the task, the earlier answer, that it was wrong, the cue, a request for a full fix. */
export function revisionPrompt(
  problem: Problem,
  previous: Partial<Pick<Attempt, "text" | "accepted" | "feedback">>,
  cue: Cue,
  phrases: Phrases,
): string {
  const label = isCode(problem) && previous.accepted === false ? phrases["faulty-code"] : phrases.previous;
  const verdict = previous.accepted === false ? phrases.rejected : phrases.unchecked;
  const { text } = previous;
  return paragraphs(
    firstPrompt(problem, phrases),
    text ? paragraphs(`${label}${text.includes("\n") ? "\n" : " "}${text}`, verdict) : phrases.unanswered,
    previous.feedback && `${phrases.feedback} ${previous.feedback}`,
    cue.text,
    isCode(problem) ? phrases["redo-code"] : phrases.redo,
  );
}

export function mergePrompt(problem: Problem, attempts: readonly Attempt[], phrases: Phrases): string {
  const listed = attempts.map(({ text }, index) => `(${index + 1})\n${text}`);
  return paragraphs(firstPrompt(problem, phrases), ...listed, phrases.merge);
}
