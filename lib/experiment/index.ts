export { defineStudy } from "./define";
export { matches } from "./filter";
export { readRun, readStudy } from "./folder";
export * from "./types";
