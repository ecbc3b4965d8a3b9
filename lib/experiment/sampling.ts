import type { Model, Prompt, RequestOptions } from "../model/types";
import { seedFrom } from "../stats/random";
import { steeringOf, together } from "./steering";
import type { Sampling, Steering, Usage } from "./types";

/** The run's model, with what its calls have shown about its health. */
export class WatchedModel {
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
  steering?: Steering;
}

export function newMeter(): Meter {
  return { usage: { promptTokens: 0, replyTokens: 0 }, rejected: false };
}

/** The model and the seeds that one trial or shared beginning gets. `identity` must leave the cell out. */
export function sampling(watched: WatchedModel, identity: (string | number)[], meter: Meter): Sampling {
  const { model, signal } = watched;
  const seed = seedFrom(...identity);
  const seedFor = (...parts: (string | number)[]) => seedFrom(...identity, ...parts);
  let unseeded = 0;
  const nextSeed = () => (unseeded++ ? seedFor("call", unseeded) : seed);

  async function call<O extends RequestOptions, T>(options: O, send: (options: O) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    meter.steering = together(meter.steering, steeringOf(options));
    const own = options.signal && options.signal !== signal ? options.signal : undefined;
    try {
      return await send({ ...options, signal: own ? AbortSignal.any([signal, own]) : signal });
    } catch (error) {
      meter.rejected = true;
      throw error;
    }
  }

  const metered: Model = {
    info: model.info,
    async generate(prompt, options = {}) {
      const seeded = { ...options, seed: options.seed ?? nextSeed() };
      const reply = await call(seeded, (all) => model.generate(prompt, all));
      watched.answered(prompt);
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
