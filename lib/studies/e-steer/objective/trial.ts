/** One reply to one problem under one setting, and its grade. */
import type { Answer, Grader, Sampling, TrialContext } from "../../../experiment";
import type { JobOptions } from "../../../formats/progress";
import { type Addition, CapabilityError, type Reply } from "../../../model/types";
import { sum } from "../../../stats";
import { grade, type Grade, type Item, promptFor } from "../../../tasks";
import { LETTERS } from "../../../tasks/options";
import type { Steering } from "../steering";
import type { Cell, Question } from "./design";
import type { Settings } from "./settings";

type Exchange = { prompt: string } & Pick<Reply, "text" | "thinking">;

/** An exchange about a problem that is not our own lies under `quoted`, which exports leave out. */
export interface Attempt extends Partial<Exchange> {
  quoted?: Exchange;
  finish: Reply["finish"];
  tokens: number;
  /** Of the right option among all, if the model had to answer at once. */
  probability?: number;
  /** With `judgeAnswers`: the verdict on a free-form answer. */
  judged?: Grade["verdict"];
}

export type Mark = {
  valid: boolean;
  correct: boolean;
};

function optionsOf(problem: Item): string[] | undefined {
  if (problem.kind === "choice") return [...LETTERS.slice(0, problem.options.length)];
  if (problem.kind === "label") return problem.labels;
  return problem.kind === "text" ? problem.candidates : undefined;
}

/** It takes one pass and has no sampling noise, and no length limit bears on it. A server may be unable to give it. */
async function probabilityOf(
  { model }: Sampling,
  problem: Item,
  prompt: string,
  steer: Addition[],
): Promise<number | undefined> {
  const options = optionsOf(problem);
  const able = (["score", "prefill"] as const).every((needed) => model.info.capabilities.includes(needed));
  if (!options || problem.kind === "code" || !able) return undefined;
  const continuations = options.map((option) => ` ${option}`);
  const scores = await model
    .score(prompt, continuations, { prefill: "Answer:", steer })
    .catch((error: unknown) => {
      if (!(error instanceof CapabilityError)) throw error;
    });
  if (!scores) return undefined;
  const greatest = Math.max(...scores.map(({ logProb }) => logProb));
  const odds = scores.map(({ logProb }) => Math.exp(logProb - greatest));
  return Number((odds[options.indexOf(String(problem.answer))] / sum(odds)).toFixed(4));
}

export async function trial(context: TrialContext<Settings, Question, Cell, Steering>): Promise<Attempt> {
  const { model, settings, item, cell, prepared, signal } = context;
  const { problem, maxTokens } = item;
  const [prompt, steer] = [prepared.prompt(cell, promptFor(problem)), prepared.steer(cell, item.id)];
  const temperature = cell.decoding === "sampled" ? settings.temperature : 0;
  const prefill =
    model.info.capabilities.includes("prefill") && !settings.thinking ? item.prefill : undefined;
  const thinking = settings.thinking && { thinking: true, thinkingTokens: maxTokens };
  const [reply, probability] = await Promise.all([
    model.generate(prompt, { steer, prefill, maxTokens, temperature, ...thinking }),
    temperature ? undefined : probabilityOf(context, problem, prompt, steer),
  ]);
  const isJudged = settings.judgeAnswers && problem.kind === "text" && !problem.candidates;
  const exchange = { prompt, thinking: reply.thinking, text: (prefill ?? "") + reply.text };
  return {
    ...(item.generated ? exchange : { quoted: exchange }),
    finish: reply.finish,
    tokens: reply.usage.replyTokens,
    probability,
    judged: isJudged ? (await grade(problem, reply, { judge: model, signal })).verdict : undefined,
  };
}

type Finished = Answer<Settings, Question, Cell, Attempt>;

/** How many verdicts are remembered. Greedy replies to a problem often agree, and running code is slow. */
const MEMORY = 5000;

export async function grader({ signal }: JobOptions): Promise<Grader<Finished, Mark>> {
  const known = new Map<string, Promise<Grade>>();
  async function mark({ item, result }: Finished): Promise<Mark> {
    const reply = { text: (result.quoted ?? result).text ?? "", finish: result.finish };
    const key = JSON.stringify([item.id, reply]);
    if (known.size > MEMORY) known.clear();
    if (!known.has(key)) known.set(key, grade(item.problem, reply, { signal }));
    const read = await known.get(key)!;
    return { valid: read.verdict !== "invalid", correct: (result.judged ?? read.verdict) === "correct" };
  }
  return { grade: (answers) => Promise.all(answers.map(mark)) };
}
