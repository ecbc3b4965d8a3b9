import assert from "node:assert/strict";
import { test } from "node:test";
import { readArchitecture } from "../../dist/model/local/families/index.js";
import { openEngine } from "../helpers/engine.mjs";
import {
  assertClose,
  largestGap,
  loadFor,
  randomIds,
  randomVector,
  tinyPath,
} from "../helpers/tiny-models.mjs";

const HOOK = "blocks.1.hook_resid_post";
const LLAMA = tinyPath("llama");

/** Requests of unequal length; most share a beginning, and some of those are steered inside it. */
const REQUESTS = Array.from({ length: 24 }, (_, i) => {
  const shared = i % 4 ? randomIds(27, "shared") : [];
  const positions = ["reply", "all", { from: 9, to: 11 }][i % 3];
  const steer = { hook: HOOK, direction: randomVector(32, i % 2), strength: 0.5, relative: true, positions };
  const options = {
    maxTokens: 12 + ((i * 7) % 30),
    temperature: i % 5 ? 0.9 : 0,
    seed: i,
    read: ["entropy"],
  };
  const read = [...options.read, { name: "probe", hook: HOOK, direction: randomVector(32, "probe") }];
  return [{ ids: [...shared, ...randomIds(3 + ((i * 13) % 50), i)] }, { ...options, read, steer }];
});

const TIGHT_BUDGETS = { llama: 200_000, mistral: 200_000, gpt2: 280_000, qwen3_5: 520_000 };

for (const [name, memoryBudget] of Object.entries(TIGHT_BUDGETS)) {
  test(`${name}: a reply depends on neither its neighbours, the batch size nor the memory`, async (t) => {
    const single = await loadFor(t, tinyPath(name), { batchSize: 1 });
    const alone = [];
    for (const request of REQUESTS) {
      single.clearCache();
      alone.push(await single.generate(...request));
    }
    assert.ok(new Set(alone.map((reply) => reply.raw)).size > 20);

    // The last budget holds little more than the longest request, so rows must give up their pages.
    for (const options of [{ batchSize: 2 }, { batchSize: 5 }, {}, { memoryBudget }]) {
      const model = await loadFor(t, tinyPath(name), options);
      const together = await Promise.all(REQUESTS.map((request) => model.generate(...request)));
      together.forEach((reply, i) => {
        assert.deepEqual(reply.ids, alone[i].ids);
        assertClose(reply.readOuts.entropy, alone[i].readOuts.entropy, 1e-4);
        assertClose(reply.readOuts.probe, alone[i].readOuts.probe, 1e-3);
      });
    }
  });
}

test("a short prompt's activations are the same beside a long one and beside a deeper one", async (t) => {
  const model = await loadFor(t, LLAMA);
  const hooks = [HOOK, "blocks.0.attn.hook_z", "blocks.1.attn.hook_pattern"];
  const short = { ids: randomIds(3, 1) };
  const alone = await model.capture(short, { hooks });
  const [beside] = await Promise.all([
    model.capture(short, { hooks }),
    model.capture({ ids: randomIds(12, 2) }, { hooks }),
    model.capture({ ids: randomIds(200, 3) }, { hooks: ["logits"] }),
  ]);
  for (const hook of hooks)
    assertClose(beside.activations[hook].data, alone.activations[hook].data, 1e-4, hook);
});

test("a prefix that was steered, or run only part of the way, is not reused for another request", async (t) => {
  const model = await loadFor(t, LLAMA);
  const prompt = { ids: randomIds(40, "prefix") };
  const last = async (steer) =>
    (await model.capture(prompt, { hooks: ["logits"], pool: "last", steer })).activations.logits.data;
  const early = (strength) => ({
    hook: "blocks.0.hook_resid_post",
    direction: randomVector(32, 1),
    strength,
    positions: { from: 2, to: 6 },
  });
  const fresh = [];
  for (const strength of [0, 3, 4]) {
    model.clearCache();
    fresh.push(await last(early(strength)));
  }
  assert.ok(largestGap(fresh[0], fresh[1]) > 0.01 && largestGap(fresh[1], fresh[2]) > 0.001);
  model.clearCache();
  await model.capture(prompt, { hooks: ["blocks.0.hook_resid_post"] });
  for (const [i, strength] of [0, 3, 4].entries()) assertClose(await last(early(strength)), fresh[i], 1e-4);
});

/** An engine, and a function that runs prompts on it and gives the number of tokens that were computed. */
async function countingEngine(t, name) {
  const target = {
    model: readArchitecture(tinyPath(name, "config.json")),
    revision: "test",
    precision: "f32",
    gpu: false,
  };
  const settings = {
    target,
    weightFiles: [tinyPath(name, "model.safetensors")],
    threads: 1,
    batchSize: 8,
    cachePages: 200,
    snapshots: 16,
  };
  let finished;
  const engine = await openEngine(settings, (event) => event.type === "done" && finished());
  t.after(() => engine.close());
  const embed = t.mock.method(engine.machinery.checkpoint, "embed");
  const tokensFor = async (prompts) => {
    embed.mock.resetCalls();
    let left = prompts.length;
    await new Promise((resolve) => {
      finished = () => --left || resolve();
      prompts.forEach((ids, id) => {
        engine.start(id, {
          ids,
          edits: [],
          reads: [],
          head: { kind: "score", from: ids.length - 1, targets: [0] },
        });
      });
    });
    return embed.mock.calls.reduce((sum, call) => sum + call.arguments[0].length, 0);
  };
  return { engine, tokensFor };
}

const history = randomIds(96, "history");
const branches = [1, 2, 3, 4, 5, 21].map((length) => [...history, ...randomIds(length, length)]);

test("a recurrent model restarts from a snapshot, and takes one where prompts part", async (t) => {
  const { engine, tokensFor } = await countingEngine(t, "qwen3_5");
  assert.equal(await tokensFor(branches), 96 + 1 + 2 + 3 + 4 + 5 + 21);
  assert.equal(await tokensFor([[...history, 7, 8]]), 2);
  // The first prompt to leave the history in its middle finds no snapshot there, and takes one for the rest.
  const early = [1, 2, 3].map((seed) => [...history.slice(0, 43), ...randomIds(20, seed)]);
  assert.equal(await tokensFor(early), 40 + 3 * 23);
  engine.clear();
  assert.equal(await tokensFor([[...history, 7, 8]]), 98);
});

test("a recurrent model's next turn starts from its own reply, with the same result", async (t) => {
  const model = await loadFor(t, tinyPath("qwen3_5"));
  const first = await model.generate({ ids: history }, { maxTokens: 30 });
  const next = () =>
    model.generate({ ids: [...history, ...first.ids, 5, 6] }, { maxTokens: 9, read: ["entropy"] });
  const resumed = await next();
  model.clearCache();
  assertClose(resumed.readOuts.entropy, (await next()).readOuts.entropy, 1e-4);
  assert.deepEqual(model.info.shape.attentionBlocks, [1, 3]);
  await assert.rejects(
    model.capture({ ids: history }, { hooks: ["blocks.2.attn.hook_pattern"] }),
    /Block 2 is a linear-attention layer, which has no attention pattern. The blocks with full attention are 1, 3/,
  );
});

test("a shared beginning is computed once, and nothing is computed for padding", async (t) => {
  const { engine, tokensFor } = await countingEngine(t, "llama");
  assert.equal(await tokensFor(branches), 96 + 1 + 2 + 3 + 4 + 5 + 21);
  assert.equal(await tokensFor([[...history, 7, 8]]), 2);
  engine.clear();
  assert.equal(await tokensFor([[...history, 7, 8]]), 98);
});

test("a request that overflows fails alone, and leaves nothing behind for later ones", async (t) => {
  const model = await loadFor(t, LLAMA, { batchSize: 4 });
  const healthy = () => model.generate({ ids: randomIds(5, 1) }, { maxTokens: 20 });
  const expected = (await healthy()).ids;
  const steer = { hook: "blocks.0.hook_resid_pre", direction: new Float32Array(32).fill(3e38) };
  const broken = { steer: [steer, steer], temperature: 1 };
  for (let round = 0; round < 3; round++) {
    model.clearCache();
    const [reply] = await Promise.all([
      healthy(),
      assert.rejects(
        model.generate({ ids: randomIds(30, 2) }, broken),
        /logits at position 29 are NaN or infinite/,
      ),
      assert.rejects(
        model.capture({ ids: randomIds(30, 3) }, { steer: broken.steer, hooks: [HOOK] }),
        /NaN or infinite/,
      ),
    ]);
    assert.deepEqual(reply.ids, expected);
  }
});
