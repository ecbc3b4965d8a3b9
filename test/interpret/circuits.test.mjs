import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "simple-statistics";
import { range } from "../../dist/formats/values.js";
import { attribute, patchSweep } from "../../dist/interpret/circuits/index.js";
import { remoteModel } from "../../dist/model/index.js";
import { dot, rowOf } from "../../dist/model/vectors.js";
import { inCell } from "../helpers/in-cell.mjs";
import { assertInnerHooksLikePyTorch, WITH_INNER_HOOKS } from "../helpers/inner-hooks.mjs";
import {
  assertClose,
  copyTiny,
  largestGap,
  loadFor,
  randomIds,
  randomVector,
  tinyPath,
} from "../helpers/tiny-models.mjs";

const corrupt = { ids: randomIds(19, "corrupt") };
const clean = { ids: corrupt.ids.with(10, 7) };
const tokens = { answer: 65, against: 66 };

async function difference(model, prompt, steer) {
  const { data } = (await model.capture(prompt, { hooks: ["logits"], pool: "last", steer })).activations
    .logits;
  return data[65] - data[66];
}

/** `x` times each head's matrix, side by side, plus a bias. */
function product(x, { shape, data }, bias) {
  const [inputs, outputs] = shape.slice(-2);
  const input = (head) => (x.length === inputs ? x : rowOf(x, head, inputs));
  return range(0, data.length / inputs).map((i) => {
    const [head, column] = [Math.floor(i / outputs), i % outputs];
    const terms = range(0, inputs).map(
      (row) => input(head)[row] * data[(head * inputs + row) * outputs + column],
    );
    return sum(terms) + (bias?.data[i] ?? 0);
  });
}

/** The weights must turn each hook, which PyTorch vouches for, into the next. */
async function assertWeightsJoinHooks(model, name, block) {
  const at = (place) => `blocks.${block}.${place}`;
  const gated = name === "gpt2" ? [] : ["mlp.hook_pre_linear"];
  const places = [
    "hook_resid_pre",
    "hook_resid_mid",
    "hook_mlp_out",
    "mlp.hook_pre",
    "mlp.hook_post",
    ...gated,
  ];
  const final = `blocks.${model.info.shape.blocks - 1}.hook_resid_post`;
  const inner = [...places, ...["q", "k", "v", "z", "result"].map((part) => `attn.hook_${part}`)].map(at);
  const { activations } = await model.capture(clean, {
    hooks: [...inner, final, "logits", "hook_embed"],
    pool: "last",
  });
  const [seen, weights] = [(place) => activations[at(place)].data, (place) => model.weights(at(place))];
  const { norm, normEpsilon, postNorms, logitCap } = model.config;
  const normed = (x, prefix) => {
    const centred = x.map((value) => value - (norm === "layer" ? sum([...x]) / x.length : 0));
    const scale = Math.sqrt(dot(centred, centred) / x.length + normEpsilon);
    const [gain, bias] = [model.weights(`${prefix}.w`), norm === "layer" && model.weights(`${prefix}.b`)];
    return centred.map((value, i) => (value / scale) * gain.data[i] + (bias ? bias.data[i] : 0));
  };
  const entering = (place, prefix) => (name === "olmo2" ? seen(place) : normed(seen(place), at(prefix)));
  const check = (place, x, suffix) => {
    const made = product(x, weights(suffix.replace("?", "W")), weights(suffix.replace("?", "b")));
    // An expert that was not chosen reads as zero.
    assertClose(
      seen(place),
      made.map((value, i) => seen(place)[i] && value),
      1e-4,
      place,
    );
  };
  for (const part of "qkv")
    check(`attn.hook_${part}`, entering("hook_resid_pre", "ln1"), `attn.?_${part.toUpperCase()}`);
  assertClose(seen("attn.hook_result"), product(seen("attn.hook_z"), weights("attn.W_O")), 1e-4, "W_O");
  check("mlp.hook_pre", entering("hook_resid_mid", "ln2"), gated.length ? "mlp.?_gate" : "mlp.?_in");
  for (const place of gated) check(place, entering("hook_resid_mid", "ln2"), "mlp.?_in");
  if (!postNorms && name !== "qwen3_moe") check("hook_mlp_out", seen("mlp.hook_post"), "mlp.?_out");
  const logits = product(normed(activations[final].data, "ln_final"), model.weights("W_U"));
  assertClose(
    activations.logits.data,
    logitCap ? logits.map((x) => logitCap * Math.tanh(x / logitCap)) : logits,
    1e-4,
    "W_U",
  );
  assertClose(
    activations.hook_embed.data,
    model.weights("W_E", { tokens: clean.ids.slice(-1) }).data,
    0,
    "W_E",
  );
}

/** One patch at a time, with no shortcut, on a model that remembers nothing. */
async function sweptByHand(model, { hook, by, blocks, from }, runs) {
  const values = [];
  for (const block of blocks) {
    const name = `blocks.${block}.${hook}`;
    const start = from + runs.clean.ids.length - runs.corrupt.ids.length;
    const donor = await model.capture(runs.clean, {
      hooks: [name],
      span: { from: start },
      steer: runs.cleanSteer,
    });
    const { shape, data } = donor.activations[name];
    const patches =
      by === "head"
        ? range(0, model.hookShape(name).heads).map((head) => ({
            heads: [head],
            values: { shape, data },
            positions: { from },
          }))
        : range(0, shape[0]).map((i) => ({
            values: { shape: [shape[1]], data: rowOf(data, i, shape[1]) },
            positions: { from: from + i, to: from + i + 1 },
          }));
    model.clearCache();
    const run = (patch) =>
      difference(
        model,
        runs.corrupt,
        [runs.corruptSteer ?? [], { kind: "patch", hook: name, ...patch }].flat(),
      );
    values.push(...(await Promise.all(patches.map(run))));
  }
  return values;
}

async function assertSweepsAsByHand(model, options) {
  const sweep = await patchSweep(model, { ...tokens, ...options });
  assertClose(sweep.values.flat(), await sweptByHand(model, sweep, options), 1e-4, options.hook);
  assert.ok(sweep.values.flat().some((value) => Math.abs(value - sweep.corrupt) > 1e-3));
  return sweep;
}

for (const name of WITH_INNER_HOOKS) {
  test(`${name}: inner hooks equal PyTorch's, weights join them, attributions add up and sweeps are exact`, async (t) => {
    const model = await loadFor(t, tinyPath(name));
    await assertInnerHooksLikePyTorch(model, name);
    for (const block of [0, 1]) await assertWeightsJoinHooks(model, name, block);

    const { total, parts } = await attribute(model, { prompt: clean, ...tokens });
    assertClose([total], [await difference(model, clean)], 1e-5);
    const own = sum(parts.filter(({ name }) => name !== "logit cap").map(({ value }) => value));
    if (model.config.logitCap) assertClose([sum(parts.map(({ value }) => value))], [total], 1e-6);
    else assertClose([own], [total], 1e-4, "the parts' sum and the total");

    const ablated = async (place) => {
      const steer = { kind: "ablate", hook: `blocks.1.attn.${place}`, heads: [1] };
      const { parts } = await attribute(model, { prompt: clean, ...tokens, steer });
      return parts.map(({ value }) => value);
    };
    const atResult = await ablated("hook_result");
    assertClose(atResult, await ablated("hook_z"), 1e-4, "a head ablated at either hook");
    if (!model.config.logitCap) assertClose(atResult.slice(-1), [0], 1e-4, "the rest");

    await assertSweepsAsByHand(model, { clean, corrupt, hook: "attn.hook_v", blocks: [1, 2] });
  });
}

test("attribution gives a planted head all of attention's share", async (t) => {
  const weights = (tensors) => {
    for (const block of [0, 1, 2]) {
      const { data } = tensors[`model.layers.${block}.self_attn.o_proj.weight`];
      data.forEach((_, i) => (data[i] *= Number(block === 1 && Math.floor((i % 32) / 8) === 2)));
    }
  };
  const model = await loadFor(t, copyTiny("llama", { weights }));
  const heads = (await attribute(model, { prompt: clean, answer: 65 })).parts.filter(({ head }) => head >= 0);
  assert.deepEqual(
    heads.filter(({ value }) => value).map(({ name }) => name),
    ["L1H2"],
  );

  const steer = { hook: "blocks.2.hook_resid_post", direction: randomVector(32, 1) };
  const { total, parts } = await attribute(model, { prompt: clean, ...tokens, steer });
  assert.equal(parts.at(-1).name, "steering");
  assertClose(
    [total, sum(parts.map(({ value }) => value))],
    Array(2).fill(await difference(model, clean, steer)),
    1e-5,
  );
});

test("sweeps by position, of unequal prompts and of steering equal patching by hand", async (t) => {
  for (const name of ["llama", "qwen3_5"]) {
    const model = await loadFor(t, tinyPath(name));
    const progress = [];
    const onProgress = ({ done, total }) => progress.push([done, total]);
    const sweep = await assertSweepsAsByHand(model, { clean, corrupt, hook: "hook_resid_pre", onProgress });
    assertClose([sweep.values[0][10]], [sweep.clean], 1e-4, "patching the one token that differs");
    assert.deepEqual(progress.at(-1), Array(2).fill(9 * model.info.shape.blocks));

    await assertSweepsAsByHand(model, {
      clean: { ids: randomIds(25, 3) },
      corrupt,
      hook: "attn.hook_result",
      last: 2,
    });
    const push = (seed, positions) => ({
      hook: "blocks.*.hook_resid_post",
      direction: randomVector(32, seed),
      strength: 0.2,
      relative: true,
      positions,
    });
    const steered = { cleanSteer: push(1, "reply"), corruptSteer: push(2, { from: 17 }) };
    await assertSweepsAsByHand(model, {
      clean: corrupt,
      corrupt,
      hook: "mlp.hook_post",
      blocks: [1, 2],
      ...steered,
    });
  }
});

test("a run that left out the first blocks lends no page to one that needs them", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const values = { shape: [16, 32], data: randomVector(16 * 32, 1) };
  const steer = { kind: "patch", hook: "blocks.2.hook_resid_pre", values, positions: { from: 0, to: 16 } };
  const alone = await difference(model, corrupt, steer);
  model.clearCache();
  await Promise.all(
    [randomIds(16, 9), corrupt.ids.slice(0, 16)].map((ids) => difference(model, { ids }, steer)),
  );
  assertClose([await difference(model, corrupt, steer)], [alone], 1e-5);
});

test("inner hooks change a reply as they change a whole pass, and the faster graph comes back", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const steer = [
    { hook: "blocks.*.attn.hook_k", direction: randomVector(16, 1), heads: [1] },
    { kind: "ablate", hook: "blocks.1.attn.hook_result", heads: [0, 3] },
  ];
  const options = { maxTokens: 6, read: ["logprob"] };
  const plain = await model.generate(corrupt, options);
  const { ids, readOuts } = await model.generate(corrupt, { ...options, steer });
  const asZ = [steer[0], { ...steer[1], hook: "blocks.1.attn.hook_z" }];
  model.clearCache();
  const { logits } = (
    await model.capture({ ids: [...corrupt.ids, ...ids] }, { hooks: ["logits"], steer: asZ })
  ).activations;
  const logProbs = ids.map((id, i) => {
    const row = rowOf(logits.data, corrupt.ids.length - 1 + i, logits.shape[1]);
    return row[id] - Math.log(sum(Array.from(row, Math.exp)));
  });
  assertClose(readOuts.logprob, logProbs, 1e-4);
  assert.ok(largestGap(readOuts.logprob.slice(0, 1), plain.readOuts.logprob.slice(0, 1)) > 1e-3);
  for (let step = 0; step < 260; step++) await difference(model, { ids: [step % 256] });
  assertClose((await model.generate(corrupt, options)).readOuts.logprob, plain.readOuts.logprob, 1e-5);
});

test("tokens, weights and results are drawn, and wrong requests name the right form", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const chat = [{ role: "user", content: "Hello there" }];
  const { ids, tokens: texts, special } = await model.capture(chat, { hooks: ["hook_embed"] });
  assert.deepEqual(model.tokenize(chat), { from: 0, ids, tokens: texts, special });
  assert.equal(model.tokenize(chat, { span: { message: 0 } }).tokens.join(""), "Hello there");
  assert.deepEqual(
    texts.map((text) => model.tokenId(text)),
    ids,
  );
  assert.deepEqual(model.weights("b_U").shape, model.weights("W_U").shape.slice(1));
  assert.deepEqual([...model.weights("unembed.b_U", { tokens: [1, 2] }).data], [0, 0]);
  assert.deepEqual(model.weights("W_O").shape, [3, 4, 8, 32]);
  assertClose(model.weights("W_O").data.subarray(2 * 1024), model.weights("blocks.2.attn.W_O").data, 0);

  const sweep = await patchSweep(model, {
    clean,
    corrupt,
    hook: "attn.hook_z",
    metric: (logits) => logits[65],
  });
  const heatmap = (value) => inCell(value)[0]["application/vnd.plotly.v1+json"].data[0].z;
  assertClose(
    heatmap(sweep).flat(),
    sweep.values.flat().map((value) => value - sweep.corrupt),
    1e-9,
  );
  const attribution = await attribute(model, { prompt: clean, ...tokens });
  assertClose(
    heatmap(attribution).flat(),
    attribution.parts.slice(1, -1).map(({ value }) => value),
    1e-9,
  );
  assert.match(inCell(model.tokenize(chat))[0]["text/plain"], /<\|im_start\|>/);
  assert.match(inCell(model.weights("W_U"))[0]["text/plain"], /shape \[32, \d+\]/);

  const base = { clean, corrupt, ...tokens, hook: "hook_resid_pre" };
  const slips = [
    [() => model.weights("W_0"), /no weight "W_0".* It has W_E, W_U/],
    [() => model.weights("blocks.3.attn.W_O"), /blocks 0 to 2/],
    [() => model.weights("W_O", { tokens: [1] }), /Only W_E, W_U and b_U/],
    [() => model.hookShape("blocks.1.hook_q"), /Did you mean "attn.hook_q"/],
    [() => attribute(model, { prompt: clean, answer: "Zxqj" }), /not one token but \d+: "Z"/],
    [() => attribute(model, { prompt: clean, answer: 65, against: 65 }), /the same token/],
    [() => attribute(model, { prompt: clean, answer: 1e6 }), /outside this model's vocabulary/],
    [
      () => patchSweep(model, { ...base, clean: { ids: [1, 2] } }),
      /has 2 tokens and the corrupt one 19.*last/,
    ],
    [() => patchSweep(model, { ...base, last: 20 }), /last cannot be 20/],
    [() => patchSweep(model, { ...base, clean: corrupt }), /are the same/],
    [() => patchSweep(model, { ...base, hook: "blocks.1.attn.hook_z" }), /without a block/],
    [() => patchSweep(model, { ...base, hook: "hook_embed" }), /hook: "hook_resid_pre", blocks: \[0\]/],
    [() => patchSweep(model, { ...base, hook: "hook_z" }), /without a block: .*attn.hook_z/],
    [
      () =>
        attribute(model, {
          prompt: clean,
          ...tokens,
          steer: { kind: "ablate", hook: "blocks.*.hook_attn_out" },
        }),
      /cannot share "ablate" .* attn.hook_z/,
    ],
    [() => patchSweep(model, { ...base, by: "head" }), /has no heads/],
    [() => patchSweep(model, { ...base, metric: () => 0 }), /either an answer/],
    [() => patchSweep(model, { clean, corrupt, hook: base.hook, metric: async () => 0 }), /finite number/],
  ];
  for (const [slip, message] of slips)
    await assert.rejects(async () => slip(), { name: "UsageError", message });
  const remote = remoteModel("m", { baseUrl: "http://localhost" });
  await remote.close();
  await assert.rejects(patchSweep(remote, base), { name: "CapabilityError" });
  const stop = new AbortController();
  const onProgress = ({ done }) => done && stop.abort();
  await assert.rejects(patchSweep(model, { ...base, onProgress, signal: stop.signal }), {
    name: "AbortError",
  });
});
