import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { decode, encode, loadSae, saveSae } from "../../dist/interpret/sae/index.js";
import { largestGap, source } from "../helpers/sae.mjs";

const fixture = fileURLToPath(new URL("../fixtures/interpret/sae", import.meta.url));
const root = mkdtempSync(join(tmpdir(), "sae store "));
after(() => rmSync(root, { recursive: true }));
const sae = await loadSae(fixture);
const configIn = (folder) => JSON.parse(readFileSync(join(folder, "cfg.json"), "utf8"));

function copyWith(edit = () => {}) {
  const folder = mkdtempSync(join(root, "copy "));
  cpSync(fixture, folder, { recursive: true });
  const config = configIn(folder);
  edit(config);
  writeFileSync(join(folder, "cfg.json"), JSON.stringify(config));
  return folder;
}

test("latents and reconstructions equal those of SAELens on the same folder", async () => {
  const oracle = JSON.parse(readFileSync(`${fixture}-lens.json`, "utf8"));
  assert.deepEqual([oracle.kind, oracle.hook], ["TopKSAE", source.hook]);
  const code = await encode(sae, { shape: [8, sae.width], data: Float32Array.from(oracle.inputs) });
  const dense = new Float32Array(8 * sae.latents);
  code.indices.forEach(
    (latent, i) => (dense[Math.floor(i / code.k) * sae.latents + latent] = code.values[i]),
  );
  assert.ok(largestGap(dense, oracle.latents) < 1e-4);
  assert.ok(largestGap(decode(sae, code).data, oracle.rebuilt) < 1e-4);
});

test("saving writes the very files that SAELens read", async () => {
  const folder = join(root, "new", "my sae");
  await saveSae(sae, folder, { tokens: 1000 });
  assert.deepEqual(readdirSync(folder).sort(), ["cfg.json", "sae_weights.safetensors"]);
  assert.deepEqual(configIn(folder), configIn(fixture));
  const weightsIn = (path) => readFileSync(join(path, "sae_weights.safetensors"));
  assert.deepEqual(weightsIn(folder), weightsIn(fixture));
});

test("saving again replaces our own SAE, but nobody else's files", async () => {
  const folder = copyWith();
  writeFileSync(join(folder, "notes.txt"), "mine");
  await saveSae({ ...sae, k: 2 }, folder, { again: true });
  assert.deepEqual(await loadSae(folder), { ...sae, k: 2, metadata: { again: true } });
  assert.equal(readFileSync(join(folder, "notes.txt"), "utf8"), "mine");

  cpSync(join(fixture, "cfg.json"), join(folder, "cfg.json"));
  await assert.rejects(loadSae(folder), /belong to different SAEs/);
  const foreign = copyWith((config) => delete config.metadata.affect_lab);
  await assert.rejects(saveSae(sae, foreign), /not written by affect-lab/);
});

test("a newer, altered, truncated or missing folder is refused with its cause", async () => {
  await assert.rejects(loadSae(copyWith((c) => (c.metadata.affect_lab.version = 2))), /format version 2/);
  await assert.rejects(loadSae(copyWith((c) => (c.architecture = "temporal"))), /architecture/);
  await assert.rejects(loadSae(copyWith((c) => (c.d_sae = 41))), /W_enc has shape \[24,40\]/);
  const folder = copyWith();
  truncateSync(join(folder, "sae_weights.safetensors"), 2000);
  await assert.rejects(loadSae(folder), /truncated/);
  await assert.rejects(loadSae(join(root, "nowhere")), /has no cfg\.json/);
});
