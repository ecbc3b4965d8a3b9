/** The encoder of SAEs in which any number of latents may fire: ReLU, JumpReLU and gated. */
import { Graph } from "../../model/onnx/graph";
import { openSession, tensor } from "../../model/onnx/runtime";
import { rowOf } from "../../model/vectors";
import type { Sae, SparseCode } from "./types";

type Fired = Pick<SparseCode, "indices" | "values">;

function scoreGraph(): Uint8Array {
  const g = new Graph();
  const inputs = g.input("inputs", "f32", ["tokens", "width"]);
  const encoder = g.input("encoder", "f32", ["latents", "width"]);
  g.output("scores", g.op("Gemm", [inputs, encoder, g.input("bias", "f32", ["latents"])], { transB: 1 }));
  return g.encode();
}

function firedIn(scores: Float32Array, threshold?: Float32Array): Fired {
  const fired: number[] = [];
  for (let i = 0; i < scores.length; i++) {
    if (scores[i] > 0 && (!threshold || scores[i] > threshold[i])) fired.push(i);
  }
  fired.sort((a, b) => scores[b] - scores[a]);
  return { indices: Int32Array.from(fired), values: Float32Array.from(fired, (i) => scores[i]) };
}

/** Short rows are filled with latents that did not fire, so that no row names a latent twice. */
function asRows(tokens: Fired[]): SparseCode {
  const k = tokens.reduce((most, { indices }) => Math.max(most, indices.length), 1);
  const code = { k, indices: new Int32Array(tokens.length * k), values: new Float32Array(tokens.length * k) };
  tokens.forEach(({ indices, values }, token) => {
    code.indices.set(indices, token * k);
    code.values.set(values, token * k);
    const taken = new Set(indices);
    for (let place = indices.length, latent = 0; place < k; latent++) {
      if (!taken.has(latent)) code.indices[token * k + place++] = latent;
    }
  });
  return code;
}

/** The code of prepared inputs, which come in chunks [tokens, width]. */
export async function thresholdCode(sae: Sae, chunks: Iterable<Float32Array>): Promise<SparseCode> {
  const { width, latents, threshold } = sae;
  const weights = {
    encoder: tensor(sae.encoder, [latents, width]),
    bias: tensor(sae.encoderBias, [latents]),
  };
  const tokens: Fired[] = [];
  const session = await openSession(scoreGraph());
  try {
    for (const inputs of chunks) {
      const rows = inputs.length / width;
      const { scores } = await session.run({ inputs: tensor(inputs, [rows, width]), ...weights });
      for (let row = 0; row < rows; row++) {
        tokens.push(firedIn(rowOf(scores.data as Float32Array, row, latents), threshold));
      }
    }
  } finally {
    await session.release();
  }
  return asRows(tokens);
}
