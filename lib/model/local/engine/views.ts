/** A hook's vectors, where they are not simply the rows of the stream or the branch. */
import { headResults, rowOf } from "../../vectors";
import type { Site } from "../hooks";

/** A site's vector for each token of a step. After a change, `write` carries it back into the forward pass. */
export interface View {
  read(token: number): Float32Array;
  write?(token: number, changed: Float32Array): void;
}

/** `activations` is [tokens, any width]. An expert that a token did not choose reads as zeros. */
export function viewOf({ width, pieces }: Site, activations: Float32Array, tokens: number): View {
  const rowAt = (token: number) => rowOf(activations, token, activations.length / tokens);
  if (!pieces) return { read: rowAt };
  const { start, size, stride, count, routed } = pieces;
  const eachPiece = (
    token: number,
    vector: Float32Array,
    copy: (own: Float32Array, seen: Float32Array) => void,
  ) => {
    const row = rowAt(token);
    for (let i = 0, from = start; i < count; i++, from += stride)
      copy(row.subarray(from, from + size), rowOf(vector, routed ? row[i] : i, size));
  };
  return {
    read(token) {
      const vector = new Float32Array(width);
      eachPiece(token, vector, (own, seen) => seen.set(own));
      return vector;
    },
    write: (token, changed) => eachPiece(token, changed, (own, seen) => own.set(seen)),
  };
}

/** Each head's share of `branch`, which the projection `weights`, [z's width, width], made of `z`. */
export function resultView(
  site: Site,
  { z, weights, branch }: Record<"z" | "weights" | "branch", Float32Array>,
): View {
  const width = site.width / site.heads!;
  let before: Float32Array;
  return {
    read(token) {
      before = headResults(rowOf(z, token, weights.length / width), weights, site.heads!);
      return before.slice();
    },
    write(token, changed) {
      const row = rowOf(branch, token, width);
      for (let i = 0; i < changed.length; i++) row[i % width] += changed[i] - before[i];
    },
  };
}
