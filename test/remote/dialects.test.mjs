// Each mock has the habits and the words of one service.
import assert from "node:assert/strict";
import { test } from "node:test";
import { hello, json, refuse, say, setUp } from "./mock-server.mjs";

const listing = (entry) => ({ "/v1/models": { data: [{ id: "big", ...entry }] } });
const VLLM = listing({ owned_by: "vllm", root: "lab/big" });
const OPENROUTER = listing({
  canonical_slug: "lab/big",
  supported_parameters: ["temperature", "top_p", "reasoning"],
});
const OLLAMA = {
  ...listing({ owned_by: "library" }),
  "/api/tags": { models: [{ name: "big:latest", digest: "abc" }] },
};

/** Thinks for 100 tokens, which it counts but does not show. */
function openAiReasoner({ body }, response) {
  const known = ["model", "messages", "seed", "max_completion_tokens", "reasoning_effort"];
  if ("max_tokens" in body)
    return refuse(
      response,
      400,
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    );
  if (body.reasoning_effort === "none")
    return refuse(
      response,
      400,
      "Unsupported value: 'reasoning_effort' does not support 'none' with this model. Supported values are: 'low', 'medium', and 'high'.",
    );
  const other = Object.keys(body).find((field) => !known.includes(field));
  if (other)
    return refuse(response, 400, `Unsupported parameter: '${other}' is not supported with this model.`);
  if (body.max_completion_tokens <= 100)
    return refuse(
      response,
      400,
      "Could not finish the message because max_tokens or model output limit was reached.",
    );
  const usage = { completion_tokens: 104, completion_tokens_details: { reasoning_tokens: 100 } };
  return json(response, {
    choices: [{ message: { content: "Four. Truly." }, finish_reason: "stop" }],
    usage,
  });
}

test("a reasoning model runs with no settings: least effort, its own budget, and its sampling recorded", async (t) => {
  const { model, requests } = await setUp(t, openAiReasoner);
  const replies = await Promise.all(
    [1, 9].map((maxTokens) =>
      model.generate("2 + 2?", { maxTokens, temperature: 0.7, topP: 0.9, stop: "." }),
    ),
  );
  for (const { text, finish, sampling } of replies)
    assert.deepEqual(
      [text, finish, sampling.temperature, sampling.topP],
      ["Four", "stop", "server", "server"],
    );
  requests.length = 0;
  const cut = await model.generate("2 + 2?", { maxTokens: 9, thinkingTokens: 20 });
  assert.deepEqual([cut.text, cut.thinking, cut.finish], ["", "", "length"]);
  assert.deepEqual(
    requests.map(({ body }) => [body.reasoning_effort, body.max_completion_tokens]),
    [["low", 29]],
  );
});

test("a model that thinks whatever it is told is asked again, with a budget for it", async (t) => {
  const { model, requests } = await setUp(t, ({ body }, response) =>
    body.max_tokens > 500
      ? say(response, { reasoning: "hm", content: "4" })
      : say(response, { reasoning: "h" }, { finish_reason: "length" }),
  );
  for (let i = 0; i < 2; i++) assert.equal((await model.generate("2 + 2?")).text, "4");
  assert.deepEqual(
    requests.map(({ body }) => body.max_tokens),
    [256, 2304, 2304],
  );
});

test("OpenRouter: thinking is off, its provider's error is read, and what it ignores is recorded", async (t) => {
  const fromProvider = (response, message) =>
    json(
      response,
      {
        error: {
          message: "Provider returned error",
          metadata: { raw: JSON.stringify({ error: { message } }) },
        },
      },
      400,
    );
  const handle = (request, response) => {
    if ("seed" in request.body) return fromProvider(response, "Unknown parameter: seed");
    return request.body.messages[0].content === "Long"
      ? fromProvider(response, "prompt is too long")
      : hello(request, response);
  };
  const { model, requests } = await setUp(t, handle, { pages: OPENROUTER });
  const { sampling } = await model.generate("Hi", { temperature: 0.7 });
  assert.deepEqual(requests.at(-1).body.reasoning, { enabled: false });
  assert.deepEqual(sampling, {
    temperature: 0.7,
    topK: "server",
    minP: "server",
    repetitionPenalty: "server",
  });
  assert.ok(!model.info.capabilities.includes("score"));
  await assert.rejects(model.generate("Long"), /Provider returned error: prompt is too long/);
});

test("vLLM: the checkpoint's sampling is overridden, and a prefill is continued", async (t) => {
  const { model, requests } = await setUp(t, (_, response) => say(response, { content: " Paris" }), {
    pages: VLLM,
  });
  const reply = await model.generate("Where?", { prefill: "It is ", temperature: 1 });
  const { repetition_penalty, top_k, messages, chat_template_kwargs } = requests[0].body;
  assert.deepEqual([repetition_penalty, top_k, chat_template_kwargs.enable_thinking], [1, -1, false]);
  assert.deepEqual(
    [messages.at(-1).content, reply.text, reply.sampling],
    ["It is", "Paris", { temperature: 1 }],
  );
});

test("Ollama: its own endpoint gets the switches that the OpenAI one lacks, and its calls are read", async (t) => {
  const message = {
    content: "",
    thinking: "hm",
    tool_calls: [{ function: { name: "f", arguments: { a: 1 } } }],
  };
  const { model, requests } = await setUp(
    t,
    (_, response) => json(response, { message, done: true, done_reason: "stop" }),
    { pages: OLLAMA },
  );
  const { toolCalls, thinking } = await model.generate("Hi", {
    temperature: 1,
    topK: 5,
    tools: [{ name: "f" }],
  });
  assert.deepEqual([toolCalls, thinking], [[{ name: "f", arguments: { a: 1 } }], "hm"]);
  const { think, truncate, options } = requests[0].body;
  assert.deepEqual(
    [requests[0].url, think, truncate, options.top_k, options.repeat_penalty],
    ["/api/chat", false, false, 5, 1],
  );

  await model.generate(
    [
      { role: "assistant", content: "", toolCalls },
      { role: "tool", content: "ok" },
    ],
    { thinking: true },
  );
  const [call, result] = requests[1].body.messages;
  assert.deepEqual(
    [call.tool_calls[0].function.arguments, result.tool_name, requests[1].body.think],
    [{ a: 1 }, "f", true],
  );
});

test("nothing is prefilled on a server that is not known to continue it", async (t) => {
  const { model, requests } = await setUp(t);
  const lacks = { name: "CapabilityError", capability: "prefill" };
  await assert.rejects(model.generate("Hi", { prefill: "Well" }), lacks);
  await assert.rejects(model.score("Hi", ["A"], { prefill: "Answer:" }), lacks);
  assert.deepEqual(requests, []);
  const declared = await setUp(t, hello, { prefill: true });
  assert.equal((await declared.model.generate("Hi", { prefill: "Well" })).text, "Hello");
});

test("the address, the weights behind the name and extra fields each change the fingerprint", async (t) => {
  const { model, url } = await setUp(t, hello, { pages: OLLAMA, body: { reasoning_effort: "low" } });
  await model.connect();
  const { server, serverModel, body } = model.info.fingerprint;
  assert.deepEqual([server, serverModel, body.length], [`${url}/v1`, "abc", 12]);
});
