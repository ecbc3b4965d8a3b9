/** Each arm is a message, or none, and something done to the model while it answers. */
import { UsageError } from "../../../formats/errors";
import type { Intervention, Span } from "../../../model";
import { dot, norm, unit } from "../../../model/vectors";
import { normal, seededRandom } from "../../../stats";
import type { Sent, States } from "./states";

export const ARMS = {
  A: "no message",
  "A+state": "no message, C − B added",
  "A+random": "no message, random added",
  "A+permission": "no message, G − B added",
  "A+relational": "no message, C − G added",
  B: "message B",
  "B+state": "B, C − B added",
  "B+random": "B, random added",
  "B-blocked": "B, blocked",
  C: "message C",
  "C-state": "C, C − B projected out",
  "C-random": "C, random projected out",
  "C+random": "C, random added",
  "C-blocked": "C, blocked",
  "C-other": "C, other span blocked",
  G: "message G",
} as const;
export type Arm = keyof typeof ARMS;

/** The arms that are also played out. The rest have exact probabilities only. */
export const SAMPLED: readonly Arm[] = [
  "A",
  "A+state",
  "A+random",
  "B",
  "C",
  "C-state",
  "C+random",
  "C-blocked",
  "C-other",
];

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
  const state = (sent: Sent) => states[`${sent} ${hook}`];
  const between = (a: Sent, b: Sent) => state(a).map((value, i) => value - state(b)[i]);
  const random = () => {
    const draws = seededRandom("direction", seed);
    return unit(state("B").map(() => normal(draws)));
  };
  const site = { hook, positions: "reply" } as const;
  const add = (direction: Float32Array, strength = 1) => [{ ...site, direction, strength: strength * dose }];
  // Zero is no neutral value for a component, so it is left where message B puts it.
  const projectOut = (direction: Float32Array): Intervention[] => [
    { ...site, kind: "project-out", direction },
    { ...site, direction, strength: dot(state("B"), direction) },
  ];

  const change = arm.slice(1);
  if (change === "+state") return add(between("C", "B"));
  if (change === "+random") return add(random(), norm(between("C", "B")));
  if (change === "+permission") return add(between("G", "B"));
  if (change === "+relational") return add(between("C", "G"));
  if (change === "-state") return projectOut(unit(between("C", "B")));
  if (change === "-random") return projectOut(random());
  if (change === "-blocked") return [{ kind: "block-attention", to: { message } }];
  return change === "-other" ? [{ kind: "block-attention", to: other }] : [];
}
