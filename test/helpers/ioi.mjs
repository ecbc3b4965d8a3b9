// Comparisons on GPT-2 with what TransformerLens computed (test/oracles/ioi.py).
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { attribute, patchSweep } from "../../dist/interpret/circuits/index.js";
import { assertClose, largestGap } from "./tiny-models.mjs";

export const ioi = JSON.parse(
  readFileSync(new URL("../fixtures/real/gpt2-ioi.json", import.meta.url), "utf8"),
);
const names = { answer: " Mary", against: " John" };

function assertAgree(t, ours, theirs, what) {
  assertClose(ours, theirs, 1e-3, what);
  t.diagnostic(`${what}: largest difference ${largestGap(ours, theirs).toExponential(1)}`);
}

export async function assertAttributesLikeTransformerLens(t, model) {
  const { total, parts } = await attribute(model, { prompt: { ids: ioi.clean }, ...names });
  assert.deepEqual(parts.map(({ name }) => name).sort(), Object.keys(ioi.parts).sort());
  const [ours, theirs] = [parts.map(({ value }) => value), parts.map(({ name }) => ioi.parts[name])];
  assertAgree(t, [total, ...ours], [ioi.total, ...theirs], "attribution");
}

export async function assertSweepsLikeTransformerLens(t, model, hook, some) {
  const prompts = { clean: { ids: ioi.clean }, corrupt: { ids: ioi.corrupt } };
  const { blocks, values } = await patchSweep(model, { ...prompts, ...names, hook, blocks: some });
  assertAgree(
    t,
    values.flat(),
    blocks.flatMap((block) => ioi.sweeps[hook][block]),
    hook,
  );
}
