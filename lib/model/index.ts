export { DEFAULT_MODEL } from "./local/choices";
export { loadModel, type LoadOptions } from "./local/load-model";
export type { LocalModel } from "./local/local-model";
export { remoteModel, type RemoteOptions } from "./remote";
export { checkRevision } from "./revision";
export * from "./types";
