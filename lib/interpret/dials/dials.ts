import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions, suggestion } from "../../formats/options";
import { isRecord } from "../../formats/values";
import { interventionSchema } from "../../model/interventions";
import type { Addition } from "../../model/types";
import { addScaled, finiteVector, norm, unit } from "../../model/vectors";
import { normal, seededRandom } from "../../stats/random";
import { failures } from "./failures";
import type { DialsData, Dimension, Directions } from "./types";

export { type Dimension, DIMENSIONS } from "./types";

/** A dial runs from minus this to plus this. */
export const FULL_SCALE = 10;

const [additionSchema] = interventionSchema.options;

const steerSchema = z.strictObject({
  /** "reply" by default. */
  positions: additionSchema.shape.positions,
});

/** Directions inside a model that can be turned up or down by name, such as `valence`. */
export interface Dials<Name extends string = string> extends DialsData<Name> {
  /**
   * The interventions for these levels, each from −10 to 10. They act on the reply unless told otherwise.
   *
   * @example
   * ```ts
   * import { emotionDials, loadModel } from "affect-lab";
   *
   * const model = await loadModel();
   * const steer = (await emotionDials(model)).at({ valence: -8 });
   * const [good, bad] = await model.score("How was lunch?", [" good", " bad"], { prefill: "Very", steer });
   * console.log(bad.logProb > good.logProb); // true
   * ```
   */
  at(levels: Partial<Record<Name, number>>, options?: z.input<typeof steerSchema>): Addition[];
  /**
   * The control for `at(levels)`: a push of the same norm in a random direction, which `seed` names. Give the
   * item's id, and an arm is a mean over as many directions as items. A negative level reverses the direction.
   *
   * @example
   * ```ts
   * import { emotionDials, loadModel } from "affect-lab";
   *
   * const dials = await emotionDials(await loadModel());
   * const [push] = dials.at({ valence: 6 });
   * const [control] = dials.random({ valence: 6 }, "item 1");
   * console.log(control.strength === push.strength, control.random); // true true
   * ```
   */
  random(
    levels: Partial<Record<Name, number>>,
    seed: number | string,
    options?: z.input<typeof steerSchema>,
  ): Addition[];
}

/** A direction of length 1, drawn evenly from all. */
export function randomDirection(width: number, dial: string, seed: number | string): Float32Array {
  const random = seededRandom("random direction", dial, seed);
  return unit(Float32Array.from({ length: width }, () => normal(random)));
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

function normOfSum(additions: readonly Addition[]): number {
  const sum = new Float32Array(additions[0].direction.length);
  for (const { hook, direction, strength = 1 } of additions)
    addScaled(sum, finiteVector(direction, hook), strength);
  return norm(sum);
}

export const ALLOW_FAILED =
  "To steer with it all the same, fit or load the dials with { allowFailed: true }.";

/** Unless it is allowed, a dial that failed its check cannot be turned. */
export function makeDials<Name extends string>(data: DialsData<Name>, allowFailed = false): Dials<Name> {
  const { source, directions, strengths } = data;
  const names = Object.keys(directions) as Name[];

  /** The dials that are not at 0, each with its addition. */
  function turned(
    caller: string,
    levels: Partial<Record<Name, number>>,
    options: unknown,
  ): [Name, Addition][] {
    const { positions = "reply" } = parseOptions(caller, steerSchema, options);
    if (!isRecord(levels)) throw new UsageError(`Give the levels by name, such as { ${names[0]}: 6 }`);
    const unknown = Object.keys(levels).find((name) => !Object.hasOwn(directions, name));
    if (unknown) {
      throw new UsageError(
        `There is no dial "${unknown}"; the dials are ${names.join(", ")}.${suggestion(unknown, names)}`,
      );
    }
    return names.flatMap((name) => {
      const level = levels[name] ?? 0;
      checkLevel(name, level);
      const [failure] = level && !allowFailed ? failures(data, [name]) : [];
      if (failure) throw new UsageError(`${failure} ${ALLOW_FAILED}`);
      return level ? [[name, { ...push(source, directions[name], strengths[name], level), positions }]] : [];
    });
  }

  return {
    ...data,
    at: (levels, options) => turned("dials.at", levels, options).map(([, addition]) => addition),
    random(levels, seed, options) {
      const own = turned("dials.random", levels, options);
      if (typeof seed !== "string" && !Number.isFinite(seed))
        throw new UsageError("dials.random takes levels, and then a seed, such as the item's id.");
      const drawn = own.map(([name, addition]): Addition => {
        return {
          ...addition,
          direction: randomDirection(addition.direction.length, name, seed),
          random: true,
        };
      });
      if (drawn.length < 2) return drawn;
      // Dials are not at right angles to each other, so their sum has another norm than that of random ones.
      const scale = normOfSum(own.map(([, addition]) => addition)) / normOfSum(drawn);
      return drawn.map((addition) => ({ ...addition, strength: scale * addition.strength! }));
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
