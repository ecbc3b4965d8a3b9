import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { inspect } from "node:util";
import { remoteModel } from "../../dist/model/remote/index.js";
import { serverSettings } from "../../dist/model/remote/settings.js";
import { hello, json, refuse, say, setUp, usage } from "./mock-server.mjs";

const lacks = (capability) => ({ name: "CapabilityError", capability });
const event = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\r\n\r\n`;
const call = (name, args, id) => ({ id, function: { name, arguments: args } });

test("a prompt is sent with a local model's defaults, and the reply has token counts", async (t) => {
  const { model, requests } = await setUp(t);
  const reply = await model.generate("Hi");
  assert.deepEqual(
    [reply.text, reply.finish, reply.usage],
    ["Hello", "end", { promptTokens: 7, replyTokens: 2 }],
  );
  assert.equal(requests[0].url, "/v1/chat/completions");
  const messages = [{ role: "user", content: "Hi" }];
  const { model: name, max_tokens, temperature, seed, repetition_penalty } = requests[0].body;
  assert.deepEqual(
    [name, requests[0].body.messages, max_tokens, temperature, seed, repetition_penalty],
    ["big", messages, 256, 0, 0, 1],
  );
  await model.generate("Hi", { temperature: 0.7, topK: 5 });
  const { top_p, top_k, min_p } = requests[1].body;
  assert.deepEqual([top_p, top_k, min_p], [1, 5, 0]);
  await assert.rejects(model.generate("Hi", { temperature: NaN }), { name: "UsageError" });
});

test("a strict server's dialect is learnt once, but a setting that was asked for is never dropped", async (t) => {
  const { model, requests } = await setUp(t, (request, response) => {
    const unknown = ["top_k", "min_p"].find((field) => field in request.body);
    if (unknown) return refuse(response, 400, `Unknown parameter: '${unknown}'.`);
    if ("max_tokens" in request.body) return refuse(response, 400, "Use 'max_completion_tokens' instead.");
    return hello(request, response);
  });
  await model.generate("Hi", { temperature: 1 });
  requests.length = 0;
  await model.generate("Hi", { temperature: 1, maxTokens: 9 });
  assert.deepEqual(
    requests.map(({ body }) => body.max_completion_tokens),
    [9],
  );
  await assert.rejects(model.generate("Hi", { temperature: 1, topK: 3 }), /400: Unknown parameter: 'top_k'/);
});

test("thinking is kept apart from the answer, however the server sends it", async (t) => {
  const cases = [
    [{ content: "<think>hm</think>\n4" }, "stop", "4"],
    [{ content: "hm</think>\n4" }, "stop", "4"],
    [{ content: "\n4", reasoning_content: "hm" }, "stop", "4"],
    [{ content: null, reasoning: "hm" }, "length", ""],
    [{ content: "<think>hm" }, "length", ""],
  ];
  const { model } = await setUp(t, (_, response, n) =>
    say(response, cases[n - 1][0], { finish_reason: cases[n - 1][1] }),
  );
  for (const [, , text] of cases) {
    const reply = await model.generate("2 + 2?");
    assert.deepEqual([reply.thinking, reply.text], ["hm", text]);
  }
});

test("tool calls are parsed, broken ones are kept as text, and results find their calls", async (t) => {
  const { model, requests } = await setUp(t, (_, response) =>
    say(response, {
      content: null,
      tool_calls: [call("add", '{"a": 1}', "x1"), call("now", ""), call("add", '{"a')],
    }),
  );
  const history = [
    { role: "assistant", content: "", toolCalls: ["a", "b"].map((name) => ({ name, arguments: {} })) },
    ...["1", "2"].map((content) => ({ role: "tool", content })),
  ];
  const reply = await model.generate(history, { tools: [{ name: "add" }] });
  assert.deepEqual(reply.toolCalls, [
    { id: "x1", name: "add", arguments: { a: 1 } },
    { name: "now", arguments: {} },
  ]);
  assert.deepEqual(reply.malformedCalls, ['{"name": "add", "arguments": {"a}']);
  const [first, ...results] = requests[0].body.messages;
  assert.deepEqual(
    results.map(({ tool_call_id }) => tool_call_id),
    first.tool_calls.map(({ id }) => id),
  );
  assert.notEqual(results[0].tool_call_id, results[1].tool_call_id);
});

test("a stream split at any byte gives the same reply, piece by piece", async (t) => {
  const stream = [
    ": keep-alive\n\n",
    event({ reasoning_content: "hm" }),
    event({ content: "Hé 😀" }),
    event({ tool_calls: [{ index: 0, ...call("add", '{"a"', "x1") }] }),
    event({ tool_calls: [{ index: 0, function: { arguments: ": 1}" } }] }, "tool_calls"),
    `data: ${JSON.stringify({ choices: [], usage })}\n\ndata: [DONE]\n\n`,
  ].join("");
  const { model } = await setUp(t, async (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const byte of Buffer.from(stream))
      await new Promise((next) => response.write(Buffer.of(byte), () => setImmediate(next)));
    response.end();
  });
  const pieces = [];
  const reply = await model.generate("Hi", { onText: (piece) => pieces.push(piece) });
  assert.deepEqual([reply.text, reply.thinking, reply.usage.replyTokens], ["Hé 😀", "hm", 2]);
  assert.deepEqual(reply.toolCalls, [{ id: "x1", name: "add", arguments: { a: 1 } }]);
  assert.equal(pieces.length, 3);
  assert.equal(pieces.join(""), reply.raw);
});

test("a stream that breaks off is an error, and shows no text twice", async (t) => {
  const { model, requests } = await setUp(t, (_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(event({ content: "Hel" })),
  );
  await assert.rejects(model.generate("Hi", { onText() {} }), /cut short/);
  assert.equal(requests.length, 1);
});

const listing = (odds) => (_, response) => {
  const top = Object.entries(odds).map(([token, p]) => ({ token, logprob: Math.log(p) }));
  say(response, { content: top[0].token }, { logprobs: { content: [{ ...top[0], top_logprobs: top }] } });
};

test("options are scored by the listed next tokens, and never guessed", async (t) => {
  const { model } = await setUp(t, listing({ A: 0.6, B: 0.1, Very: 0.29, x: 0.0001 }));
  const scores = await model.score("Pick", ["B", "A", "C"]);
  assert.deepEqual(
    scores.map(({ logProb }) => logProb),
    [Math.log(0.1), Math.log(0.6), -Infinity],
  );
  await assert.rejects(model.score("Pick", ["A", "Very good"]), lacks("score"));
  await assert.rejects(model.score("Pick", ["C", "D"]), lacks("score"));
});

test("plain text goes to /completions, whose older log-probabilities are read", async (t) => {
  const logprobs = {
    tokens: [" time", "</s>"],
    token_logprobs: [-0.5, -1],
    top_logprobs: [{ " time": -0.5 }, null],
  };
  const { model, requests } = await setUp(t, (_, response) =>
    json(response, { choices: [{ text: " time", logprobs, finish_reason: "stop" }] }),
  );
  const reply = await model.generate({ text: "Once upon a" }, { read: ["logprob"] });
  assert.deepEqual([reply.text, reply.tokens, reply.readOuts], [" time", [" time"], { logprob: [-0.5] }]);
  assert.deepEqual([requests[0].url, requests[0].body.prompt], ["/v1/completions", "Once upon a"]);
});

test("what a server cannot do is a CapabilityError", async (t) => {
  const { model, requests } = await setUp(t);
  const site = { hook: "blocks.0.hook_resid_post", direction: [1] };
  await assert.rejects(model.generate("Hi", { steer: site }), lacks("internals"));
  const control = { rule: "hold", read: "entropy", target: 1, steer: site, limits: [0, 1] };
  await assert.rejects(model.generate("Hi", { control }), lacks("internals"));
  await assert.rejects(model.score("Hi", ["A"], { steer: [site] }), lacks("internals"));
  await assert.rejects(model.generate("Hi", { read: [{ name: "probe", ...site }] }), lacks("internals"));
  await assert.rejects(model.capture("Hi", { hooks: ["logits"] }), lacks("internals"));
  await assert.rejects(model.generate("Hi", { read: ["entropy"] }), lacks("entropy"));
  assert.deepEqual(requests, []);
  assert.equal((await model.generate("Hi", { steer: [] })).text, "Hello");
  await assert.rejects(model.score("Hi", ["A"]), lacks("score"));
  await assert.rejects(model.generate("Hi", { read: ["logprob"] }), lacks("logprob"));

  const strict = await setUp(t, ({ body }, response) =>
    refuse(response, 400, `big does not support ${body.tools ? "tools" : "logprobs"}`),
  );
  await assert.rejects(strict.model.score("Hi", ["A"]), lacks("score"));
  await assert.rejects(strict.model.generate("Hi", { tools: [{ name: "add" }] }), lacks("tools"));
});

test("no more requests are under way than allowed, and each gets its own reply", async (t) => {
  const held = [];
  let most = 0;
  const { model } = await setUp(
    t,
    async ({ body }, response) => {
      most = Math.max(
        most,
        held.push(() => say(response, { content: body.messages[0].content })),
      );
      if (held.length === 3)
        await delay(30).then(() =>
          held
            .splice(0)
            .reverse()
            .forEach((answer) => answer()),
        );
    },
    { concurrency: 3 },
  );
  const prompts = [..."abcdefghijkl"];
  const replies = await Promise.all(prompts.map((prompt) => model.generate(prompt)));
  assert.deepEqual(
    replies.map(({ text }) => text),
    prompts,
  );
  assert.equal(most, 3);
});

const PASSING = {
  "a 503": (response) => refuse(response, 503, "Loading model"),
  "a dropped connection": (response) => response.destroy(),
  silence: () => {},
  "half an answer": (response) => response.end('{"choices": [{"mess'),
  "an answer with no choices": (response) => json(response, { choices: [] }),
  "an error under status 200": (response) => refuse(response, 200, "Upstream failed"),
};
for (const [name, fault] of Object.entries(PASSING)) {
  test(`a request is tried again after ${name}`, async (t) => {
    const handle = (request, response, n) => (n === 1 ? fault(response) : hello(request, response));
    const { model } = await setUp(t, handle, { timeoutMs: 500 });
    assert.equal((await model.generate("Hi")).text, "Hello");
  });
}

test("Retry-After holds back the requests that follow too", async (t) => {
  const handle = (request, response, n) =>
    n === 1 ? refuse(response, 429, "Slow down", { "retry-after": "1" }) : hello(request, response);
  const { model, requests } = await setUp(t, handle, { retries: 0 });
  await assert.rejects(model.generate("Hi"), /429: Slow down/);
  await model.generate("Hi");
  assert.ok(requests[1].at - requests[0].at >= 1000);
});

const LASTING = [
  [(response) => refuse(response, 500, "Out of memory"), 3, /answered 500 \(3 tries\): Out of memory/],
  [(response) => refuse(response, 400, "The prompt exceeds the context"), 1, /exceeds the context/],
  [(response) => refuse(response, 404, "No model big"), 1, /check the model's name and the base URL/],
  [(response) => refuse(response, 429, "insufficient_quota"), 1, /insufficient_quota/],
  [(response) => refuse(response, 429, "Request too large for big"), 1, /too large/],
  [(response) => response.writeHead(307, { location: "/elsewhere" }).end(), 1, /redirects to \/elsewhere/],
  [(response) => response.end("<html>Welcome</html>"), 1, /not answer in the OpenAI protocol/],
  [(response) => say(response, { content: "" }, { finish_reason: "content_filter" }), 1, /content_filter/],
];
for (const [fault, tries, message] of LASTING) {
  test(`a lasting fault is reported: ${message.source}`, async (t) => {
    const { model, requests } = await setUp(t, (_, response) => fault(response), { retries: 2 });
    await assert.rejects(model.generate("Hi"), message);
    assert.equal(requests.length, tries);
  });
}

test("an abort ends one call, waiting or under way, and close ends all", async (t) => {
  const { model, server } = await setUp(t, () => {}, { concurrency: 1 });
  const [running, waiting] = [new AbortController(), new AbortController()];
  const calls = [running, waiting, {}].map(({ signal }) => model.generate("Hi", { signal }));
  await once(server, "request");
  waiting.abort(new Error("second"));
  await assert.rejects(calls[1], /second/);
  running.abort(new Error("first"));
  await assert.rejects(calls[0], /first/);
  await once(server, "request");
  await model.close();
  await assert.rejects(calls[2], /big has been closed/);
  await assert.rejects(model.generate("Hi"), /big has been closed/);
});

test("OPENAI_API_KEY goes only to OpenAI, unless it is named", async (t) => {
  const { model, url, requests } = await setUp(t);
  await model.generate("Hi");
  await remoteModel("big", { baseUrl: url, apiKeyEnv: "OPENAI_API_KEY" }).generate("Hi");
  assert.deepEqual(
    requests.map(({ headers }) => headers.authorization),
    [undefined, "Bearer sk-ambient"],
  );
  assert.equal(serverSettings({ baseUrl: "https://api.openai.com/v1" }).auth.key, "sk-ambient");
});

test("AFFECT_LAB_API_KEY goes only to its host, and no key over plain HTTP beyond this computer", async (t) => {
  const variables = { AFFECT_LAB_API_KEY: "sk-mine", AFFECT_LAB_API_HOST: "models.example" };
  const { model, requests } = await setUp(t, (_, response) => refuse(response, 401, "No key"), {}, variables);
  await assert.rejects(model.generate("Hi"), /wants a key.*AFFECT_LAB_API_HOST=127/);
  assert.equal(requests[0].headers.authorization, undefined);

  // Settings alone: nothing is sent.
  const keyFor = (baseUrl, apiKeyEnv) => serverSettings({ baseUrl, apiKeyEnv }).auth?.key;
  assert.equal(keyFor("https://models.example/v1"), "sk-mine");
  for (const other of ["https://other.example", "https://models.example:8443", "http://other.example"])
    assert.equal(keyFor(other), undefined);
  for (const given of [
    ["http://models.example"],
    ["http://other.example", "OPENAI_API_KEY"],
    ["http://other.example/?key=k"],
  ])
    assert.throws(() => keyFor(...given), /over plain HTTP/);
});

test("a key reaches no error and no info, even when the server quotes it", async (t) => {
  const key = "sk-secret-0123456789";
  const statuses = [401, 400, 500];
  const handle = ({ headers, url }, response, n) =>
    refuse(response, statuses[n - 1], `Bad: ${headers.authorization} ${url}`);
  const { url, requests } = await setUp(t, handle, {}, { AFFECT_LAB_API_KEY: key });
  process.env.AFFECT_LAB_API_HOST = url;
  const model = remoteModel("big", { baseUrl: `${url}/v1/?key=secret-too`, retries: 0 });
  const clean = (error) => !inspect(error, { depth: null, showHidden: true }).includes("secret");
  for (const status of statuses)
    await assert.rejects(model.generate("Hi"), (error) => clean(error) && error.message.includes(status));
  assert.equal(requests[0].headers.authorization, `Bearer ${key}`);
  assert.ok(clean(model));
  assert.throws(() => remoteModel("big", { baseUrl: url, apiKeyEnv: key }), clean);
  assert.throws(() => remoteModel("big", { baseUrl: url.replace("//", `//me:${key}@`) }), clean);
  assert.throws(() => remoteModel("big", { baseUrl: url, apiKeyEnv: "UNSET_KEY" }), /UNSET_KEY is not set/);
});
