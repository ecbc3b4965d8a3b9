import { createHash } from "node:crypto";
import { shuffleInPlace } from "simple-statistics";

/** A source of uniform numbers in [0, 1). */
export type Random = () => number;

/** A 31-bit seed that depends only on the given parts, for example a trial's identity. */
export function seedFrom(...parts: (string | number)[]): number {
  return createHash("sha256").update(JSON.stringify(parts)).digest().readUInt32LE() >>> 1;
}

/** A repeatable stream (Doty-Humphrey's SFC32) whose state is a hash of the seed's parts. */
export function seededRandom(...seed: (string | number)[]): Random {
  const state = createHash("sha256").update(JSON.stringify(seed)).digest();
  let [a, b, c, counter] = [0, 4, 8, 12].map((offset) => state.readInt32LE(offset));
  return () => {
    const next = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + next) | 0;
    return (next >>> 0) / 2 ** 32;
  };
}

/** One draw from the standard normal distribution (Box-Muller). */
export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** A copy of the items in a random order. */
export function shuffle<T>(items: readonly T[], random: Random): T[] {
  return shuffleInPlace([...items], random);
}
