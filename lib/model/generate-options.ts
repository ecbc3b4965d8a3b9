import { UsageError } from "../formats/errors";
import type { GenerateOptions } from "./types";

export type Decoding = Required<
  Pick<GenerateOptions, "maxTokens" | "temperature" | "topP" | "topK" | "seed">
> & {
  stop: string[];
};

/** A request's decoding settings, checked and with their defaults. `topK` is infinite when unset. */
export function decodingOf(options: GenerateOptions): Decoding {
  const foreign = Object.keys(options).find((name) => name.includes("_"));
  if (foreign)
    throw new UsageError(`There is no option ${foreign}. Ours are spelt as maxTokens and topP are.`);
  const { maxTokens = 256, temperature = 0, topP = 1, topK = Infinity, seed = 0 } = options;
  const stop = [options.stop ?? []].flat();
  const check = (name: string, value: unknown, valid: boolean, expected: string): void => {
    if (!valid) throw new UsageError(`${name} should be ${expected}, not ${String(value) || '""'}`);
  };
  const isCount = (value: number) => value >= 1 && (Number.isInteger(value) || value === Infinity);
  check("maxTokens", maxTokens, isCount(maxTokens), "a whole number above 0");
  check("temperature", temperature, Number.isFinite(temperature) && temperature >= 0, "0 or more");
  check("topP", topP, topP > 0 && topP <= 1, "above 0 and at most 1");
  check("topK", topK, isCount(topK), "a whole number above 0");
  check("seed", seed, Number.isSafeInteger(seed), "a whole number");
  for (const text of stop) check("A stop string", text, typeof text === "string" && text !== "", "some text");
  return { maxTokens, temperature, topP, topK, seed, stop };
}
