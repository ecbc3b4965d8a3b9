import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LinearStore } from "../../dist/model/local/build/linear-store.js";
import { linear } from "../../dist/model/local/graph/linear.js";
import { hadamard } from "../../dist/model/local/graph/rotation.js";
import { WEIGHTS_FILE, WeightsFile } from "../../dist/model/local/graph/weights-file.js";
import { Graph } from "../../dist/model/onnx/graph.js";
import { openSession, tensor } from "../../dist/model/onnx/runtime.js";
import { dot, rowOf } from "../../dist/model/vectors.js";
import { writeFileAtomic } from "../../dist/formats/atomic.js";
import { assertClose, randomVector, scratch } from "../helpers/tiny-models.mjs";

const [inputs, outputs, tokens] = [416, 24, 12];
const weights = randomVector(inputs * outputs, "weights");
const matrix = {
  inputs,
  outputs,
  pieces: () => [weights.subarray(0, 5 * inputs), weights.subarray(5 * inputs)],
};

/** Inputs that lie near four fixed directions, as a model's do. */
function inputsNear(seed) {
  const [basis, shares] = [randomVector(4 * inputs, "basis"), randomVector(4 * tokens, seed)];
  return randomVector(tokens * inputs, `${seed} noise`).map((noise, i) => {
    const [token, input] = [Math.floor(i / inputs), i % inputs];
    return 0.1 * noise + dot(rowOf(shares, token, 4), rowOf(basis, input, 4));
  });
}

/** Stores the matrix, and gives its bytes and the relative error of its product with new inputs. */
async function round(encoding, samples) {
  const folder = mkdtempSync(join(scratch, "rounding-"));
  const file = new WeightsFile(folder);
  const store = new LinearStore(file, 1);
  const stored = await store.add(matrix, encoding, samples).finally(() => store.close());
  file.close();
  const g = new Graph();
  g.output("y", linear(g, g.input("x", "f32", [tokens, inputs]), stored));
  writeFileAtomic(join(folder, "graph.onnx"), g.encode());
  const session = await openSession(join(folder, "graph.onnx"), { threads: 1 });
  const x = inputsNear("held out");
  const y = (await session.run({ x: tensor(x, [tokens, inputs]) })).y.data;
  await session.release();
  const exact = y.map((_, i) =>
    dot(rowOf(x, Math.floor(i / outputs), inputs), rowOf(weights, i % outputs, inputs)),
  );
  const { offset, length } = stored.weights.data;
  return {
    bytes: new Int8Array(readFileSync(join(folder, WEIGHTS_FILE)).subarray(offset, offset + length)),
    error: Math.hypot(...y.map((value, i) => value - exact[i])) / Math.hypot(...exact),
  };
}

const samples = { values: inputsNear("samples"), weights: Array(tokens).fill(1) };

test("the rotation is orthonormal", () => {
  const row = (i) => rowOf(hadamard(64), i, 64);
  for (let i = 0; i < 64; i++)
    assertClose([dot(row(i), row(i)), dot(row(i), row((i + 5) % 64))], [1, 0], 1e-6);
});

test("plain rounding has the error that its levels imply", async () => {
  // Normal weights: a step of about 4.5 / 127 or 2.2 / 8, over the root of 12; 8-bit inputs add 0.007.
  for (const [encoding, most] of Object.entries({ rows8: 0.016, groups8: 0.01, groups4: 0.11 })) {
    const { error } = await round(encoding);
    assert.ok(error > most / 2 && error < most, `${encoding}: ${error}`);
  }
});

test("samples move the rounding error away from inputs like them", async () => {
  const [plain, calibrated] = [await round("groups4"), await round("groups4", samples)];
  assert.ok(calibrated.error < 0.6 * plain.error, `${calibrated.error} against ${plain.error}`);
});

test("no pair of rounded weights can saturate 16 bits", async () => {
  const { bytes } = await round("rows8", samples);
  for (let input = 0; input < inputs; input += 2) {
    for (let output = 0; output < outputs; output++) {
      const pair = bytes[input * outputs + output] + bytes[(input + 1) * outputs + output];
      assert.ok(255 * Math.abs(pair) <= 32_767);
    }
  }
});
