/** What a coordinator and its workers leave for each other on the server. All of it is JSON data. */
import { z } from "zod";
import { hashValue } from "../../formats/hash";
import type { PlannedTrial } from "../plan";
import type { SharedPrefix } from "../shared-prefixes";
import type { Item } from "../types";

/** The version of everything on the server. */
export const PROTOCOL = 1;
export const PREFIX = "affect-lab";
/** The ids of the runs on offer, scored by when they were first offered. */
export const RUNS = `${PREFIX}:runs`;
/** How long finished trials wait on the server for a coordinator that has stopped. */
export const KEEP_MS = 7 * 24 * 3600 * 1000;

/** A key of one run. BullMQ keeps the run's jobs under the same stem. */
export function keyOf(
  run: string,
  part: "offer" | "results" | "workers" | "wanted" | `shared:${string}`,
): string {
  return `${PREFIX}:${run}:${part}`;
}

/** Names the trials of one item and repeat, which are those that may share a prefix. */
export function pairOf({ item, repeat }: { item: string; repeat: number }): string {
  return hashValue([item, repeat]).slice(0, 20);
}

/** How often each side says that it is alive, given how long it may stay silent. */
export function beatOf(timeoutMs: number): number {
  return Math.min(1000, timeoutMs / 5);
}

const record = z.record(z.string(), z.unknown());
const hashes = z.record(z.string(), z.string().regex(/^[0-9a-f]{64}$/));

/** A run that wants workers. It names the study, and holds none of its code. */
export const runSpecSchema = z.object({
  protocol: z.literal(PROTOCOL),
  study: z.string(),
  /** What a worker must have the same of. */
  identity: record,
  profile: z.enum(["quick", "reference", "paper"]),
  config: record,
  settings: record,
  /** The files that settings name, by the setting. */
  files: hashes,
  artefacts: hashes,
  cells: z.array(z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]))),
  timeoutMs: z.number().positive(),
});
export type RunSpec = z.infer<typeof runSpecSchema>;

/** A job's data: some trials of one item and repeat, with the prefixes that are stored for them. */
export interface Parcel {
  item: Item;
  trials: PlannedTrial[];
  prefixes: SharedPrefix[];
}

/** A finished trial, less what the coordinator knows from its plan. */
export const outcomeSchema = z.object({
  id: z.string(),
  seed: z.number(),
  status: z.enum(["ok", "failed", "not-testable"]),
  result: z.unknown().optional(),
  error: z.string().optional(),
  usage: z.object({ promptTokens: z.number(), replyTokens: z.number() }),
  steering: z.object({ random: z.boolean(), norm: z.number() }).optional(),
  /** The ways in which its worker's replies were sampled. */
  sampling: z.array(z.looseObject({ thinking: z.boolean() })).default([]),
  /** The hash of each prefix that it used, by the prefix's id. */
  used: hashes,
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** What a worker says of itself to one run. */
export const presenceSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("serving"), concurrency: z.number() }),
  z.object({ state: z.literal("refusing"), why: z.string() }),
  z.object({ state: z.literal("left"), why: z.string().optional() }),
]);
export type Presence = z.infer<typeof presenceSchema>;

/** A message from the server, or undefined if it is not what the schema describes. */
export function decode<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
