import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ReplyText } from "../../dist/model/local/calls/reply-text.js";
import { seededRandom } from "../../dist/stats/random.js";
import {
  assertClose,
  copyTiny,
  largestGap,
  loadFor,
  randomIds,
  randomVector,
  tinyJson,
  tinyPath,
} from "../helpers/tiny-models.mjs";

const LLAMA = tinyPath("llama");
const HOOK = "blocks.1.hook_resid_post";
const PROMPT = { ids: randomIds(12, "prompt") };

const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
const rows = ({ shape: [count, width], data }) =>
  Array.from({ length: count }, (_, i) => data.subarray(i * width, (i + 1) * width));
const captured = async (model, prompt, hook, options) =>
  (await model.capture(prompt, { hooks: [hook], ...options })).activations[hook];

function softmax(logits, temperature = 1) {
  const weights = Array.from(logits, (logit) => Math.exp(logit / temperature));
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

test("sampled tokens follow the distribution after temperature, top-k and top-p", async (t) => {
  const model = await loadFor(t, LLAMA);
  const { data: logits } = await captured(model, PROMPT, "logits", { pool: "last" });
  const draws = 1500;
  for (const { temperature, topK = 300, topP = 1 } of [
    { temperature: 0.7 },
    { temperature: 1.5, topK: 4 },
    { temperature: 1, topP: 0.5 },
    { temperature: 2, topK: 10, topP: 0.6 },
  ]) {
    const ranked = [...softmax(logits, temperature).entries()].sort((a, b) => b[1] - a[1]).slice(0, topK);
    const mass = (list) => list.reduce((sum, [, p]) => sum + p, 0);
    const kept = ranked.filter((_, i) => mass(ranked.slice(0, i)) < topP * mass(ranked));
    const options = { temperature, topP, topK: topK < 300 ? topK : undefined, maxTokens: 1 };
    const replies = await Promise.all(
      Array.from({ length: draws }, (_, seed) => model.generate(PROMPT, { ...options, seed })),
    );
    const drawn = replies.flatMap((reply) => reply.ids);
    assert.ok(drawn.every((id) => kept.some(([allowed]) => allowed === id)));
    for (const [id, p] of kept.slice(0, 4)) {
      const expected = p / mass(kept);
      const share = drawn.filter((other) => other === id).length / draws;
      assert.ok(
        Math.abs(share - expected) < 4 * Math.sqrt((expected * (1 - expected)) / draws),
        `${share} for ${expected}`,
      );
    }
  }
});

test("scores and read-outs agree with captured logits and activations", async (t) => {
  const model = await loadFor(t, LLAMA);
  const steer = {
    hook: HOOK,
    direction: randomVector(32, 1),
    strength: 0.3,
    relative: true,
    positions: { from: 3 },
  };
  const [{ logProb, tokenLogProbs, tokens }, empty] = await model.score(
    { text: "It was" },
    [" a long and rainy afternoon in May".repeat(4), ""],
    { steer },
  );
  const whole = await model.capture({ text: `It was${tokens.join("")}` }, { hooks: ["logits"], steer });
  const expected = rows(whole.activations.logits)
    .slice(0, -1)
    .map((logits, i) => Math.log(softmax(logits)[whole.ids[i + 1]]))
    .slice(-tokens.length);
  assertClose(tokenLogProbs, expected, 1e-4);
  assertClose([logProb, empty.logProb], [expected.reduce((a, b) => a + b), 0], 1e-3);

  const direction = randomVector(32, 2);
  const reply = await model.generate(PROMPT, {
    steer,
    maxTokens: 9,
    read: [{ name: "probe", hook: HOOK, direction, bias: 2 }],
  });
  const states = rows(await captured(model, { ids: [...PROMPT.ids, ...reply.ids] }, HOOK, { steer })).slice(
    11,
    -1,
  );
  assertClose(
    reply.readOuts.probe,
    states.map((state) => dot(state, direction) + 2),
    1e-3,
  );
});

test("pooling takes the last token, or the mean without position 0", async (t) => {
  const model = await loadFor(t, LLAMA);
  const all = rows(await captured(model, PROMPT, HOOK));
  const mean = all[0].map((_, i) => all.slice(1).reduce((sum, row) => sum + row[i], 0) / 11);
  assertClose((await captured(model, PROMPT, HOOK, { pool: "mean" })).data, mean, 1e-5);
  assertClose((await captured(model, PROMPT, HOOK, { pool: "last" })).data, all[11], 1e-5);
});

test("a relative strength is that share of each token's own norm, early or late, and spares the sink", async (t) => {
  const model = await loadFor(t, LLAMA);
  for (const hook of ["blocks.0.hook_resid_pre", "blocks.2.hook_resid_post"]) {
    const steer = { hook, direction: randomVector(32, 1), strength: 0.1, relative: true };
    const [plain, steered] = [
      rows(await captured(model, PROMPT, hook)),
      rows(await captured(model, PROMPT, hook, { steer })),
    ];
    const shares = plain.map(
      (row, i) => Math.hypot(...row.map((x, j) => steered[i][j] - x)) / Math.hypot(...row),
    );
    assertClose(shares, [0, ...Array(11).fill(0.1)], 1e-5);
  }
});

test("steering the reply moves the first token's logits and no earlier position", async (t) => {
  const model = await loadFor(t, LLAMA);
  const steer = { hook: HOOK, direction: randomVector(32, 1), positions: "reply" };
  const [plain, steered] = [
    rows(await captured(model, PROMPT, "logits")),
    rows(await captured(model, PROMPT, "logits", { steer })),
  ];
  assert.deepEqual(
    plain.map((row, i) => largestGap(row, steered[i]) > 1e-4),
    [...Array(11).fill(false), true],
  );
});

test("a span of text is steered and nothing before it", async (t) => {
  const model = await loadFor(t, LLAMA);
  const steer = { hook: HOOK, direction: randomVector(32, 1), positions: { text: "grey" } };
  const { tokens, activations } = await model.capture("A grey day", { hooks: [HOOK] });
  const steered = rows(await captured(model, "A grey day", HOOK, { steer }));
  const moved = tokens.filter((_, i) => largestGap(rows(activations[HOOK])[i], steered[i]) > 1e-4);
  assert.equal(moved.join("").trim(), "grey");
});

test("a stop string ends the reply, across tokens, and is never streamed", () => {
  const pieces = ["one", " t", "w", "o E", "E", "N", "D more"];
  const codec = { decoder: () => ({ push: (id) => pieces[id], flush: () => "" }) };
  const streamed = [];
  const text = new ReplyText(codec, { stop: ["END", "twice"], onText: (piece) => streamed.push(piece) });
  assert.deepEqual(
    pieces.map((_, id) => text.push(id)),
    [false, false, false, false, false, false, true],
  );
  text.end();
  assert.deepEqual(
    [text.raw, text.tokens, streamed],
    ["one two E", ["one", " t", "w", "o E"], ["one", " ", "two ", "E"]],
  );
});

test("replies stream, stop, and end with the context", async (t) => {
  const model = await loadFor(t, LLAMA);
  const options = { temperature: 2, seed: 3, maxTokens: 40, read: ["entropy"] };
  let streamed = "";
  const whole = await model.generate("Hello", { ...options, onText: (piece) => (streamed += piece) });
  assert.equal(streamed, whole.raw);
  assert.equal(whole.tokens.join(""), whole.raw);

  const stop = whole.raw.slice(10).match(/[a-zA-Z]/)[0];
  const cut = await model.generate("Hello", { ...options, stop });
  assert.deepEqual([cut.raw, cut.finish], [whole.raw.slice(0, whole.raw.indexOf(stop)), "stop"]);
  assert.equal(cut.readOuts.entropy.length, cut.tokens.length);

  const last = await model.generate({ ids: randomIds(253, 1) });
  assert.deepEqual([last.ids.length, last.finish], [3, "length"]);
});

test("an abort or a throwing listener rejects that call only, and closing rejects the rest", async (t) => {
  const model = await loadFor(t, LLAMA);
  const controller = new AbortController();
  const onText = () => controller.abort(new Error("enough"));
  const fail = () => assert.fail("listener");
  const [other] = await Promise.all([
    model.generate(PROMPT, { maxTokens: 8 }),
    assert.rejects(model.generate("Hi", { signal: controller.signal, onText }), /enough/),
    assert.rejects(model.generate("Hi", { onText: fail }), /listener/),
  ]);
  assert.equal(other.ids.length, 8);
  await assert.rejects(model.generate("Hi", { signal: controller.signal }), /enough/);
  await Promise.all([assert.rejects(model.generate(PROMPT), /closed/), model.close()]);
  await assert.rejects(model.generate(PROMPT), /closed/);
});

test("a program ends by itself without closing its model, with telemetry off", () => {
  const entry = fileURLToPath(new URL("../../dist/index.js", import.meta.url));
  const program = `require(process.argv[1]).loadModel(process.argv[2]).then((model) => model.generate("Hi", { maxTokens: 3 }))
    .then((reply) => console.log(reply.ids.length, process.env.ORT_DISABLE_TELEMETRY))`;
  assert.equal(
    execFileSync(process.execPath, ["-e", program, entry, LLAMA], {
      encoding: "utf8",
      timeout: 120_000,
    }).trim(),
    "3 1",
  );
});

test("a wrong request is refused with its cause", async (t) => {
  const model = await loadFor(t, LLAMA);
  const direction = randomVector(32, 1);
  const steered = (change) => [PROMPT, { steer: { hook: HOOK, direction, ...change } }];
  const cases = [
    [[{ ids: randomIds(300, 1) }], /300 tokens.*context holds 256/],
    [[{ ids: [1, 300] }], /id 300 is outside/],
    [[PROMPT, { temperature: -1 }], /temperature .*>=0/],
    [steered({ hook: "blocks.3.hook_resid_post" }), /blocks 0 to 2/],
    [steered({ hook: "resid" }), /Unknown hook "resid"/],
    [steered({ hook: "blocks.0.attn.hook_pattern" }), /captured, but not changed/],
    [steered({ direction: [1, 2] }), /32 wide, but the direction has 2/],
    [steered({ direction: direction.map(() => NaN) }), /NaN/],
    [steered({ direction: direction.map(() => 0), relative: true }), /all zeros/],
    [steered({ positions: "replies" }), /"all", "prompt", "reply" or a span/],
    [steered({ positions: { from: 900 } }), /past the last/],
    [steered({ revision: "another" }), /comes from model revision another/],
    [
      [
        PROMPT,
        {
          steer: {
            kind: "patch",
            hook: HOOK,
            positions: "prompt",
            values: { shape: [1, 32], data: direction },
          },
        },
      ],
      /1 rows for 12 positions/,
    ],
  ];
  for (const [request, message] of cases)
    await assert.rejects(model.generate(...request), { name: "UsageError", message });
});

test("the graph's draw is the token at which the cumulative probability passes the seed's number", async (t) => {
  const model = await loadFor(t, LLAMA);
  const probabilities = softmax((await captured(model, PROMPT, "logits", { pool: "last" })).data, 5);
  const seeds = Array.from({ length: 200 }, (_, seed) => seed);
  const replies = await Promise.all(
    seeds.map((seed) => model.generate(PROMPT, { seed, temperature: 5, maxTokens: 1 })),
  );
  const expected = seeds.map((seed) => {
    let left = seededRandom(seed, 0)();
    return probabilities.findIndex((p) => (left -= p) < 0);
  });
  const endOfTurn = tinyJson("llama", "config.json").eos_token_id;
  assert.deepEqual(
    replies.map(({ ids }) => ids[0] ?? endOfTurn),
    expected,
  );
  assert.ok(expected.some((id) => id < 128) && expected.some((id) => id >= 256));
});

test("a sink in mid-sequence is neither steered by its own norm nor pooled", async (t) => {
  const model = await loadFor(t, LLAMA);
  const early = "blocks.0.hook_resid_post";
  const values = { shape: [32], data: randomVector(32, 1).with(4, 1e5) };
  const sink = { kind: "patch", hook: early, positions: { from: 5, to: 6 }, values };
  const relative = { hook: HOOK, direction: randomVector(32, 2), strength: 0.5, relative: true };
  const plain = rows(await captured(model, PROMPT, HOOK, { steer: sink }));
  const steered = rows(await captured(model, PROMPT, HOOK, { steer: [sink, relative] }));
  assert.deepEqual(
    [4, 5, 6].map((i) => largestGap(plain[i], steered[i]) > 0.01),
    [true, false, true],
  );

  const others = plain.filter((_, i) => i !== 0 && i !== 5);
  const mean = others[0].map((_, i) => others.reduce((sum, row) => sum + row[i], 0) / 10);
  assertClose((await captured(model, PROMPT, HOOK, { steer: sink, pool: "mean" })).data, mean, 1e-4);
});

test("in Gemma, a massive coordinate on every token stops neither steering nor pooling", async (t) => {
  const lopsided = (tensors) => {
    const { shape, data } = tensors["model.embed_tokens.weight"];
    for (let row = 0; row < shape[0]; row++) data[row * shape[1]] = 1000;
  };
  const model = await loadFor(t, copyTiny("gemma3-text", { weights: lopsided }));
  const [hook, prompt] = ["blocks.0.hook_resid_post", { ids: [5, 6, 7] }];
  const capture = async (options) =>
    (await model.capture(prompt, { hooks: [hook], ...options })).activations[hook].data;
  const plain = await capture();
  const width = plain.length / 3;
  const [second, third] = [1, 2].map((token) => plain.subarray(token * width, (token + 1) * width));
  assertClose(
    await capture({ pool: "mean" }),
    second.map((x, i) => (x + third[i]) / 2),
    1e-3,
  );

  const direction = Array.from({ length: width }, (_, i) => Number(i === 1));
  const steered = await capture({ steer: { hook, direction, strength: 0.1, relative: true } });
  assertClose([steered[width + 1] - second[1]], [0.1 * Math.hypot(...second)], 1e-2);
});

test("a read-out without a name, or an attention read-out without its span, says what it lacks", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const hook = "blocks.0.attn.hook_pattern";
  await assert.rejects(model.generate("a", { read: [{ name: "m", hook }] }), /direction|attention/);
  await assert.rejects(model.generate("a", { read: [{ hook, to: { from: 0 } }] }), /read\[0\].name/);
});

test("plain text that ends in a thinking tag gets no more than maxTokens", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const { usage } = await model.generate({ text: "He wrote <think>" }, { maxTokens: 3 });
  assert.ok(usage.replyTokens <= 3, `${usage.replyTokens} tokens`);
});
