import { named } from "../../../tasks/graders/text";
import { calculate } from "./calculator";
import { filledIn, referencesOf, type Step } from "./plan";
import { search, type Source } from "./search";
import type { ModuleClient, Written } from "./client";

export interface Done {
  operation: Step["operation"];
  /** The step's argument, with earlier results written in. */
  task: string;
  /** What the tool returned. Missing if it found nothing or refused the input. */
  evidence?: string;
  /** What the executor made of that. */
  report?: string;
  completed: boolean;
  /** The probability that the executor gave to its report; 0 if the step was not completed. */
  confidence: number;
}

export interface Workplace {
  executor: ModuleClient;
  documents: readonly Source[];
  /** How many sentences a search returns. */
  results: number;
  maxTokens: number;
}

const GAVE_UP = /\b(unknown|unable|cannot|can't|sorry)\b/i;

/** Whether the executor gave a result, and did not ramble on or give up. */
export const isAnswer = ({ text, finish }: Written): boolean =>
  finish !== "length" && /[\p{L}\p{N}]/u.test(text) && !GAVE_UP.test(text);

/** A line for each step that was taken, as the decider and later steps are shown it. */
export const workOf = (steps: readonly Done[]): string =>
  steps.map(({ task, report, completed }) => `${task}: ${completed ? report : "unknown"}`).join("\n");

function toolOutput(step: Step, task: string, earlier: Done[], place: Workplace): string | undefined {
  if (step.operation === "search")
    return search(place.documents, task, place.results).join("\n") || undefined;
  if (step.operation === "think") return workOf(referencesOf(step).map((number) => earlier[number - 1]));
  const value = calculate(task);
  return value === undefined ? undefined : `${task} = ${value}`;
}

/** Takes a plan's steps in turn, up to the first that cannot be completed. */
export async function execute(steps: readonly Step[], turn: string, place: Workplace): Promise<Done[]> {
  const done: Done[] = [];
  const results: string[] = [];
  for (const step of steps) {
    const task = filledIn(step, results);
    const evidence = toolOutput(step, task, done, place);
    const taken = { operation: step.operation, task, evidence };
    if (evidence === undefined) return [...done, { ...taken, completed: false, confidence: 0 }];

    const fields = { evidence, task };
    const reply = await place.executor.write("execute", `${turn} ${done.length}`, fields, place.maxTokens);
    const report = reply.text;
    // A search that only gives back a name from its own query has found nothing.
    const echoed = step.operation === "search" && named(task, [report]).length > 0;
    const completed = isAnswer(reply) && !echoed;
    done.push({ ...taken, report, completed, confidence: completed ? reply.probability : 0 });
    if (!completed) break;
    results.push(report.replace(/\.$/, ""));
  }
  return done;
}
