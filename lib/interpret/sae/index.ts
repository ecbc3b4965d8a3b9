export { decode, encode } from "./code";
export { evaluateSae, type SaeEvaluation, type SaeText } from "./evaluate";
export { type LatentExample, type LatentExamples, topExamples } from "./examples";
export { saveActivations } from "./save-activations";
export { type ImportedSae, importSae, type SaeImportOptions } from "./import";
export { hashSae, loadSae, saveSae } from "./store";
export { trainSae } from "./train";
export type { SaeEpoch, SaeOptions } from "./train-options";
export type { Sae, SparseCode } from "./types";
