export { collapsePoints, type CollapseRule, collapseRuleSchema, collapsesOf } from "./collapse";
export { type CollapseCheck, type CollapseMonitor, collapseMonitor, type MonitorOptions } from "./monitor";
export { chanceOfCall, lastAttentionBlock, readOutsOf, surprisalOf, tokensOf } from "./read-outs";
export { probesSchema } from "./types";
export type { AttentionShares, Episode, Focus, Probes, Transcript, Turn } from "./types";
export { readTranscripts } from "./read-transcripts";
export { replay, type ReplayOptions } from "./replay";
