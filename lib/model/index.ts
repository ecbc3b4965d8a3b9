export { DEFAULT_MODEL, DEVICES, loadModel, type LoadOptions, PRECISIONS } from "./local/load-model";
export type { LocalModel } from "./local/local-model";
export * from "./types";
