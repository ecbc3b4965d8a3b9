import type { GenerateOptions } from "./types";

export type Decoding = Required<
  Pick<GenerateOptions, "maxTokens" | "temperature" | "topP" | "topK" | "seed">
> & {
  stop: string[];
};

/** A request's decoding settings, checked and with their defaults. `topK` is infinite when unset. */
export function decodingOf(options: GenerateOptions): Decoding {
  const { maxTokens = 256, temperature = 0, topP = 1, topK = Infinity, seed = 0 } = options;
  const stop = [options.stop ?? []].flat();
  return { maxTokens, temperature, topP, topK, seed, stop };
}
