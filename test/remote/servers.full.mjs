// Against a real llama.cpp and a real Ollama; test/helpers/llama-server.mjs says what they need.
// conda-forge has both, but in one environment Ollama loads llama.cpp's libraries and crashes.
// bench/to_gguf.py converts SmolLM2-135M for AFFECT_LAB_SMALL_GGUF, and Granite for AFFECT_LAB_GGUF.
import assert from "node:assert/strict";
import { test } from "node:test";
import { remoteModel } from "../../dist/model/remote/index.js";
import { llamaServer, missing, ollamaServer, skip } from "../helpers/llama-server.mjs";
import { setEnvironment } from "../helpers/loopback.mjs";

const SMALL = process.env.AFFECT_LAB_SMALL_GGUF;
const CAPITAL = "What is the capital of France?";
const SERVERS = {
  // A default that would make every sample greedy, if it survived.
  "llama.cpp": (t) => llamaServer(t, ["--top-k", "1"], SMALL),
  ollama: (t) => ollamaServer(t, SMALL),
};

for (const [program, start] of Object.entries(SERVERS)) {
  test(program, { skip: missing(program, "AFFECT_LAB_SMALL_GGUF") }, async (t) => {
    const model = remoteModel("small", { baseUrl: await start(t) });

    await t.test("whole, streamed and with log-probabilities, the reply is the same", async () => {
      const pieces = [];
      const whole = await model.generate(CAPITAL, { maxTokens: 12, read: ["logprob"] });
      const streamed = await model.generate(CAPITAL, {
        maxTokens: 12,
        onText: (piece) => pieces.push(piece),
      });
      assert.match(whole.text, /Paris/);
      assert.deepEqual([streamed.text, pieces.join(""), whole.tokens.join("")], Array(3).fill(whole.text));
      assert.ok(pieces.length > 3 && whole.usage.promptTokens > 10);
      assert.deepEqual(streamed.usage, whole.usage);
      assert.ok(model.info.fingerprint.serverModel);
    });

    await t.test("limits, stop strings, plain text, and thinking on a model that cannot", async () => {
      assert.equal((await model.generate(CAPITAL, { maxTokens: 2 })).finish, "length");
      assert.equal((await model.generate(CAPITAL, { stop: " of" })).text, "The capital");
      assert.equal((await model.generate({ text: "Once upon a " }, { maxTokens: 1 })).text, "time");
      assert.match(
        (await model.generate(CAPITAL, { thinking: true, thinkingTokens: 4, maxTokens: 8 })).text,
        /Paris/,
      );
    });

    await t.test("a prefill is continued, or refused", async () => {
      const reply = model.generate(CAPITAL, { prefill: "France's capital is ", maxTokens: 3 });
      if (program === "ollama") await assert.rejects(reply, { capability: "prefill" });
      else assert.match((await reply).text, /^Paris/);
    });

    await t.test("the server's own top-k is off, ours is obeyed, and a seed repeats", async () => {
      const sample = async (seed, more) =>
        (await model.generate({ text: "The" }, { temperature: 1, maxTokens: 6, seed, ...more })).text;
      assert.equal(await sample(1), await sample(1));
      assert.notEqual(await sample(1), await sample(2));
      assert.equal(await sample(2, { topK: 1 }), await sample(2, { temperature: 0 }));
      const looping = async (more) =>
        (await model.generate({ text: "a b a b a b a b" }, { maxTokens: 4, ...more })).text;
      assert.equal(await looping(), " a b a b");
      assert.notEqual(await looping({ repetitionPenalty: 3 }), " a b a b");
    });

    await t.test("scores are probabilities, wherever the space is", async () => {
      const [paris] = await model.score({ text: "The capital of France is " }, ["Paris"]);
      const [same] = await model.score({ text: "The capital of France is" }, [" Paris"]);
      assert.ok(paris.logProb > -2 && Math.abs(paris.logProb - same.logProb) < 0.1);
      const [the] = await model.score(CAPITAL, ["The"]);
      assert.ok(the.logProb > -1 && the.logProb < 0);
    });

    await t.test("neither a long history nor a long reply is cut in silence, nor tools ignored", async () => {
      const turns = ["word ".repeat(900), "Yes.", CAPITAL].map((content, i) => ({
        role: i % 2 ? "assistant" : "user",
        content,
      }));
      await assert.rejects(model.generate(turns), /answered 400: .*context/);
      await assert.rejects(
        model.generate({ text: " a b".repeat(250) }, { maxTokens: 50 }),
        /context is probably full/,
      );
      await assert.rejects(model.generate(CAPITAL, { tools: [{ name: "f" }] }), { capability: "tools" });
    });
  });
}

test("llama.cpp with a key: a tool is called, and its result is used", { skip }, async (t) => {
  setEnvironment(t, { RIGHT_KEY: "test-key", WRONG_KEY: "wrong" });
  const baseUrl = await llamaServer(t, ["--api-key", "test-key"]);
  const model = remoteModel("granite", { baseUrl, apiKeyEnv: "RIGHT_KEY" });
  const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const tools = [{ name: "weather", description: "Current weather", parameters }];
  const question = { role: "user", content: "What is the weather in Oslo?" };
  const { toolCalls } = await model.generate([question], { tools, onText() {} });
  assert.deepEqual(
    toolCalls.map((call) => [call.name, call.arguments]),
    [["weather", { city: "Oslo" }]],
  );
  const history = [
    question,
    { role: "assistant", content: "", toolCalls },
    { role: "tool", content: "17 degrees" },
  ];
  assert.match((await model.generate(history, { tools, maxTokens: 24 })).text, /17/);

  const locked = remoteModel("granite", { baseUrl, apiKeyEnv: "WRONG_KEY" });
  await assert.rejects(locked.generate(CAPITAL), /does not accept the key in WRONG_KEY/);
});
