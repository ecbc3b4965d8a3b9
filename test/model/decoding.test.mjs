import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ReplyText } from "../../dist/model/local/calls/reply-text.js";
import { codecOf, readFixture } from "../text/codecs.mjs";
import { assertClose, copyTiny, loadFor, randomIds, tinyPath } from "../helpers/tiny-models.mjs";

const PROMPT = { ids: randomIds(12, "prompt") };
const lastLogits = async (model, prompt) =>
  Array.from((await model.capture(prompt, { hooks: ["logits"], pool: "last" })).activations.logits.data);

function withConfig(t, config) {
  const folder = copyTiny("llama");
  writeFileSync(join(folder, "generation_config.json"), JSON.stringify(config));
  return loadFor(t, folder);
}

test("generation_config.json gives the defaults, options win, and a reply says what was used", async (t) => {
  const model = await withConfig(t, {
    do_sample: true,
    temperature: 1.5,
    top_p: 0.9,
    top_k: 20,
    max_new_tokens: 12,
  });
  const ignoring = { generationConfig: false, maxTokens: 12 };
  const [byFile, byHand, colder, greedy] = await Promise.all(
    [{}, { ...ignoring, temperature: 1.5, topP: 0.9, topK: 20 }, { temperature: 0.5 }, ignoring].map(
      (options) => model.generate(PROMPT, options),
    ),
  );
  assert.deepEqual(byFile.ids, byHand.ids);
  assert.notDeepEqual(byFile.ids, greedy.ids);
  assert.deepEqual(colder.sampling, { temperature: 0.5, topP: 0.9, topK: 20 });
  assert.deepEqual(greedy.sampling, { temperature: 0 });
});

test("a generation config that cannot be honoured is refused until it is ignored", async (t) => {
  const model = await withConfig(t, { num_beams: 4 });
  await assert.rejects(model.generate(PROMPT), /sets num_beams.*generationConfig: false/);
  assert.equal((await model.generate(PROMPT, { generationConfig: false, maxTokens: 2 })).ids.length, 2);
});

test("a repetition penalty weighs on the prompt's and the reply's tokens, greedy too", async (t) => {
  const model = await withConfig(t, { repetition_penalty: 3, temperature: 0.7 });
  const ids = [...PROMPT.ids];
  while (ids.length < 42) {
    const logits = (await lastLogits(model, { ids })).map((x, id) =>
      !ids.includes(id) ? x : x < 0 ? x * 3 : x / 3,
    );
    ids.push(logits.indexOf(Math.max(...logits)));
  }
  const reply = await model.generate(PROMPT, { maxTokens: 30 });
  assert.deepEqual(reply.ids, ids.slice(12));
  assert.notDeepEqual(reply.ids, (await model.generate(PROMPT, { maxTokens: 30, repetitionPenalty: 1 })).ids);
});

test("min-p keeps the tokens that reach that share of the likeliest", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const logits = await lastLogits(model, PROMPT);
  const [first, , third, fourth] = logits.toSorted((a, b) => b - a);
  const options = { temperature: 1, minP: Math.exp((third + fourth) / 2 - first), maxTokens: 1 };
  const replies = await Promise.all(
    Array.from({ length: 200 }, (_, seed) => model.generate(PROMPT, { ...options, seed })),
  );
  const kept = [...logits.keys()].filter((id) => logits[id] >= third);
  assert.deepEqual(new Set(replies.flatMap(({ ids }) => ids)), new Set(kept));
});

test("a score does not depend on which side of the boundary the white space is", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const sides = [
    (end, start) => model.score({ text: `It was${end}` }, [`${start}the sea`]),
    (end, start) => model.score("Hi", [`${start}the sea`], { prefill: `It was${end}` }),
  ];
  for (const scored of sides) {
    for (const gap of [" ", "\n", "  "]) {
      const [[left], [right]] = [await scored(gap, ""), await scored("", gap)];
      assert.deepEqual(left.tokens, right.tokens);
      assertClose(left.tokenLogProbs, right.tokenLogProbs, 1e-4);
    }
  }
});

test("a boundary inside a token is scored on the text's own tokens, all continuations from one place", async () => {
  const codec = await codecOf(readFixture("text/smollm2.json").model);
  const split = (text, ...rest) => {
    const { ids, targets } = codec.encodePrompt({ text }).continuedBy(rest);
    return [ids, ...targets].map((list) => codec.pieces(list).join("|"));
  };
  assert.deepEqual(split("It is ", "Paris"), ["It| is", " Paris"]);
  assert.deepEqual(split("It is Par", "is", "!"), ["It| is", " Paris", " Par|!"]);
  assert.deepEqual(split("a", "n"), ["a", "n"]);
});

test("after a prefill that ends in a space comes the likeliest token that starts with one", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const codec = await codecOf(tinyPath("llama"));
  const logits = (await lastLogits(model, { text: "It was" })).map((x, id) =>
    codec.pieces([id])[0][0] === " " ? x : -Infinity,
  );
  const reply = await model.generate({ text: "It" }, { prefill: " was ", maxTokens: 5 });
  assert.equal(reply.ids[0], logits.indexOf(Math.max(...logits)));
  assert.equal(` ${reply.raw}`, codec.pieces(reply.ids).join(""));
});

test("thinking and answer each have their own budget, and a stop string ends only the answer", () => {
  const written = (text, rules) => {
    const pieces = text.split("|");
    const reply = new ReplyText({ decoder: () => ({ push: (id) => pieces[id] }) }, { stop: [], ...rules });
    pieces.some((_, id) => reply.push(id));
    return reply.raw;
  };
  const text = "<|think>|a.|b|</think>|c|d.|e";
  assert.equal(written(text, { thinkingTokens: 5, maxTokens: 1 }), "<think>a.b</think>c");
  assert.equal(written(text, { thinkingTokens: 4, maxTokens: 99 }), "<think>a.b");
  assert.equal(written(text, { thinkingTokens: 9, stop: ["."] }), "<think>a.b</think>cd");
  assert.equal(written("c|d|e", { thinkingTokens: 9, maxTokens: 2 }), "cd");
});

test("a reply that runs out while thinking has no answer", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const reply = await model.generate("Hi", { prefill: "<think>", thinkingTokens: 7, maxTokens: 3 });
  assert.deepEqual([reply.ids.length, reply.text, reply.finish], [7, "", "length"]);
});

test("maxTokens is never lowered to fit the context", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const long = { ids: randomIds(253, 1) };
  await assert.rejects(
    model.generate(long, { maxTokens: 4 }),
    /end of the model's context .* maxTokens of 4/,
  );
  for (const maxTokens of [3, Infinity])
    assert.equal((await model.generate(long, { maxTokens })).ids.length, 3);
});

test("nor to fit the memory budget", async (t) => {
  const model = await loadFor(t, tinyPath("llama"), { memoryBudget: 200_000 });
  await assert.rejects(
    model.generate(PROMPT, { maxTokens: 240 }),
    /may take 240, but the memory budget holds/,
  );
  await assert.rejects(model.generate(PROMPT, { maxTokens: Infinity }), /filled the memory budget/);
});
