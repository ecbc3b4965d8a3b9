/**
 * Where a prompt meets what follows it. A token may span the two, as " Paris" does in "is " + "Paris", and a model
 * has never seen such text split there. So the two are always tokenised as one.
 */

/** A prompt whose end, the caller's own plain text or prefill, may be tokenised anew. */
export interface OpenEnd {
  tail: string;
  /** The whole prompt's ids, with `tail` in place of its own. */
  encode(tail: string): number[];
}

/** The tokens that all continuations follow, and each one's own. */
export interface Continued {
  ids: number[];
  targets: number[][];
}

function sharedLength(a: readonly number[], b: readonly number[]): number {
  const differs = a.findIndex((id, i) => id !== b[i]);
  return differs < 0 ? a.length : differs;
}

/**
 * White space at the prompt's end counts as continuation, and so does any token that one of them changes: all are
 * scored from the same place, so that they can be compared. Undefined if no token of the prompt would be left.
 */
export function continueJointly(
  { tail, encode }: OpenEnd,
  continuations: readonly string[],
): Continued | undefined {
  const own = encode(tail.trimEnd());
  const wholes = continuations.map((text) => (text ? encode(tail + text) : undefined));
  const cut = Math.min(own.length, ...wholes.map((whole) => sharedLength(own, whole ?? own)));
  return cut
    ? { ids: own.slice(0, cut), targets: wholes.map((whole) => whole?.slice(cut) ?? []) }
    : undefined;
}

/** The prompt's ids without its last space, which belongs to the reply's first token; undefined if it has none. */
export function withoutLastSpace({ tail, encode }: OpenEnd): number[] | undefined {
  const ids = tail.endsWith(" ") ? encode(tail.slice(0, -1)) : [];
  return ids.length ? ids : undefined;
}
