export { collapsePoints, type CollapseRule, collapsesOf } from "./collapse";
export { chanceOfCall, lastAttentionBlock, readOutsOf, surprisalOf } from "./read-outs";
export type { Episode, Focus, Probes, Transcript, Turn } from "./types";
export { readTranscripts } from "./read-transcripts";
export { replay, type ReplayOptions } from "./replay";
