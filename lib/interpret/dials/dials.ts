import { UsageError } from "../../formats/errors";
import { isRecord } from "../../formats/values";
import type { Addition, Positions } from "../../model/types";
import type { Calibration } from "./calibrate";
import type { DialCheck } from "./check";
import type { RankedLatent } from "./rank";

/** A dial runs from minus this to plus this. */
export const FULL_SCALE = 10;

export const DIMENSIONS = ["valence", "arousal", "dominance"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export const METHODS = ["sae", "mean-difference"] as const;
export type Method = (typeof METHODS)[number];

/** Named directions of length 1, and where they were read. */
export interface Directions<Name extends string = string> {
  source: { model: string; revision: string; hook: string };
  directions: Record<Name, Float32Array>;
}

export interface DialsData<Name extends string = string> extends Directions<Name> {
  method: Method;
  /** For each dial, the share of the hidden state's norm that ±10 adds: the paper's α. */
  strengths: Record<Name, number>;
  /** The strengths that were tried. Missing if the strength was given. */
  calibration?: Record<Name, Calibration>;
  /** Emotion dials' swings against random directions, on pilot prompts. Missing if the strength was given. */
  check?: Record<Name, DialCheck>;
  /** The latents behind each direction, if the method is "sae". */
  latents?: Record<Name, RankedLatent[]>;
}

export interface Dials<Name extends string = string> extends DialsData<Name> {
  /** The interventions for these levels, each from −10 to 10. They act on the reply unless told otherwise. */
  at(levels: Partial<Record<Name, number>>, options?: { positions?: Positions }): Addition[];
}

/** E-STEER's equations 6 and 7: h + α · (δ / δmax) · ‖h‖ · d, for a direction d of length 1. */
export function push(
  { hook, revision }: Directions["source"],
  direction: Float32Array,
  strength: number,
  level: number,
): Addition {
  return {
    hook,
    revision,
    direction,
    strength: (strength * level) / FULL_SCALE,
    relative: true,
    positions: "reply",
  };
}

function checkLevel(name: string, level: number): void {
  if (typeof level !== "number" || !(Math.abs(level) <= FULL_SCALE)) {
    throw new UsageError(`${name} should be a number from -${FULL_SCALE} to ${FULL_SCALE}, not ${level}`);
  }
}

export function makeDials<Name extends string>(data: DialsData<Name>): Dials<Name> {
  const { source, directions, strengths } = data;
  const names = Object.keys(directions) as Name[];
  return {
    ...data,
    at(levels, { positions = "reply" } = {}) {
      if (!isRecord(levels)) throw new UsageError(`Give the levels by name, such as { ${names[0]}: 6 }`);
      const unknown = Object.keys(levels).find((name) => !Object.hasOwn(directions, name));
      if (unknown) throw new UsageError(`There is no dial "${unknown}"; the dials are ${names.join(", ")}`);
      return names.flatMap((name) => {
        const level = levels[name] ?? 0;
        checkLevel(name, level);
        return level ? { ...push(source, directions[name], strengths[name], level), positions } : [];
      });
    },
  };
}

/** An object with the same keys and mapped values. */
export function mapValues<K extends string, A, B>(
  record: Record<K, A>,
  map: (value: A, key: K) => B,
): Record<K, B> {
  const entries = Object.entries(record) as [K, A][];
  return Object.fromEntries(entries.map(([key, value]) => [key, map(value, key)])) as Record<K, B>;
}

/** One value for each of valence, arousal and dominance. */
export function byDimension<T>(make: (dimension: Dimension) => T): Record<Dimension, T> {
  return { valence: make("valence"), arousal: make("arousal"), dominance: make("dominance") };
}
