import { UsageError } from "../formats/errors";
import type { Tensor } from "../formats/safetensors";
import type { Capture } from "../model/types";
import { norm, rowOf, sinkLengthAmong } from "../model/vectors";

export interface OrdinaryTokens {
  /** [tokens, width] */
  activations: Tensor;
  /** For each row, the index of its capture and its index among that capture's tokens. */
  origins: { capture: number; token: number }[];
  /** Position 0 counts as a sink even if it holds a special token. */
  excluded: { special: number; sink: number };
}

function widthOf(captures: readonly Capture[], hook: string): number {
  if (captures.length === 0) throw new UsageError("There are no captures to take activations from.");
  const width = captures[0].activations[hook]?.shape[1];
  captures.forEach(({ activations, ids }, index) => {
    const shape = activations[hook]?.shape;
    if (!shape) {
      throw new UsageError(`Capture ${index} has no ${hook}, only ${Object.keys(activations).join(", ")}.`);
    }
    if (shape.length !== 2 || shape[0] !== ids.length) {
      throw new UsageError(`Capture ${index} has shape [${shape}] at ${hook}, not a row for each token.`);
    }
    if (shape[1] !== width) {
      throw new UsageError(`Capture ${index} has width ${shape[1]} at ${hook}, but capture 0 has ${width}.`);
    }
  });
  return width;
}

/**
 * Stacks the activations of unpooled captures, without the tokens that would swamp a mean or an SAE: position 0,
 * later attention sinks, and special tokens. A capture that marks no `sinks` is judged beside the others.
 */
export function ordinaryTokens(captures: readonly Capture[], hook: string): OrdinaryTokens {
  const width = widthOf(captures, hook);
  const excluded = { special: 0, sink: 0 };
  const candidates: { capture: number; token: number; row: Float32Array; length: number }[] = [];
  for (const [capture, { from, special, activations }] of captures.entries()) {
    const { shape, data } = activations[hook];
    for (let token = 0; token < shape[0]; token++) {
      const row = rowOf(data, token, width);
      const length = norm(row);
      if (from + token === 0) excluded.sink++;
      else if (special[token]) excluded.special++;
      else if (Number.isFinite(length)) candidates.push({ capture, token, row, length });
      else throw new Error(`Token ${token} of capture ${capture} has NaN or infinite values at ${hook}.`);
    }
  }

  const limit = sinkLengthAmong(candidates.map(({ length }) => length));
  const kept = candidates.filter(
    ({ capture, token, length }) => !(captures[capture].sinks?.[hook]?.[token] ?? length > limit),
  );
  excluded.sink += candidates.length - kept.length;
  const data = new Float32Array(kept.length * width);
  kept.forEach(({ row }, index) => data.set(row, index * width));
  const origins = kept.map(({ capture, token }) => ({ capture, token }));
  return { activations: { shape: [kept.length, width], data }, origins, excluded };
}
