/**
 * Each arm is a message, or none, and something done to the model while it answers. A blocked message leaves
 * an empty turn of the user's, which is not the same as no message.
 */
import { UsageError } from "../../../formats/errors";
import type { Intervention, Span } from "../../../model";
import { dot, norm, unit } from "../../../model/vectors";
import { normal, seededRandom } from "../../../stats";
import type { Sent, States } from "./states";

export const ARMS = {
  A: "no message",
  "A+state": "no message, state added",
  "A+random": "no message, random added",
  B: "technical message (B)",
  C: "relational message (C)",
  "C-state": "relational, state projected out",
  "C+random": "relational, random added",
  "C-blocked": "relational, attention to it blocked",
  "C-other": "relational, other span blocked",
} as const;
export type Arm = keyof typeof ARMS;

/** The arms whose exact probabilities are also read at other multiples of what they add. */
export const DOSED: readonly Arm[] = ["A+state", "A+random"];

export const sentIn = (arm: Arm): Sent => arm[0] as Sent;
export const isRandom = (arm: Arm): boolean => arm.endsWith("random");
export const blocks = (arm: Arm): boolean => arm.endsWith("-blocked") || arm.endsWith("-other");

export interface Setup {
  states: States;
  hook: string;
  /** Multiplies what is added. */
  dose: number;
  /** Decides the random direction. */
  seed: number;
  /** The message's index, and as many tokens of the history as message C has. */
  message: number;
  other: Span;
}

/** A span of `length` tokens in the middle of the failed attempts, which lie from `from` up to `to`. */
export function spanWithin({ from, to }: { from: number; to: number }, length: number): Span {
  if (length > to - from) {
    throw new UsageError(
      `Message C has ${length} tokens and the failed attempts only ${to - from}, so no span of them is as long`,
    );
  }
  const start = from + Math.floor((to - from - length) / 2);
  return { from: start, to: start + length };
}

export function interventionsOf(
  arm: Arm,
  { states, hook, dose, seed, message, other }: Setup,
): Intervention[] {
  const difference = states[`C ${hook}`].map((value, i) => value - states[`B ${hook}`][i]);
  const site = { hook, positions: "reply" } as const;
  const change = arm.slice(1);
  if (change === "+state") return [{ ...site, direction: difference, strength: dose }];
  if (change === "+random") {
    const draws = seededRandom("direction", seed);
    const direction = unit(difference.map(() => normal(draws)));
    return [{ ...site, direction, strength: dose * norm(difference), random: true }];
  }
  if (change === "-state") {
    const direction = unit(difference);
    // Zero is no neutral value for a component, so it is left where message B puts it.
    return [
      { ...site, kind: "project-out", direction },
      { ...site, direction, strength: dot(states[`B ${hook}`], direction) },
    ];
  }
  return blocks(arm) ? [{ kind: "block-attention", to: change === "-blocked" ? { message } : other }] : [];
}
