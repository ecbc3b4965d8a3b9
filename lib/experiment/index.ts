export { judgeClaim, untestableClaim } from "./claim";
export { defineStudy } from "./define";
export { matches } from "./filter";
export { readRun, readStudy } from "./folder";
export type { AnalyseOptions, StudyOptions } from "./options";
export { analyseStudy, runStudy } from "./run-study";
export * from "./types";
