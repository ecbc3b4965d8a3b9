import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sampleCorrelation } from "simple-statistics";
import { packagePath } from "../../dist/formats/paths.js";
import { readGguf, writeGguf } from "../../dist/formats/gguf.js";
import { makeDials } from "../../dist/interpret/dials/dials.js";
import { exportControlVector, importControlVector, saveDials } from "../../dist/interpret/dials/index.js";
import { unit } from "../../dist/model/vectors.js";
import { assertClose, loadFor, randomIds, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

// test/oracles/control-vectors.py wrote both with PyPI's gguf.
const [OURS, REPENG] = ["ours", "repeng"].map((name) =>
  packagePath("test", "fixtures", "interpret", `${name}.gguf`),
);
const modelOf = (shape, revision = "r1") => ({
  info: { id: "lab/tiny", revision, shape: { family: "llama", blocks: 3, width: 5, ...shape } },
});
const after = (block) => `blocks.${block}.hook_resid_post`;
const direction = [1, 2, 3, 4, 5];

test("an export is byte for byte what the gguf package writes, with additions to one block summed", async () => {
  const path = join(scratch, "summed.gguf");
  const steer = [
    { hook: after(2), direction, strength: 2 },
    { hook: after(1), direction, strength: 3 },
    { hook: "blocks.2.hook_resid_pre", direction, strength: -2 },
  ];
  await exportControlVector(modelOf(), steer, path);
  assert.deepEqual(readFileSync(path), readFileSync(OURS));
});

test("another tool's file steers the blocks that it names, at every position", () => {
  const addition = (block, strength) => {
    const direction = Float32Array.from([0, 1, 2, 3, 4], (i) => i / 4 - block);
    return { hook: after(block), revision: "r1", direction, strength, positions: "all" };
  };
  assert.deepEqual(importControlVector(modelOf(), REPENG), [addition(1, 1), addition(2, 1)]);
  assert.deepEqual(importControlVector(modelOf(), REPENG, { strength: -2, blocks: [2, 2] }), [
    addition(2, -2),
  ]);
  const warnings = [];
  for (const family of ["mistral", "qwen3"]) {
    importControlVector(modelOf({ family }), REPENG, { onWarning: (message) => warnings.push(message) });
  }
  assert.match(warnings.join("\n"), /^[^\n]*made for a llama model, but lab\/tiny is a qwen3$/);
});

test("what the format cannot say, and a file that does not fit the model, are refused", async () => {
  const path = join(scratch, "refused.gguf");
  for (const [changes, message] of [
    [{ hook: after(0) }, /blocks 1 to 2, so not on blocks\.0/],
    [{ hook: after(3) }, /blocks 1 to 2/],
    [{ hook: "blocks.1.hook_mlp_out" }, /not on blocks\.1\.hook_mlp_out/],
    [{ kind: "project-out" }, /can only add/],
    [{ positions: { from: 2 } }, /every position/],
    [{ revision: "r2" }, /revision r2/],
    [{ direction: [1, 2] }, /5 wide/],
    [{ direction: [1, 2, 3, 4, NaN] }, /NaN or infinite/],
  ]) {
    await assert.rejects(
      exportControlVector(modelOf(), { hook: after(1), direction, ...changes }, path),
      message,
    );
  }
  await assert.rejects(exportControlVector(modelOf(), [], path), /nothing to export/);
  assert.ok(!existsSync(path));
  const weights = join(scratch, "model.gguf");
  writeGguf(weights, { metadata: new Map([["general.architecture", "llama"]]), vectors: new Map() });
  await assert.rejects(
    exportControlVector(modelOf(), { hook: after(1), direction }, weights),
    /is not a control vector/,
  );

  assert.throws(
    () => importControlVector(modelOf({ width: 6 }), REPENG),
    /5 values, but lab\/tiny is 6 wide/,
  );
  assert.throws(() => importControlVector(modelOf({ blocks: 2 }), REPENG), /steers block 2/);
  assert.throws(() => importControlVector(modelOf({}, "r2"), OURS), /revision r1/);
  assert.throws(
    () => importControlVector(modelOf(), OURS, { blocks: [5, 9] }),
    /no direction for blocks 5 to 9/,
  );
  for (const [edit, message] of [
    [({ metadata }) => metadata.set("affect_lab.version", "2"), /format version 2.*Update/],
    [({ metadata }) => metadata.set("general.architecture", "llama"), /holds a llama model/],
    [({ vectors }) => vectors.set("direction.0", new Float32Array(5)), /holds direction\.0/],
    [({ vectors }) => vectors.get("direction.1").fill(NaN), /NaN/],
  ]) {
    const file = readGguf(OURS, "controlvector");
    edit(file);
    writeGguf(path, file);
    assert.throws(() => importControlVector(modelOf(), path), message);
  }
});

test("a dial's relative strength becomes a length, in the library and on the command line", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const hook = after(1);
  const source = { model: model.info.id, revision: model.info.revision, hook };
  const heat = unit(randomVector(32, 1));
  const dials = makeDials({
    source,
    directions: { heat },
    method: "mean-difference",
    strengths: { heat: 2 },
  });
  const prompt = { ids: randomIds(10, 1) };
  const warnings = [];
  const [exported] = await exportControlVector(model, dials.at({ heat: -4 }), join(scratch, "heat.gguf"), {
    prompts: [prompt],
    onWarning: (message) => warnings.push(message),
  });
  const { data } = (await model.capture(prompt, { hooks: [hook] })).activations[hook];
  const lengths = Array.from({ length: 9 }, (_, i) =>
    Math.hypot(...data.subarray(32 * (i + 1), 32 * (i + 2))),
  );
  const median = lengths.sort((a, b) => a - b)[4];
  assertClose(
    exported.direction,
    heat.map((x) => -0.8 * median * x),
    1e-4,
  );

  // What the export says of its own effect, worked out again.
  const logProbs = async (steer) => {
    const { data } = (await model.capture(prompt, { hooks: ["logits"], pool: "last", steer })).activations
      .logits;
    const total = Math.log(data.reduce((sum, logit) => sum + Math.exp(logit), 0));
    return Array.from(data, (logit) => logit - total);
  };
  const [before, ...shifted] = await Promise.all([[], dials.at({ heat: -4 }), exported].map(logProbs));
  const likely = [...before.keys()].sort((a, b) => before[b] - before[a]).slice(0, 100);
  const r = sampleCorrelation(...shifted.map((each) => likely.map((id) => each[id] - before[id])));
  assert.match(warnings.join(), new RegExp(`steers the prompt as well.* one length.* r = ${r.toFixed(2)},`));
  const { metadata } = readGguf(join(scratch, "heat.gguf"), "controlvector");
  assert.deepEqual([metadata.get("affect_lab.differs")], warnings);
  await exportControlVector(model, exported, join(scratch, "same.gguf"), { onWarning: assert.fail });

  const [saved, out] = ["my dials.safetensors", "my heat.gguf"].map((name) => join(scratch, name));
  saveDials(dials, saved);
  const cli = (...args) => {
    const flags = ["--model", tinyPath("llama"), "--precision", "f32", "--device", "cpu", "--threads", "1"];
    return spawnSync(
      process.execPath,
      [packagePath("bin", "affect-lab.js"), "control-vector", ...args, ...flags],
      { encoding: "utf8" },
    );
  };
  assert.match(
    cli("export", "--dials", saved, "--levels", "heat=10", "--out", out).stdout,
    /blocks\.1\.hook_resid_post: adds/,
  );
  const [, plain, steered] = /Without it: (.*)\n\nWith it: (.*)/.exec(
    cli("import", out, "--prompt", "Hi", "--max-tokens", "8").stdout,
  );
  assert.notEqual(plain, steered);
  const { status, stderr } = cli("export", "--levels", "heat=10", "--out", out);
  assert.deepEqual([status, /no dial "heat"/.test(stderr)], [2, true]);
});
