export { judgeClaim, untestableClaim } from "./claim";
export { defineStudy } from "./define";
export { type DryRun, dryRun } from "./dry-run";
export { matches } from "./filter";
export { readRun, readStudy } from "./folder";
export type { AnalyseOptions, StudyOptions } from "./options";
export { analyseStudy, checkRequest, runStudy } from "./run-study";
export { importStudy, sourceOf } from "./source";
export * from "./types";
