import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readSafetensors, writeSafetensors } from "../../dist/formats/safetensors.js";
import { loadModel } from "../../dist/model/index.js";
import { normal, seededRandom } from "../../dist/stats/random.js";

const MODELS = fileURLToPath(new URL("../fixtures/models/", import.meta.url));

/** Importing this file gives the process a cache of its own, in a path with a space. */
export const scratch = mkdtempSync(join(tmpdir(), "affect lab-"));
process.env.AFFECT_LAB_CACHE = join(scratch, "cache");
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

export const TINY_MODELS = readdirSync(MODELS);
export const tinyPath = (name, ...parts) => join(MODELS, name, ...parts);
export const tinyJson = (name, file) => JSON.parse(readFileSync(tinyPath(name, file), "utf8"));

let copies = 0;

/** A copy of a tiny checkpoint, with settings overridden and tensors changed in place by `weights`. */
export function copyTiny(name, { config, weights } = {}) {
  const folder = join(scratch, `copy ${copies++}`);
  cpSync(tinyPath(name), folder, { recursive: true });
  writeFileSync(join(folder, "config.json"), JSON.stringify({ ...tinyJson(name, "config.json"), ...config }));
  if (weights) {
    const { tensors } = readSafetensors(join(folder, "model.safetensors"));
    weights(tensors);
    writeSafetensors(join(folder, "model.safetensors"), tensors);
  }
  return folder;
}

/** Loads a checkpoint in f32 for the length of a test. */
export async function loadFor(t, folder, options) {
  const model = await loadModel(folder, { precision: "f32", device: "cpu", threads: 1, ...options });
  t.after(() => model.close());
  return model;
}

export function randomIds(length, seed) {
  const random = seededRandom("ids", seed);
  return Array.from({ length }, () => Math.floor(random() * 256));
}

export function randomVector(length, seed) {
  const random = seededRandom("vector", seed);
  return Float32Array.from({ length }, () => normal(random));
}

export function largestGap(actual, expected) {
  assert.equal(actual.length, expected.length, "lengths differ");
  let gap = 0;
  for (let i = 0; i < actual.length; i++) gap = Math.max(gap, Math.abs(actual[i] - expected[i]));
  return gap;
}

export function assertClose(actual, expected, tolerance, what = "values") {
  const gap = largestGap(actual, expected);
  assert.ok(gap <= tolerance, `${what} differ by ${gap}`);
}
