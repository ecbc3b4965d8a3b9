/** The operators that apply a stored projection. */
import type { Graph } from "../../onnx/graph";
import { ACTIVATION_LEVELS, GROUP, type StoredLinear } from "./encoding";
import { rotated } from "./rotation";
import { load } from "./weights-file";

const ACTIVATION_ZERO = 128;

function product(g: Graph, x: string, stored: StoredLinear): string {
  const { encoding, inputs, outputs, smoothing } = stored;
  const weights = load(g, stored.weights);
  if (encoding === "columns32") return g.op("MatMul", [x, weights]);
  if (!stored.scales) return g.op("Gemm", [x, weights], { transB: 1 });

  const scales = load(g, stored.scales);
  const even = rotated(g, smoothing ? g.op("Mul", [x, load(g, smoothing)]) : x, inputs);
  if (encoding !== "rows8") {
    const bits = encoding === "groups8" ? 8 : 4;
    const attributes = { K: inputs, N: outputs, bits, block_size: GROUP, accuracy_level: 4 };
    return g.op("com.microsoft.MatMulNBits", [even, weights, scales], attributes);
  }
  // Each token has a scale of its own, so that no row of a batch depends on another.
  const largest = g.op("ReduceMax", [g.op("Abs", [even]), g.ints(1)]);
  const zero = g.constant(Uint8Array.of(ACTIVATION_ZERO), []);
  const unit = g.op("Div", [even, largest]);
  const bytes = g.op("QuantizeLinear", [unit, g.scalar(1 / ACTIVATION_LEVELS), zero]);
  return g.op("com.microsoft.MatMulIntegerToFloat", [bytes, weights, largest, scales, zero]);
}

/** Applies a projection to `x`, [tokens, inputs]. */
export function linear(g: Graph, x: string, stored: StoredLinear): string {
  const { exact, bias } = stored;
  let y = product(g, x, stored);
  if (exact) {
    const picked = g.op("Gather", [x, g.ints(...exact.channels)], { axis: 1 });
    y = g.op("Gemm", [picked, load(g, exact.weights), y], { transB: 1 });
  }
  return bias ? g.op("Add", [y, load(g, bias)]) : y;
}
