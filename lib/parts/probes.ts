export { type Lens, logitLens } from "../interpret/lens";
export {
  loadProbe,
  probeFeatures,
  saveProbe,
  sweepProbes,
  trainProbe,
  wordCounts,
} from "../interpret/probes";
export type { Probe, ProbeFeatures, ProbeOptions, ProbeScore, ProbeSweep } from "../interpret/probes";
