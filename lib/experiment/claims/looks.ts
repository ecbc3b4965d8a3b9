/** The coverage that a claim's interval needs, given the other claims and the times that it was looked at. */
import { correctedLevel } from "../../stats";

/** A run that stops when its claims are decided looks at each when this share of its items has been run. */
const LOOKS = [1 / 8, 1 / 4, 1 / 2, 1];
const FEWEST_ITEMS = 16;

/** The items that a claim will have at its next look, or undefined after its last. */
export function nextLook(done: number, planned: number): number | undefined {
  const sizes = LOOKS.map((share) => Math.ceil(share * planned)).filter(
    (size) => size >= Math.min(planned, FEWEST_ITEMS),
  );
  // A look that adds little gets little of the error to spend, and so could decide nothing.
  return done < planned ? (sizes.find((size) => size >= 1.25 * done) ?? planned) : undefined;
}

/**
 * A look spends the share of the claim's 5% that its new trials are of those planned. The shares add up to no more
 * than the whole, so all the intervals hold together wherever the run stops.
 */
export function levelAt(
  primaries: number,
  looks: readonly number[],
  trials: number,
  planned: number,
): number {
  const before = looks.findLast((look) => look < trials) ?? 0;
  const share = Math.min(1, Math.max(1, trials - before) / planned);
  return correctedLevel(primaries, 1 - 0.05 * share);
}

/** The coverage at the last look of a run that takes them all. */
export function lastLevel(primaries: number): number {
  return correctedLevel(primaries, 1 - 0.05 * (1 - LOOKS[LOOKS.length - 2]));
}
