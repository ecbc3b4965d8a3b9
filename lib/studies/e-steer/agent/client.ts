/** How the agent's modules call the model: each under its own steering, and no call twice. */
import type { Sampling } from "../../../experiment";
import { hashValue } from "../../../formats/hash";
import { toPlaces } from "../../../formats/values";
import type { Intervention, Model, Reply } from "../../../model/types";
import { mean, seededRandom, sum } from "../../../stats";
import { type Call, type Fields, messagesFor, type Prompts } from "./prompts";

export const MODULES = ["planner", "decider", "executor"] as const;
export type Module = (typeof MODULES)[number];

export interface Written extends Pick<Reply, "text" | "finish"> {
  /** The probability that the model gave to what it wrote. */
  probability: number;
}

export interface Choice {
  chosen: number;
  /** For each option, with the order of the options cancelled. */
  probabilities: number[];
}

/** One way to lay out a choice: the request's `options`, and the reply that takes each option. */
export interface Layout {
  options: string;
  labels: string[];
}

export interface ModuleClient {
  /** `turn` tells an episode's calls apart. Draws depend on it, never on the steering, so pairs are tight. */
  write(call: Call, turn: string, fields: Fields, maxTokens: number): Promise<Written>;
  choose(call: Call, turn: string, fields: Fields, layouts: readonly Layout[]): Promise<Choice>;
}

export interface Stage extends Pick<Sampling, "seedFor"> {
  prompts: Prompts;
  /** For new plans and for choices. All else is written greedily, as in the paper. */
  temperature: number;
  /** Computes a call once for each name, whichever conditions make it. */
  shared<T>(name: string, compute: (sampling: { model: Model }) => Promise<T>): Promise<T>;
}

/** Stands in for an option that a server did not list among its likeliest tokens. */
const LEAST_LOG_PROB = -30;

function softmax(values: number[]): number[] {
  const weights = values.map((value) => Math.exp(value - Math.max(...values)));
  return weights.map((weight) => weight / sum(weights));
}

function drawn(logProbs: number[], temperature: number, seed: number): number {
  if (!temperature) return logProbs.indexOf(Math.max(...logProbs));
  let left = seededRandom(seed)();
  const index = softmax(logProbs.map((value) => value / temperature)).findIndex(
    (share) => (left -= share) < 0,
  );
  return index < 0 ? logProbs.length - 1 : index;
}

/** A module's way to the model. */
export function clientOf(stage: Stage, steer: readonly Intervention[] = []): ModuleClient {
  const { prompts, temperature, seedFor, shared } = stage;
  const steering = hashValue(steer);
  const nameOf = (call: Call, ...request: unknown[]) =>
    `${call} ${hashValue([steering, request]).slice(0, 16)}`;
  return {
    write(call, turn, fields, maxTokens) {
      const messages = messagesFor(prompts[call], fields);
      // Written greedily, a small model's new plan is its old one.
      const sampling = call === "replan" ? { temperature, seed: seedFor(call, turn) } : { seed: 0 };
      const options = { maxTokens, ...sampling, thinking: false };
      return shared(nameOf(call, messages, options), async ({ model }) => {
        const { text, finish, readOuts } = await model.generate(messages, {
          ...options,
          steer,
          read: ["logprob"],
        });
        return { text: text.trim(), finish, probability: toPlaces(Math.exp(sum(readOuts.logprob ?? [])), 4) };
      });
    },

    async choose(call, turn, fields, layouts) {
      // A liking for one place adds to the log-odds, so it is their mean over the layouts that cancels it.
      const logProbs = await shared(nameOf(call, fields, layouts), async ({ model }) => {
        const scored = await Promise.all(
          layouts.map(({ options, labels }) =>
            model.score(messagesFor(prompts[call], { ...fields, options }), labels, {
              steer,
              thinking: false,
            }),
          ),
        );
        return layouts[0].labels.map((_, option) =>
          toPlaces(mean(scored.map((scores) => Math.max(scores[option].logProb, LEAST_LOG_PROB))), 4),
        );
      });
      const chosen = drawn(logProbs, temperature, seedFor(call, turn));
      return { chosen, probabilities: softmax(logProbs).map((chance) => toPlaces(chance, 4)) };
    },
  };
}
