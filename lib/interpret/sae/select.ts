import { Graph } from "../../model/onnx/graph";
import { openSession, type OrtTensor, tensor } from "../../model/onnx/runtime";
import type { SaeWeights, SparseCode } from "./types";

/** The dense half of an SAE, on ONNX Runtime. Weights are inputs, so training can change them in place. */
export interface Selector {
  /** The code of `inputs` [tokens, width], and the code that the `dead` latents would give by themselves. */
  select(
    weights: SaeWeights,
    inputs: Float32Array,
    dead?: Int32Array,
  ): Promise<{ code: SparseCode; deadCode: SparseCode }>;
  close(): Promise<void>;
}

function selectionGraph(signed: boolean): Uint8Array {
  const g = new Graph();
  const inputs = g.input("inputs", "f32", ["tokens", "width"]);
  const encoder = g.input("encoder", "f32", ["latents", "width"]);
  const bias = g.input("bias", "f32", ["latents"]);
  const dead = g.input("dead", "i32", ["dead"]);
  const all = g.op("Gemm", [inputs, encoder, bias], { transB: 1 });
  for (const [name, scores] of [
    ["code", all],
    ["deadCode", g.op("Gather", [all, dead], { axis: 1 })],
  ]) {
    const [values, indices] = g.ops(
      "TopK",
      [signed ? g.op("Abs", [scores]) : scores, g.input(`${name}.k`, "i64", [1])],
      2,
    );
    g.output(
      `${name}.values`,
      signed ? g.op("GatherElements", [scores, indices], { axis: 1 }) : g.op("Relu", [values]),
    );
    g.output(`${name}.indices`, g.op("Cast", [indices], { to: { type: "i32" } }), "i32");
  }
  return g.encode();
}

function codeIn(outputs: Record<string, OrtTensor>, name: string): SparseCode {
  const [indices, values] = [outputs[`${name}.indices`], outputs[`${name}.values`]];
  return { k: values.dims[1], indices: indices.data as Int32Array, values: values.data as Float32Array };
}

/** Opens a selector of the k strongest latents. It does not subtract the decoder's bias from its inputs. */
export async function openSelector(k: number, signed = false): Promise<Selector> {
  const session = await openSession(selectionGraph(signed));
  const count = (value: number) => tensor(BigInt64Array.of(BigInt(value)), [1]);
  return {
    async select({ encoder, encoderBias, decoderBias }, inputs, dead = new Int32Array()) {
      const [latents, width] = [encoderBias.length, decoderBias.length];
      const outputs = await session.run({
        inputs: tensor(inputs, [inputs.length / width, width]),
        encoder: tensor(encoder, [latents, width]),
        bias: tensor(encoderBias, [latents]),
        dead: tensor(dead, [dead.length]),
        "code.k": count(k),
        "deadCode.k": count(Math.min(k, dead.length)),
      });
      const deadCode = codeIn(outputs, "deadCode");
      deadCode.indices = deadCode.indices.map((index) => dead[index]);
      return { code: codeIn(outputs, "code"), deadCode };
    },
    close: () => session.release(),
  };
}
