export { probeFeatures } from "./features";
export { loadProbe, saveProbe } from "./store";
export { type ProbeSweep, sweepProbes } from "./sweep";
export { trainProbe } from "./train";
export { wordCounts } from "./words";
export type { Probe, ProbeFeatures, ProbeOptions, ProbeScore } from "./types";
