export { decode, encode } from "./code";
export { evaluateSae, type SaeEvaluation, type SaeText } from "./evaluate";
export { type LatentExample, type LatentExamples, topExamples } from "./examples";
export { loadSae, saveSae } from "./store";
export { type SaeEpoch, type SaeOptions, trainSae } from "./train";
export type { Sae, SparseCode } from "./types";
