/** HEART (Pinto et al., arXiv 2509.22876): rounds of revision under alternating emotional cues. */
import type { z } from "zod";
import { parseOptions } from "../../formats/options";
import type { Message, Model } from "../../model/types";
import { seededRandom, seedFrom, sum } from "../../stats";
import { pick, vote } from "./choose";
import { type HeartOptions, optionsSchema } from "./options";
import { answerIn, firstPrompt, mergePrompt, revisionPrompt } from "./prompts";
import { dealCues } from "./schedule";
import { showable } from "./show";
import { loadCues, loadStimuli, type Stimuli } from "./stimuli";
import type { Attempt, Cue, HeartResult, Problem, Round } from "./types";
import { checkFor, checkProblem, examiner } from "./verifiers";

/** The options with their defaults, and with their files read. */
type LoopOptions = Omit<z.output<typeof optionsSchema>, "cues" | "stimuli"> & {
  cues: readonly Cue[];
  stimuli: Stimuli;
};

/** The loop itself, for callers that run it many times on the same stimuli. */
export async function revise(model: Model, problem: Problem, options: LoopOptions): Promise<HeartResult> {
  const { verifier, stimuli, judge = model, system, seed, signal } = options;
  const { maxTokens, temperature, topP, thinking, thinkingTokens, read } = options;
  const sampling = {
    maxTokens,
    temperature,
    topP,
    thinking,
    thinkingTokens,
    signal,
    generationConfig: false,
  };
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
    const reply: Partial<Attempt> = typeof first === "string" ? { text: first } : first;
    // It may come from a run under another verifier, whose ruling must not leak into this one.
    const { text = "", finish = "end", usage = { promptTokens: 0, replyTokens: 0 }, readOuts } = reply;
    const answer = answerIn(problem, { text, finish });
    return { text, finish, usage, answer, ...(readOuts && { readOuts }) };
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

/**
 * Answers a problem, then revises under emotional cues until the verifier accepts or the rounds run out.
 *
 * Rounds alternate between exploration (happiness and surprise) and vigilance (fear and anger). Each
 * candidate is a fresh message: the problem, one answer of the last round, that it was wrong, a cue, and a
 * request to start again.
 */
export async function heart(model: Model, problem: Problem, options: HeartOptions): Promise<HeartResult> {
  const checked = parseOptions("heart", optionsSchema, options);
  checkProblem(problem, checked.verifier);
  // Reading an empty reply refuses an item of no known kind, before any token is spent on it.
  answerIn(problem, { text: "", finish: "end" });
  const cues = typeof checked.cues === "string" ? await loadCues(checked.cues) : checked.cues;
  return showable(
    await revise(model, problem, { ...checked, cues, stimuli: await loadStimuli(checked.stimuli) }),
  );
}
