/**
 * Tries the GPU and prints what it found. It runs as a process of its own, because a graphics driver may
 * print, hang or crash.
 */
import { messageOf } from "../../formats/errors";
import { Graph } from "../onnx/graph";
import { type InferenceSession, ON_GPU, openSession, tensor } from "../onnx/runtime";
import type { GpuFacts } from "./device";
import { gpuCache } from "./engine/gpu-cache";
import { cacheInput } from "./graph/attention";

const SIDE = 512;
const PRODUCTS = 16;

/** The least time, of a few tries, that a chain of matrix products takes. */
async function productTime(options: InferenceSession.SessionOptions): Promise<number> {
  const g = new Graph();
  let product = g.input("x", "f32", [SIDE, SIDE]);
  for (let i = 0; i < PRODUCTS; i++) product = g.op("MatMul", [product, "x"]);
  g.output("y", product);
  const session = await openSession(g.encode(), options);
  const x = tensor(new Float32Array(SIDE * SIDE).fill(1 / SIDE), [SIDE, SIDE]);
  let [least, total] = [Infinity, 0];
  for (let tries = 0; tries < 5 && total < 2000; tries++) {
    const start = performance.now();
    await session.run({ x });
    least = Math.min(least, performance.now() - start);
    total += performance.now() - start;
  }
  return least;
}

/** Whether values come back from an f16 cache as they were written. */
async function keepsHalves(): Promise<boolean> {
  const cache = await gpuCache({ blocks: 1, kvHeads: 1, headWidth: 4, pages: 1, half: true }, ON_GPU);
  const values = Float32Array.of(1, -2, 0.5, 300, 5, 6, 7, 8);
  await cache.write(tensor(values.slice(), [2, 4]), 0, Int32Array.of(0));
  const g = new Graph();
  const rows = g.op("Gather", [g.input(cacheInput(0), "f16", [2, 8, 4]), g.constant(Int32Array.of(0, 1))]);
  g.output("y", g.op("Cast", [rows], { to: { type: "f32" } }));
  const read = (await (await openSession(g.encode(), ON_GPU)).run(cache.inputs)).y.data as Float32Array;
  return values.every((value, i) => read[i < 4 ? i : 28 + i] === value);
}

async function probe(): Promise<GpuFacts> {
  try {
    const gpuTime = await productTime(ON_GPU);
    return { speedUp: (await productTime({})) / gpuTime, half: await keepsHalves().catch(() => false) };
  } catch (error) {
    return { problem: /Failed to get.*/.exec(messageOf(error))?.[0] ?? messageOf(error) };
  }
}

void probe().then((facts) => process.stdout.write(`\n${JSON.stringify(facts)}`));
