/**
 * Prompt lookup (Saxena 2023): a reply that is quoting earlier text will likely go on doing so. The guessed tokens
 * run in the same step as the last real one, and count only while they are what the model then draws. A draw
 * depends on the seed and the token's index alone, so the reply is the one that it would have been.
 */

/** A guess follows a match of at least `SHORTEST` tokens. A longer match earns a longer guess. */
const SHORTEST = 2;
const LONGEST = 8;

/** What followed the longest, and then the latest, earlier occurrence of the last tokens. At most `most` ids. */
export function lookUp(ids: readonly number[], most: number): number[] {
  const last = ids.length - 1;
  let best = { end: 0, length: SHORTEST - 1 };
  for (let end = last - 1; end >= 0 && best.length < LONGEST; end--) {
    let length = 0;
    while (length < LONGEST && length <= end && ids[end - length] === ids[last - length]) length++;
    if (length > best.length) best = { end, length };
  }
  if (best.length < SHORTEST) return [];
  return ids.slice(best.end + 1, best.end + 1 + Math.min(most, best.length - 1));
}
