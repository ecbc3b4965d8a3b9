export { openRepository } from "./open-repository";
export type { Repository } from "./repository";
