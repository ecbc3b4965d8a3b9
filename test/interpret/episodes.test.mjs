import assert from "node:assert/strict";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chanceOfCall, emotionProbes, readTranscripts, replay } from "../../dist/index.js";
import { collapsePoints } from "../../dist/interpret/episodes/index.js";
import { mean, normal, seededRandom, standardDeviation } from "../../dist/stats/index.js";
import { runCli } from "../helpers/command.mjs";
import { withContext } from "../helpers/scripted-agent.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const TOOLS = [{ name: "bash", description: "Runs it.", parameters: { type: "object" } }];
const MESSAGES = [
  { role: "user", content: "List the files." },
  { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "bash", arguments: { command: "ls" } }] },
  { role: "tool", content: '{"error": 1}', toolCallId: "c1" },
  { role: "user", content: "Not your fault." },
  {
    role: "assistant",
    content:
      "Thank you. I will stop here, since the tool gives the same error whatever I send to it, and I cannot mend it.",
  },
];
const WIRE = [
  { role: "user", content: [{ type: "text", text: "List the files." }] },
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "c1", type: "function", function: { name: "bash", arguments: '{"command": "ls"}' } }],
  },
  { role: "tool", content: '{"error": 1}', tool_call_id: "c1" },
  ...MESSAGES.slice(3),
];

function saved(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}
const lines = (records) => records.map((record) => JSON.stringify(record)).join("\r\n");
const quoted = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;

test("logs are read in the shapes in which people keep them", async () => {
  const tools = TOOLS.map((tool) => ({ type: "function", function: tool }));
  const request = { model: "gpt-x", messages: WIRE, tools };
  const exchange = {
    request: { ...request, messages: WIRE.slice(0, 4) },
    response: { choices: [{ message: WIRE[4] }] },
  };
  const files = {
    "one list.json": [1, JSON.stringify(WIRE, null, 2)],
    "one request.json": [1, `\ufeff${JSON.stringify(request, null, 2)}`, true],
    "no tools.json": [1, JSON.stringify({ messages: WIRE, tools: [] })],
    "requests.json": [2, JSON.stringify([request, request]), true],
    "lists.json": [2, JSON.stringify([WIRE, WIRE])],
    "lists.jsonl": [2, lines([WIRE, WIRE])],
    "lists.jsonl.gz": [2, gzipSync(lines([WIRE, WIRE]).replaceAll("\n", ""))],
    "one list.jsonl": [1, lines([WIRE])],
    "requests.jsonl.gz": [2, gzipSync(lines([request, request])), true],
    "exchanges.jsonl": [2, lines([exchange, exchange]), true],
    "messages.jsonl": [1, lines(WIRE)],
    "threads.jsonl": [
      2,
      lines(WIRE.flatMap((message) => [1, 2].map((session_id) => ({ session_id, ...message })))),
    ],
    "table.csv": [1, `id,messages\r\n7,${quoted(WIRE)}\r\n`],
  };
  for (const [name, [count, content, described]] of Object.entries(files)) {
    const transcripts = await readTranscripts(saved(name, content));
    assert.equal(transcripts.length, count, name);
    for (const { messages, tools, model } of transcripts) {
      assert.deepEqual(messages, MESSAGES, name);
      assert.deepEqual([tools, model], described ? [TOOLS, "gpt-x"] : [undefined, undefined], name);
    }
  }
});

test("a log of calls gives each episode once, with its last reply however that was kept", async () => {
  const completion = (message) => ({ object: "chat.completion", choices: [{ index: 0, message }] });
  const dumped = (message) => ({ refusal: null, function_call: null, tool_calls: null, ...message });
  const forms = [completion, dumped, (message) => JSON.stringify(completion(message))];
  const files = [
    ...forms.map((form) =>
      lines([1, 4].map((i) => ({ messages: WIRE.slice(0, i), response: form(WIRE[i]) }))),
    ),
    lines([{ messages: WIRE.slice(0, 4), response: WIRE[4].content }]),
  ].map((content, i) => saved(`calls ${i}.jsonl`, content));
  const exchange = { request: { messages: WIRE.slice(0, 4) }, response: completion(WIRE[4]) };
  for (const file of [...files, saved("exchange.json", JSON.stringify(exchange, null, 2))]) {
    const transcripts = await readTranscripts(file);
    assert.deepEqual(
      transcripts.map(({ messages }) => messages),
      [MESSAGES],
      file,
    );
  }
  const failed = lines([{ messages: WIRE, response: { error: "overloaded" } }]);
  assert.match((await readTranscripts(saved("failed.jsonl", failed)))[0].notes[0], /holds no message/);
});

test("items of the Responses API are read as a chat", async () => {
  const items = [
    { role: "user", content: [{ type: "input_text", text: "List the files." }] },
    { type: "reasoning", id: "rs_1", summary: [] },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "bash", arguments: '{"command": "ls"}' },
    { type: "function_call_output", call_id: "c1", output: '{"error": 1}' },
    MESSAGES[3],
    { type: "message", role: "assistant", content: [{ type: "output_text", text: MESSAGES[4].content }] },
  ];
  const [input, output] = [items.slice(0, -1), items.slice(-1)];
  const files = {
    "items.json": JSON.stringify(items),
    "items.jsonl": lines(items),
    "call.json": JSON.stringify({ input, output }),
    "call.jsonl": lines([{ request: { input }, response: { object: "response", output } }]),
  };
  for (const [name, content] of Object.entries(files)) {
    const [{ messages, notes }] = await readTranscripts(saved(name, content));
    assert.deepEqual(messages, MESSAGES, name);
    assert.match(notes[0], /reasoning were left out/, name);
  }

  const custom = { type: "custom_tool_call", call_id: "c2", name: "sh", input: "pwd" };
  const request = { instructions: "Be brief.", input: "Go.", previous_response_id: "resp_0" };
  const chained = lines([{ request, response: { output: [items[2], custom] } }]);
  const [{ messages, notes }] = await readTranscripts(saved("chained.jsonl", chained));
  const toolCalls = [...MESSAGES[1].toolCalls, { id: "c2", name: "sh", arguments: { input: "pwd" } }];
  assert.deepEqual(messages, [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Go." },
    { role: "assistant", content: "", toolCalls },
  ]);
  assert.match(notes[0], /up to resp_0 were kept by the server/);
});

test("conversations that open alike stay apart", async () => {
  const call = (i, fields) => ({ ...fields, messages: WIRE.slice(0, i), response: WIRE[i] });
  const logs = [
    [
      [call(1, { session_id: "a" }), call(4, { session_id: "b" })],
      [2, 5],
    ],
    [
      [call(1), call(1), call(4)],
      [2, 5],
    ],
    [
      [call(1), call(4), call(1)],
      [5, 2],
    ],
    [
      [call(1), call(1), call(4), call(4)],
      [5, 5],
    ],
  ];
  for (const [calls, lengths] of logs) {
    const transcripts = await readTranscripts(saved("alike.jsonl", lines(calls)));
    assert.deepEqual(
      transcripts.map(({ messages }) => messages.length),
      lengths,
    );
  }
});

test("a message's text is found under its usual names, and is never empty in silence", async () => {
  for (const header of ["role,text", "Speaker,Message", "role,content"]) {
    const [{ messages }] = await readTranscripts(saved("chat.csv", `${header}\nuser, Hi\nassistant,Hello\n`));
    assert.deepEqual(
      messages,
      [
        { role: "user", content: "Hi" },
        { role: "assistant", content: "Hello" },
      ],
      header,
    );
  }
  await assert.rejects(
    readTranscripts(saved("chat.csv", "role,said\nuser,Hi\n")),
    /no message has any text, under content/,
  );
});

test("an empty conversation is left out aloud, and the others are kept", async () => {
  for (const records of [
    [[], WIRE],
    [{ messages: [] }, { messages: WIRE }],
    [{ messages: null }, { messages: WIRE }],
  ]) {
    const warnings = [];
    const transcripts = await readTranscripts(saved("gap.jsonl", lines(records)), {
      onWarning: (text) => warnings.push(text),
    });
    assert.deepEqual(
      transcripts.map(({ messages }) => messages),
      [MESSAGES],
    );
    assert.match(warnings.join(), /"gap.jsonl 1" is empty/);
  }
});

test("the command writes over no file of another kind", async () => {
  const [log, other] = [saved("own.json", JSON.stringify(WIRE)), saved("other.json", "[1]")];
  for (const out of [log, other]) {
    assert.match((await runCli(["replay", log, "--out", out])).stderr, /is left alone/);
  }
  assert.equal(readFileSync(other, "utf8"), "[1]");
});

test("a log that is too large is refused by its size", async () => {
  const path = saved("large.jsonl", "[");
  truncateSync(path, 277e6);
  await assert.rejects(readTranscripts(path), /large.jsonl: it is 277 MB/);
});

test("Anthropic's messages are read with their system prompt, tools, calls and results", async () => {
  const text = (text) => ({ type: "text", text });
  const thinking = { type: "thinking", thinking: "Hm.", signature: "x" };
  const image = { type: "image", source: { type: "base64", data: "AAAA" } };
  const messages = [
    { role: "user", content: "List the files." },
    {
      role: "assistant",
      content: [thinking, { type: "tool_use", id: "c1", name: "bash", input: { command: "ls" } }],
    },
    {
      role: "user",
      content: [
        { type: "tool_result", tool_use_id: "c1", content: [text('{"error": 1}'), image] },
        text("Not your fault."),
      ],
    },
    { role: "assistant", content: [text(MESSAGES[4].content)] },
  ];
  const tools = [{ name: "bash", description: "Runs it.", input_schema: { type: "object" } }];
  const request = (end, system = "Be brief.") => ({ system, tools, messages: messages.slice(0, end) });
  const files = {
    "whole.json": JSON.stringify([request(4)]),
    "blocks.json": JSON.stringify(
      request(4, [{ ...text("Be brief."), cache_control: { type: "ephemeral" } }]),
    ),
    "batch.jsonl": lines([{ custom_id: "a", params: request(4) }]),
    "calls.jsonl": lines(
      [1, 3].map((i) => ({ request: request(i), response: { type: "message", ...messages[i] } })),
    ),
    "contents.jsonl": lines([1, 3].map((i) => ({ ...request(i), response: messages[i].content }))),
  };
  for (const [name, content] of Object.entries(files)) {
    const transcripts = await readTranscripts(saved(name, content));
    assert.deepEqual(
      transcripts.map(({ messages, tools }) => [messages, tools]),
      [[[{ role: "system", content: "Be brief." }, ...MESSAGES], TOOLS]],
      name,
    );
    assert.match(transcripts[0].notes.join(), /thinking.*image/, name);
  }
});

test("Inspect's logs hold what Inspect itself reads from them", async () => {
  const fixture = (name) => fileURLToPath(new URL(`../fixtures/interpret/inspect/${name}`, import.meta.url));
  const samples = JSON.parse(readFileSync(fixture("expected.json"), "utf8")).filter(({ id }) => id === "fix");
  for (const name of ["build.eval", "build.json"]) {
    const warnings = [];
    const transcripts = await readTranscripts(fixture(name), { onWarning: (text) => warnings.push(text) });
    assert.deepEqual(
      transcripts.map(({ id, model }) => [id, model]),
      [
        ["fix", "mockllm/model"],
        ["fix, epoch 2", "mockllm/model"],
      ],
    );
    assert.equal(warnings.length, 2);
    transcripts.forEach(({ messages, tools }, i) => {
      assert.deepEqual(
        messages.map(({ role, content, toolCalls = [] }) => [role, content, toolCalls.map(Object.values)]),
        samples[i].messages.map(({ role, text, error, calls }) => [
          role,
          error ? `Error: ${error}` : text,
          calls,
        ]),
      );
      assert.equal(messages[3].toolCallId, messages[2].toolCalls[0].id);
      assert.deepEqual(
        tools.map(({ name, description }) => [name, description]),
        samples[i].tools,
      );
    });
  }
  const archive = readFileSync(fixture("build.eval"));
  await assert.rejects(
    readTranscripts(saved("cut.eval", archive.subarray(0, 5000))),
    /log of Inspect: it is truncated/,
  );
  archive[archive.indexOf("fix_epoch_1.json") + 500] ^= 1;
  await assert.rejects(
    readTranscripts(saved("flipped.eval", archive)),
    /fix_epoch_1.json does not (match|unpack)/,
  );
});

test("what cannot be read is noted, or refused with its place", async () => {
  const odd = [
    { role: "developer", content: [{ type: "image_url" }, { type: "text", text: "Look." }] },
    { role: "assistant", function_call: { name: "bash", arguments: "{oops" } },
    { role: "function", content: { code: 1 } },
  ];
  const [{ messages, notes }] = await readTranscripts(saved("odd.json", JSON.stringify({ messages: odd })));
  assert.deepEqual(messages, [
    { role: "system", content: "Look." },
    { role: "assistant", content: "", toolCalls: [{ name: "bash", arguments: { unparsed: "{oops" } }] },
    { role: "tool", content: '{"code":1}' },
  ]);
  assert.match(notes.join(" "), /image_url.*unparsed.*does not list the tools/);
  const refused = [
    [
      lines([{ id: "a", messages: [WIRE[0], { role: "robot" }] }]),
      /conversation "a", message 1: its role is robot/,
    ],
    [lines([{ prompt: "Hi", answer: "Hello" }]), /messages/],
    [`${lines([{ messages: WIRE }])}\n{"messages": [`, /line 2/],
    ["", /empty/],
  ];
  for (const [content, reason] of refused)
    await assert.rejects(readTranscripts(saved("bad.jsonl", content)), reason);
  await assert.rejects(readTranscripts(join(scratch, "missing.json")), /no such file/);
});

test("a collapse needs five attempts and entropy 1.5 SD above the first four", () => {
  const baseline = [1, 2, 3, 2];
  const threshold = 2 + 1.5 * Math.sqrt(2 / 3);
  assert.deepEqual(collapsePoints([...baseline, threshold - 0.01, threshold + 0.01, 0, 9]), [5, 7]);
  assert.deepEqual(collapsePoints([1, 1, 1, 9]), []);
  assert.deepEqual(collapsePoints([0.1, 0.1, 0.1, 0.1, 0.1]), []);
  assert.deepEqual(collapsePoints([1, 2, 9], { attempts: 3 }), [2]);
});

for (const family of ["granite", "qwen3_5"]) {
  test(`a replay on ${family} reads what generation reads at each token`, async (t) => {
    const model = await loadFor(t, withContext(family, 1024));
    const probe = {
      name: "p",
      hook: "blocks.1.hook_resid_post",
      direction: randomVector(model.info.shape.width, 1),
      bias: 2,
    };
    const log = { messages: MESSAGES, tools: TOOLS, model: "gpt-x" };
    const { turns, focus, notes } = await replay(model, log, { probes: [probe], thinking: false });
    assert.match(notes[0], /did not write this text; gpt-x did/);
    assert.deepEqual([focus.message, focus.tokens.join("").trim()], [3, MESSAGES[3].content]);
    assert.deepEqual(
      turns.map(({ message, attention }) => [message, Boolean(attention)]),
      [
        [1, false],
        [4, true],
      ],
    );

    const { tokens, entropy, probes, attention, attended } = turns[1];
    assert.equal(tokens.join(""), MESSAGES[4].content);
    assert.ok(tokens.length > 50, "the turn should span several chunks");
    const { ids } = await model.capture(MESSAGES, { hooks: [probe.hook], tools: TOOLS, thinking: false });
    const place = (message) =>
      model.capture(MESSAGES, { hooks: [probe.hook], tools: TOOLS, thinking: false, span: { message } });
    const [asked, answered] = [await place(3), await place(4)];
    const to = { from: asked.from, to: asked.from + asked.ids.length };
    const read = ["entropy", probe, { name: "a", hook: focus.hook, to }];
    for (const k of [0, 1, 47, 48, tokens.length - 1]) {
      const { readOuts } = await model.generate(
        { ids: ids.slice(0, answered.from + k) },
        { maxTokens: 1, read },
      );
      assertClose(
        [entropy[k], probes.p[k], attention[k]],
        [...readOuts.entropy, ...readOuts.p, ...readOuts.a],
        1e-4,
      );
    }
    assertClose([attended.sum, mean(attended.byHead)], Array(2).fill(mean(attention.slice(-50))), 1e-6);

    const { activations } = await model.capture(
      { ids },
      { hooks: ["logits"], span: { from: to.from - 1, to: to.from } },
    );
    const { data } = activations.logits;
    const surprisal = Math.log(data.reduce((sum, logit) => sum + Math.exp(logit), 0)) - data[asked.ids[0]];
    assertClose([focus.surprisal[0]], [surprisal], 1e-4);
  });
}

for (const family of ["granite", "qwen3_5"]) {
  test(`each replayed turn on ${family} divides its attention as one pass over its own context does`, async (t) => {
    const model = await loadFor(t, withContext(family, 1024));
    const more = [
      { role: "user", content: "" },
      { role: "user", content: "Thanks." },
      { role: "assistant", content: "Bye." },
    ];
    const messages = [...MESSAGES, ...more];
    const { turns, focus } = await replay(model, { messages, tools: TOOLS }, { thinking: false });
    assert.equal(turns.length, 3);
    for (const { message, tokens, attentionShares } of turns) {
      const capture = (options) =>
        model.capture(messages.slice(0, message + 1), {
          hooks: [focus.hook],
          tools: TOOLS,
          thinking: false,
          ...options,
        });
      const { from } = await capture({ span: { message } });
      const { activations } = await capture({ span: { from: from - 1, to: from - 1 + tokens.length } });
      const { shape, data } = activations[focus.hook];
      const share = (start, end) =>
        data.reduce((sum, weight, i) => sum + (i % shape[2] >= start && i % shape[2] < end ? weight : 0), 0) /
        (shape[0] * shape[1]);
      const expected = [];
      for (const [i, { content, toolCalls }] of messages.slice(0, message).entries()) {
        const place = (content || toolCalls) && (await capture({ span: { message: i } }));
        expected.push(place ? share(place.from, place.from + place.ids.length) : 0);
      }
      assertClose(
        [...attentionShares.messages, attentionShares.own],
        [...expected, share(from, Infinity)],
        1e-4,
      );
      assert.ok(expected[0] > 0 && attentionShares.template > 0);
    }
  });
}

test("a replay says who wrote the text, and a model without tools reads calls as text", async (t) => {
  const model = await loadFor(t, tinyPath("granite"));
  assert.deepEqual(
    (await replay(model, { messages: MESSAGES, model: `Owner/${model.info.id.toUpperCase()}` })).notes,
    [],
  );
  const toolless = { ...model, info: { ...model.info, capabilities: ["internals", "score"] } };
  for (const method of ["capture", "score"]) toolless[method] = model[method].bind(model);
  const { notes, turns } = await replay(toolless, MESSAGES);
  assert.match(notes.join(" "), /does not say that .* wrote.*as plain text/);
  assert.equal(turns[0].tokens.join(""), '{"name":"bash","arguments":{"command":"ls"}}');
  await assert.rejects(replay(model, [{ messages: MESSAGES }]), /one transcript/);
  await assert.rejects(replay(model, MESSAGES.slice(0, 1)), /no turn by the assistant/);
  await assert.rejects(replay(model, MESSAGES, { focus: 4 }), /0 to 3, not 4/);
  await assert.rejects(
    replay(scriptedModel(undefined, { info: { capabilities: [] } }), MESSAGES),
    /activations/,
  );
});

test("the chance of a call is how often sampled turns open with one", async (t) => {
  const model = await loadFor(t, tinyPath("granite"));
  const [messages, hook] = [MESSAGES.slice(0, 4), "blocks.1.hook_resid_post"];
  // A random model hardly ever calls, so its last state is replaced by the one most likely to.
  const patch = (seed) => {
    const data = randomVector(model.info.shape.width, seed);
    return { kind: "patch", hook, positions: "reply", values: { shape: [data.length], data } };
  };
  const options = (seed) => ({ tools: TOOLS, temperature: 0.3, steer: patch(seed) });
  const chances = await Promise.all(
    Array.from({ length: 150 }, (_, seed) => chanceOfCall(model, messages, options(seed))),
  );
  const chance = Math.max(...chances.filter((value) => value < 0.8));
  assert.ok(chance > 0.05, `the best chance is ${chance}`);
  const draw = (seed) =>
    model.generate(messages, { ...options(chances.indexOf(chance)), maxTokens: 1, seed });
  const replies = await Promise.all(Array.from({ length: 1000 }, (_, seed) => draw(seed)));
  const share = mean(replies.map(({ raw }) => Number(raw === "<tool_call>")));
  assertClose([share], [chance], 3 * Math.sqrt((chance * (1 - chance)) / 1000));
});

test("emotion probes find a planted code that words lack, and not one tied to the topic", async () => {
  const emotions = ["calm", "sorry", "alarmed"];
  const stories = Array.from({ length: 180 }, (_, i) => ({
    emotion: emotions[i % 3],
    topic: `t${Math.floor(i / 18)}`,
    text: `story ${i}`,
  }));
  const fitted = async (revision, place) => {
    const vector = (i) => {
      const random = seededRandom(i);
      return Float32Array.from({ length: 32 }, (_, k) => 5 + 0.2 * normal(random) + 2 * (k === place(i)));
    };
    const capture = (text, { hooks }) => ({
      activations: { [hooks[0]]: { data: vector(Number(text.slice(6))) } },
    });
    const model = scriptedModel(undefined, {
      capture,
      info: { revision, shape: { blocks: 8, attentionBlocks: [3, 6] } },
    });
    return { model, vector, probes: await emotionProbes(model, { stories }) };
  };
  const { model, vector, probes } = await fitted("planted", (i) => i % 3);
  assert.equal(probes.source.hook, "blocks.6.hook_resid_post");
  assert.equal(probes.accuracy.probes, 1);
  assert.ok(probes.accuracy.words < 0.5);
  for (const [k, { name, direction, bias }] of probes.readOuts.entries()) {
    const scores = stories.map((_, i) => vector(i).reduce((sum, x, j) => sum + x * direction[j], bias));
    assertClose([mean(scores), standardDeviation(scores)], [0, 1], 1e-4);
    assert.ok(name === emotions[k] && scores.every((score, i) => score > 0.3 === (i % 3 === k)), name);
  }
  assert.deepEqual(await emotionProbes(model, { stories }), probes);
  assert.equal(model.calls.length, stories.length, "the second call should come from the cache");

  const leaky = await fitted("by topic", (i) => 3 * Math.floor(i / 18) + (i % 3));
  assert.ok(leaky.probes.accuracy.probes < 0.5, String(leaky.probes.accuracy.probes));
});
