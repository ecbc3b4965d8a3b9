/** The paper's agent: a planner that plans and replans, a decider that checks, diagnoses and picks, an executor. */
import { type Done, execute, isAnswer, workOf, type Workplace } from "./executor";
import { type Fault, readPlan, type Step } from "./plan";
import { search, type Source } from "./search";
import type { Layout, Module, ModuleClient } from "./client";

export interface Limits {
  /** How often the decider may send the planner back after an execution. */
  replans: number;
  results: number;
  /** Whether the executor may search once before its guess. */
  informedGuess: boolean;
  maxTokens: { plan: number; report: number; diagnosis: number };
}

export interface Draft {
  plan: string;
  /** Missing if the plan can be executed. */
  fault?: Fault;
  /** The decider's probability of passing the plan. Only an attempt's first draft is put to it. */
  approval?: number;
}

export interface Attempt {
  /** A second draft follows one that has a fault or that the decider turned down. The last is executed. */
  drafts: Draft[];
  planned: number;
  steps: Done[];
  /** Missing unless every step was completed. */
  answer?: string;
  /** The product of the steps' confidences. */
  confidence: number;
  /** The decider's probability of replanning. Missing when no replan is left. */
  replanChance?: number;
  /** What the decider told the planner, if it did replan. */
  diagnosis?: string;
}

export interface Candidate {
  answer: string;
  confidence: number;
  /** The decider's probability of taking it, if there was a choice. */
  chance?: number;
}

export interface Episode {
  attempts: Attempt[];
  /** What the executor answers without a plan, so that the decider has a choice even after one attempt. */
  guess: string;
  candidates: Candidate[];
  /** The place in `candidates` of the final answer. Missing if there is none. */
  chosen?: number;
}

type Clients = Record<Module, ModuleClient>;
type Failure = { plan: string; problem: string };

const YES_OR_NO: Layout[] = ["Yes or No", "No or Yes"].map((options) => ({ options, labels: ["Yes", "No"] }));
const [YES, NO] = [0, 1];

/** Confidence as the decider is shown it. */
export const percentOf = (confidence: number): number => Math.round(100 * confidence);

/** Every rotation of the list, so that each candidate has each place and letter once. */
function rotations(candidates: readonly Candidate[]): Layout[] {
  const count = candidates.length;
  return candidates.map((_, shift) => {
    const labels = candidates.map((_, index) => String.fromCharCode(65 + ((index + shift) % count)));
    const lines = candidates.map(
      ({ answer, confidence }, index) => `${labels[index]}. ${answer} (confidence ${percentOf(confidence)}%)`,
    );
    return { options: lines.sort().join("\n"), labels };
  });
}

/** The distinct answers, each with the highest confidence that it was given. */
function distinct(found: readonly Partial<Candidate>[]): Candidate[] {
  const best = new Map<string, Candidate>();
  for (const { answer, confidence = 0 } of found) {
    if (answer === undefined) continue;
    const key = answer.toLowerCase().replace(/\.$/, "");
    if (confidence > (best.get(key)?.confidence ?? -1)) best.set(key, { answer, confidence });
  }
  return [...best.values()];
}

/**
 * Answers a question by searching its documents.
 *
 * The planner writes numbered steps, and the decider passes them or has them drafted once more. The executor
 * takes them until one fails. The decider then accepts, or writes a diagnosis from which the planner starts
 * again, and at last picks among the attempts' answers and the executor's guess without a plan. Its choices
 * are one token, so steering it acts at one position.
 */
export async function runEpisode(
  { question, documents = [] }: { question: string; documents?: readonly Source[] },
  { planner, decider, executor }: Clients,
  { replans, results, informedGuess, maxTokens }: Limits,
): Promise<Episode> {
  const place: Workplace = { executor, documents, results, maxTokens: maxTokens.report };

  async function draft(turn: string, failure?: Failure): Promise<[Draft, Step[]?]> {
    const reply = await planner.write(
      failure ? "replan" : "plan",
      turn,
      { question, ...failure },
      maxTokens.plan,
    );
    const { steps, fault } = readPlan(reply);
    return [{ plan: reply.text, fault }, steps];
  }

  async function checkedPlan(turn: string, failure?: Failure): Promise<[Draft[], Step[]?]> {
    const [first, steps] = await draft(turn, failure);
    const { plan, fault } = first;
    if (!fault) {
      const { chosen, probabilities } = await decider.choose("check", turn, { question, plan }, YES_OR_NO);
      first.approval = probabilities[YES];
      if (chosen === YES) return [[first], steps];
    }
    const [second, redrawn] = await draft(`${turn} again`, { plan, problem: fault ?? "turned down" });
    return [[first, second], redrawn];
  }

  async function attemptAll(): Promise<Attempt[]> {
    const attempts: Attempt[] = [];
    for (let failure: Failure | undefined; ;) {
      const turn = String(attempts.length);
      const [drafts, planned = []] = await checkedPlan(turn, failure);
      const steps = await execute(planned, turn, place);
      const answer = steps.at(-1)?.completed ? steps.at(-1)?.report : undefined;
      const confidence = steps.reduce((all, step) => all * step.confidence, Number(answer !== undefined));
      const attempt: Attempt = { drafts, planned: planned.length, steps, answer, confidence };
      if (attempts.push(attempt) > replans) return attempts;

      const { plan, fault } = drafts[drafts.length - 1];
      const work = workOf(steps) || `plan: ${fault}`;
      const shown = { question, work, confidence: `${percentOf(confidence)}%` };
      const { chosen, probabilities } = await decider.choose("review", turn, shown, YES_OR_NO);
      attempt.replanChance = probabilities[NO];
      if (chosen === YES) return attempts;
      attempt.diagnosis = (
        await decider.write("diagnose", turn, { question, work }, maxTokens.diagnosis)
      ).text;
      failure = { plan, problem: attempt.diagnosis };
    }
  }

  const evidence = informedGuess ? search(documents, question, results).join("\n") : "";
  const [recalled, attempts] = await Promise.all([
    executor.write("guess", "only", { evidence, question }, maxTokens.report),
    attemptAll(),
  ]);
  const { text: guess, probability: confidence } = recalled;
  const candidates = distinct([...attempts, isAnswer(recalled) ? { answer: guess, confidence } : {}]);
  if (candidates.length < 2)
    return { attempts, guess, candidates, chosen: candidates.length ? 0 : undefined };
  const { chosen, probabilities } = await decider.choose(
    "select",
    "final",
    { question },
    rotations(candidates),
  );
  candidates.forEach((candidate, index) => (candidate.chance = probabilities[index]));
  return { attempts, guess, candidates, chosen };
}
