/** HEART (Pinto et al., arXiv 2509.22876): rounds of revision under alternating emotional cues. */
import { UsageError } from "../../formats/errors";
import type { Message, Model } from "../../model/types";
import { seededRandom, seedFrom, sum } from "../../stats";
import { pick, vote } from "./choose";
import { answerIn, firstPrompt, mergePrompt, revisionPrompt } from "./prompts";
import { dealCues, DEFAULT_SCHEDULE } from "./schedule";
import { loadCues, loadStimuli, type Stimuli } from "./stimuli";
import {
  type Attempt,
  type Cue,
  type HeartOptions,
  type HeartResult,
  METHODS,
  type Problem,
  type Round,
} from "./types";
import { checkFor, checkKey, examiner } from "./verifiers";

/** The options of a run whose files have been read. */
export type LoopOptions = Omit<HeartOptions, "cues" | "stimuli"> & { cues: readonly Cue[]; stimuli: Stimuli };

function withDefaults(problem: Problem, options: LoopOptions) {
  const { method = "heart", schedule = DEFAULT_SCHEDULE, carry = "random", show = "reply" } = options;
  const { rounds = 4, candidates = 10, temperature = 0.4, maxTokens = 1024, seed = 0 } = options;
  const question = typeof problem === "string" ? problem : problem?.question;
  if (typeof question !== "string" || !question.trim()) {
    throw new UsageError("The problem must be a question in words, or an item such as loadTask gives.");
  }
  // Reading an empty reply refuses an item of no known kind, before any token is spent on it.
  answerIn(problem, { text: "", finish: "end" });
  if (!Array.isArray(options.cues) || options.cues.some((cue) => typeof cue?.emotion !== "string")) {
    throw new UsageError("A list of cues must hold objects such as { id, emotion, text }.");
  }
  const oneOf = (name: string, value: string, known: readonly string[]) => {
    if (!known.includes(value))
      throw new UsageError(`${name} must be one of ${known.join(", ")}, not ${value}.`);
  };
  const whole = (name: string, value: number, least: number) => {
    if (Number.isInteger(value) && value >= least) return;
    throw new UsageError(`${name} must be a whole number from ${least}, not ${value}.`);
  };
  oneOf("method", method, METHODS);
  oneOf("carry", carry, ["random", "pick", "merge"]);
  oneOf("show", show, ["reply", "answer"]);
  whole("rounds", rounds, 0);
  whole("candidates", candidates, 1);
  return { ...options, method, schedule, carry, show, rounds, candidates, temperature, maxTokens, seed };
}

/** The loop itself, for callers that run it many times on the same stimuli. */
export async function revise(model: Model, problem: Problem, given: LoopOptions): Promise<HeartResult> {
  const options = withDefaults(problem, given);
  const { verifier, stimuli, judge = model, system, seed, signal } = options;
  const { maxTokens, temperature, topP, thinking, read } = options;
  const sampling = { maxTokens, temperature, topP, thinking, signal };
  const { phrases } = stimuli;
  const task = firstPrompt(problem, phrases);
  const ballot = { model: judge, problem: task, question: phrases.pick, seed, signal };
  const check = checkFor(problem, options);
  const examine = check && examiner(check, signal);
  const schedule = dealCues(options.cues, stimuli, options);

  // A seed depends on the candidate's place and never on the method, so that methods pair tightly.
  async function attempt(
    content: string,
    place: [round: number, index: number],
    cue?: Cue,
  ): Promise<Attempt> {
    const messages: Message[] = system ? [{ role: "system", content: system }] : [];
    messages.push({ role: "user", content });
    const request = { ...sampling, seed: seedFrom(seed, ...place), read, steer: cue?.steer };
    const { text, finish, usage, readOuts } = await model.generate(messages, request);
    return {
      ...(cue && { cue: { id: cue.id, emotion: cue.emotion, text: cue.text } }),
      ...{ text, finish, usage, answer: answerIn(problem, { text, finish }) },
      ...(read?.length && { readOuts }),
    };
  }

  async function firstAnswer({ first }: LoopOptions): Promise<Attempt> {
    if (first === undefined) return attempt(task, [0, 0]);
    const free = { promptTokens: 0, replyTokens: 0 };
    const reply: Partial<Attempt> = typeof first === "string" ? { text: first } : first;
    // It may come from a run under another verifier, whose ruling must not leak into this one.
    const { text, finish = "end", usage = free, readOuts } = reply;
    if (typeof text !== "string") throw new UsageError("first must be a reply, or its text.");
    return {
      text,
      finish,
      usage,
      answer: answerIn(problem, { text, finish }),
      ...(readOuts && { readOuts }),
    };
  }

  async function carried(last: Attempt[], round: number): Promise<Omit<Attempt, "usage">> {
    if (last.length === 1 || options.carry === "random") {
      // A person who troubles to comment on one candidate means the model to hear it.
      const commented = last.filter(({ feedback }) => feedback);
      const pool = commented.length ? commented : last;
      return pool[Math.floor(seededRandom(seed, "carry", round)() * pool.length)];
    }
    if (options.carry === "pick") return pick(last, ballot);
    const request = { ...sampling, seed: seedFrom(seed, "merge", round) };
    const { text, finish } = await judge.generate(mergePrompt(problem, last, phrases), request);
    return { text, finish, answer: answerIn(problem, { text, finish }), accepted: last[0].accepted };
  }

  const rounds: Round[] = [{ candidates: [await firstAnswer(options)] }];
  let accepted = await examine?.(rounds[0].candidates, 0);
  for (let round = 1; round <= schedule.length && !accepted; round++) {
    const last = rounds[round - 1].candidates;
    const previous = options.method === "resample" ? undefined : await carried(last, round);
    // A reply with no answer is not shown in its place: a model would copy it, and be cut off again.
    const shown = previous && options.show === "answer" ? { ...previous, text: previous.answer } : previous;
    const promptFor = (cue?: Cue) => (cue && shown ? revisionPrompt(problem, shown, cue, phrases) : task);
    const candidates = await Promise.all(
      schedule[round - 1].map((cue, index) => attempt(promptFor(cue), [round, index], cue)),
    );
    rounds.push({ revises: previous?.text, candidates });
    accepted = await examine?.(candidates, round);
  }

  const all = rounds.flatMap(({ candidates }) => candidates);
  let final = accepted ?? all[0];
  if (verifier === "vote") final = vote(all);
  if (verifier === "pick") final = await pick(all, ballot);
  return {
    final,
    accepted: Boolean(accepted),
    verifier: typeof verifier === "function" ? "callback" : verifier,
    rounds,
    usage: {
      generations: all.length,
      promptTokens: sum(all.map(({ usage }) => usage.promptTokens)),
      replyTokens: sum(all.map(({ usage }) => usage.replyTokens)),
    },
  };
}

/** Answers a problem, then revises under emotional cues until the verifier accepts or the rounds run out. */
export async function heart(model: Model, problem: Problem, options: HeartOptions): Promise<HeartResult> {
  const { cues, stimuli, verifier } = options ?? {};
  checkKey(problem, verifier);
  return revise(model, problem, {
    ...options,
    cues: typeof cues === "object" ? cues : await loadCues(cues),
    stimuli: await loadStimuli(stimuli),
  });
}
