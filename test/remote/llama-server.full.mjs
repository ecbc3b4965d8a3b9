/**
 * Against a real llama-server (on PATH, or named by LLAMA_SERVER). AFFECT_LAB_GGUF names the file that
 * bench/to_gguf.py makes of ibm-granite/granite-4.0-350m.
 */
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before, describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { remoteModel } from "../../dist/model/remote/index.js";

const { LLAMA_SERVER = "llama-server", AFFECT_LAB_GGUF } = process.env;
const skip =
  (!AFFECT_LAB_GGUF && "AFFECT_LAB_GGUF is not set") ||
  (spawnSync(LLAMA_SERVER, ["--version"]).status !== 0 && `${LLAMA_SERVER} was not found`);
const CAPITAL = "What is the capital of France?";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

describe("llama-server", { skip }, () => {
  let server, baseUrl, model;

  before(async () => {
    const port = await freePort();
    baseUrl = `http://127.0.0.1:${port}`;
    const flags = `--host 127.0.0.1 --port ${port} --api-key test-key --jinja -c 1024 -np 2 -t 1`;
    server = spawn(LLAMA_SERVER, ["-m", AFFECT_LAB_GGUF, ...flags.split(" ")], { stdio: "ignore" });
    while (!(await fetch(`${baseUrl}/health`).catch(() => undefined))?.ok) {
      assert.equal(server.exitCode ?? server.signalCode, null, "llama-server stopped");
      await delay(200);
    }
    process.env.AFFECT_LAB_API_KEY = "test-key";
    model = remoteModel("granite", { baseUrl });
  });
  after(() => server.kill());

  test("whole, streamed and with log-probabilities, the reply is the same", async () => {
    const pieces = [];
    const whole = await model.generate(CAPITAL, { read: ["logprob"] });
    const streamed = await model.generate(CAPITAL, { onText: (piece) => pieces.push(piece) });
    assert.match(whole.text, /Paris/);
    assert.deepEqual([streamed.text, pieces.join(""), whole.tokens.join("")], Array(3).fill(whole.text));
    assert.ok(pieces.length > 3 && whole.usage.promptTokens > 10);
    assert.deepEqual(streamed.usage, whole.usage);
    assert.equal(whole.readOuts.logprob.length, pieces.length);
  });

  test("limits, stop strings, prefill and plain text", async () => {
    assert.equal((await model.generate(CAPITAL, { maxTokens: 2 })).finish, "length");
    assert.equal((await model.generate(CAPITAL, { stop: " of" })).text, "The capital");
    assert.match((await model.generate(CAPITAL, { prefill: "It is" })).text, /^ Paris/);
    assert.equal((await model.generate({ text: "Once upon a" }, { maxTokens: 1 })).text, " time");
  });

  test("a seed repeats a sample, and another changes it", async () => {
    const sample = async (seed) =>
      (await model.generate({ text: "The" }, { temperature: 1, maxTokens: 6, seed })).text;
    const first = await sample(1);
    assert.equal(await sample(1), first);
    assert.notEqual(await sample(2), first);
  });

  test("options are scored by their probabilities", async () => {
    const [yes, no] = await model.score("Is Paris in France? Answer Yes or No.", ["Yes", "No"]);
    assert.ok(Math.exp(yes.logProb) > 0.5 && no.logProb < yes.logProb && Number.isFinite(no.logProb));
  });

  test("a tool is called, and its result is used", async () => {
    const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
    const tools = [{ name: "weather", description: "Current weather", parameters }];
    const question = { role: "user", content: "What is the weather in Oslo?" };
    const { toolCalls } = await model.generate([question], { tools, onText() {} });
    assert.deepEqual(
      toolCalls.map((call) => [call.name, call.arguments]),
      [["weather", { city: "Oslo" }]],
    );
    const result = { role: "tool", content: "17 degrees", toolCallId: toolCalls[0].id };
    const history = [question, { role: "assistant", content: "", toolCalls }, result];
    assert.match((await model.generate(history, { tools, maxTokens: 24 })).text, /17/);
  });

  test("a prompt past the context and a wrong key are named", async () => {
    await assert.rejects(model.generate("word ".repeat(2000)), /answered 400: .*context/);
    process.env.WRONG_KEY = "wrong";
    const locked = remoteModel("granite", { baseUrl, apiKeyEnv: "WRONG_KEY" });
    await assert.rejects(locked.generate(CAPITAL), /does not accept the key in WRONG_KEY/);
  });
});
