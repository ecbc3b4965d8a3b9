import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { streamSafetensors } from "../../dist/formats/safetensors-stream.js";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { scratchFolder } from "../helpers/loopback.mjs";

test("each tensor is on disk before the next is made, and a failure leaves the earlier file", async (t) => {
  const folder = scratchFolder(t);
  const path = join(folder, "out.safetensors");
  const a = { shape: [100, 10], data: Float32Array.from({ length: 1001 }, (_, i) => i).subarray(1) };
  const b = { shape: [1], data: Float32Array.of(-2) };
  async function* both() {
    yield ["a", a];
    assert.ok(statSync(join(folder, readdirSync(folder)[0])).size > 4000);
    yield ["b", b];
  }
  await streamSafetensors(path, ["a", "b"], both(), { note: "x" });

  async function* failing() {
    yield ["a", b];
    throw new Error("no more");
  }
  await assert.rejects(streamSafetensors(path, ["a", "b"], failing(), {}), /no more/);
  assert.deepEqual(readdirSync(folder), ["out.safetensors"]);
  const { tensors, metadata } = readSafetensors(path);
  assert.deepEqual([{ ...tensors }, metadata.note], [{ a, b }, "x"]);
});
