import type { GenerateOptions, SamplingUsed } from "./types";

/** The value at which each cut or penalty does nothing. */
export const OFF = { topP: 1, topK: Infinity, minP: 0, repetitionPenalty: 1 };

export type Sampling = typeof OFF & { temperature: number; seed: number };

export interface Decoding {
  maxTokens: number;
  thinkingTokens: number;
  stop: string[];
  sampling: Sampling;
}

/** A request's decoding settings. What it leaves open comes from the checkpoint's `defaults`, or is off. */
export function decodingOf(options: GenerateOptions, defaults: GenerateOptions = {}): Decoding {
  const chosen = (name: keyof typeof OFF) => options[name] ?? defaults[name] ?? OFF[name];
  return {
    maxTokens: options.maxTokens ?? defaults.maxTokens ?? 256,
    thinkingTokens: options.thinkingTokens ?? 2048,
    stop: [options.stop ?? []].flat(),
    sampling: {
      temperature: options.temperature ?? defaults.temperature ?? 0,
      topP: chosen("topP"),
      topK: chosen("topK"),
      minP: chosen("minP"),
      repetitionPenalty: chosen("repetitionPenalty"),
      seed: options.seed ?? 0,
    },
  };
}

/** The settings that had an effect. No cut changes a greedy reply. */
export function samplingUsed(sampling: Sampling): SamplingUsed {
  const { temperature } = sampling;
  const names = temperature ? (Object.keys(OFF) as (keyof typeof OFF)[]) : (["repetitionPenalty"] as const);
  const on = names.filter((name) => sampling[name] !== OFF[name]);
  return { temperature, ...Object.fromEntries(on.map((name) => [name, sampling[name]])) };
}
