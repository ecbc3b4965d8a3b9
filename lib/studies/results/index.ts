export { compareRuns, referenceResults } from "./reference";
export { writeReport } from "./stored";
