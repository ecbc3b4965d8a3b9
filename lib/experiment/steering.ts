/** How trials were steered, so that a claim about steering is held to a random control. */
import type { GenerateOptions } from "../model/types";
import type { Steering, Trial } from "./types";

/** A random arm must push at least this share as hard as the arm that it controls. */
const LEAST_NORM = 0.8;

/** The directions that one call adds or removes; undefined if it has none. */
export function steeringOf({ steer = [], control = [] }: GenerateOptions, blocks = 1): Steering | undefined {
  const fixed = [steer].flat();
  const all = [...fixed, ...[control].flat().flatMap((controller) => controller?.steer ?? [])];
  const sums = new Map<string, Float64Array>();
  let found: Steering | undefined;
  for (const one of all) {
    // A malformed one is left for the model to refuse.
    if (!one || typeof one !== "object" || !("direction" in one) || !one.direction?.length) continue;
    const { strength = 1, relative } = one.kind === "project-out" ? { strength: 1, relative: true } : one;
    const length = Math.hypot(...Array.from(one.direction));
    if (!strength || !length) continue;
    found = { random: Boolean(found?.random || one.random), norm: 0 };
    if (!fixed.includes(one)) continue;
    const hook = String(one.hook);
    const total = sums.get(hook) ?? new Float64Array(one.direction.length);
    sums.set(
      hook,
      total.map((value, i) => value + (strength * one.direction[i]) / (relative ? length : 1)),
    );
  }
  const norm = Math.hypot(
    ...[...sums].map(([hook, total]) => Math.hypot(...total) * Math.sqrt(hook.includes("*") ? blocks : 1)),
  );
  return found && { ...found, norm: Number(norm.toPrecision(4)) };
}

/** Two calls of one trial, as one record. */
export function together(a: Steering | undefined, b: Steering | undefined): Steering | undefined {
  return a && b ? { random: a.random || b.random, norm: Math.max(a.norm, b.norm) } : (a ?? b);
}

/** The strongest push along a chosen direction, and along a random one. */
export interface Pushes {
  chosen?: number;
  random?: number;
}

export function steeringIn(trials: Iterable<Pick<Trial, "steering">>): Pushes {
  const pushes: Pushes = {};
  for (const { steering } of trials) {
    if (!steering) continue;
    const kind = steering.random ? "random" : "chosen";
    pushes[kind] = Math.max(pushes[kind] ?? 0, steering.norm);
  }
  return pushes;
}

/** Why these trials cannot tell an effect from damage, if they cannot. */
export function faultOfSteering({ chosen, random }: Pushes): string | undefined {
  if (chosen === undefined || (random !== undefined && random >= LEAST_NORM * chosen)) return undefined;
  return random === undefined
    ? "It steers with no random directions to compare, so any effect may be mere damage. Add an arm that steers with dials.random, and name it in `net`."
    : `Its random directions are weaker than its steering (a norm of ${random} against ${chosen}), so they are no control.`;
}
