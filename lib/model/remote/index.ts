export { remoteModel } from "./remote-model";
export type { RemoteOptions } from "./settings";
