import { isDeepStrictEqual } from "node:util";
import type { Model, Prompt, RequestOptions } from "../model/types";
import { seedFrom } from "../stats/random";
import { steeringOf, together } from "./steering";
import type { Decoded, Sampling, Steering, Usage } from "./types";

/** Past this many, as when each trial draws its own temperature, further ways of sampling are not listed. */
const MOST_SAMPLINGS = 50;

/** Adds to a list the ways of sampling that it lacks. */
export function addSampling(known: Decoded[], found: readonly Decoded[]): void {
  for (const way of found) {
    if (known.length < MOST_SAMPLINGS && !known.some((other) => isDeepStrictEqual(other, way)))
      known.push(way);
  }
}

/** Whether a server stayed out of reach. By name, since a second copy of the library makes another class. */
export function isOutage(error: unknown): boolean {
  const { name, cause } = (error ?? {}) as Error;
  return name === "OutageError" || (cause !== undefined && cause !== error && isOutage(cause));
}

/** The run's model, with what its calls have shown about its health. */
export class WatchedModel {
  readonly sampling: Decoded[] = [];
  private lastAnswered: Prompt = "Hello";
  private checking?: Promise<unknown>;

  constructor(
    readonly model: Model,
    readonly signal: AbortSignal,
  ) {}

  answered(prompt: Prompt): void {
    this.lastAnswered = prompt;
  }

  /** Asks for one token. Rejects if the model is out of action, as when its server is down. */
  check(): Promise<unknown> {
    return (this.checking ??= this.model
      .generate(this.lastAnswered, { maxTokens: 1, signal: this.signal })
      .finally(() => (this.checking = undefined)));
  }
}

/** What the calls of one trial came to. */
export interface Meter {
  usage: Usage;
  /** Whether the model rejected a call. */
  rejected: boolean;
  /** An outage that a call met, whether or not the trial caught it. */
  outage?: unknown;
  steering?: Steering;
  /** Hears of each call before it is sent. */
  onCall?(steering: Steering | undefined): void;
}

export function newMeter(): Meter {
  return { usage: { promptTokens: 0, replyTokens: 0 }, rejected: false };
}

/** The model and the seeds that one trial or shared prefix gets. `identity` must leave the cell out. */
export function sampling(watched: WatchedModel, identity: (string | number)[], meter: Meter): Sampling {
  const { model, signal } = watched;
  const seed = seedFrom(...identity);
  const seedFor = (...parts: (string | number)[]) => seedFrom(...identity, ...parts);
  let unseeded = 0;
  const nextSeed = () => (unseeded++ ? seedFor("call", unseeded) : seed);

  async function call<O extends RequestOptions, T>(options: O, send: (options: O) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    meter.steering = together(meter.steering, steeringOf(options, model.info.shape?.blocks));
    meter.onCall?.(meter.steering);
    const own = options.signal && options.signal !== signal ? options.signal : undefined;
    try {
      return await send({ ...options, signal: own ? AbortSignal.any([signal, own]) : signal });
    } catch (error) {
      meter.rejected = true;
      if (isOutage(error)) meter.outage = error;
      throw error;
    }
  }

  const metered: Model = {
    info: model.info,
    async generate(prompt, options = {}) {
      // A checkpoint's own sampling would make one study a different experiment on each model.
      const { seed = nextSeed(), generationConfig = false, thinking = false } = options;
      const seeded = { ...options, seed, generationConfig };
      const reply = await call(seeded, (all) => model.generate(prompt, all));
      watched.answered(prompt);
      if (reply.sampling) addSampling(watched.sampling, [{ ...reply.sampling, thinking }]);
      meter.usage.promptTokens += reply.usage.promptTokens;
      meter.usage.replyTokens += reply.usage.replyTokens;
      return reply;
    },
    async score(prompt, continuations, options = {}) {
      const scores = await call(options, (all) => model.score(prompt, continuations, all));
      for (const { tokens } of scores) meter.usage.promptTokens += tokens.length;
      return scores;
    },
    capture: (prompt, options) => call(options, (all) => model.capture(prompt, all)),
    close: () => Promise.reject(new Error("A trial cannot close the model, which other trials are using.")),
  };
  return { model: metered, seed, seedFor, signal };
}
