import assert from "node:assert/strict";
import { test } from "node:test";
import { parseReply } from "../../dist/model/text/index.js";

const properties = { a: { type: "integer" }, text: { type: "string" }, all: { type: "boolean" } };
const tools = [{ name: "add", parameters: { properties } }, { name: "now" }];
const add = { name: "add", arguments: { a: 1 } };
const now = { name: "now", arguments: {} };
const json = JSON.stringify;
const tagged = (body) => `<tool_call>\n${typeof body === "string" ? body : json(body)}\n</tool_call>`;
const llama = '{"name": "add", "parameters": {"a": 1}}';
const inTags = (name, values = {}) =>
  `<function=${name}>\n${Object.entries(values)
    .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
    .join("")}</function>`;
const script = "  echo '</parameter> </tool_call>'\n\n";
const tricky = { name: "add", arguments: { a: '</tool_call> } " \\ <tool_call> </think>' } };

const CASES = {
  "plain text, untouched": [" Paris.\n", { text: " Paris.\n" }],
  "thinking, then an answer": ["<think>\nHm.\n</think>\n\nYes.", { thinking: "Hm.", text: "Yes." }],
  "cut off inside its thinking": ["<think>\nThe answer is 4", { thinking: "The answer is 4" }],
  "a tag that is only mentioned": ["Write <think> first.", { text: "Write <think> first." }],
  "a call after the thinking": [`<think>Hm.</think>${tagged(add)}`, { thinking: "Hm.", toolCalls: [add] }],
  "a call inside the thinking": [`<think>${tagged(add)}</think>No.`, { thinking: tagged(add), text: "No." }],
  "two calls among prose": [
    `So.\n${tagged(add)}\n${tagged(now)}\nOk.`,
    { text: "So.\nOk.", toolCalls: [add, now] },
  ],
  "arguments as a string": [tagged({ name: "add", arguments: '{\n "a": 1\n}' }), { toolCalls: [add] }],
  "no arguments": [tagged({ name: "now" }), { toolCalls: [now] }],
  "no closing tag": [`<tool_call>${json(add)}`, { toolCalls: [add] }],
  "tags inside a string": [tagged(tricky), { toolCalls: [tricky] }],
  "a tool that was not offered": [tagged({ name: "x" }), { toolCalls: [{ name: "x", arguments: {} }] }],
  "broken JSON before a good call": [
    tagged('{"name": "add",') + tagged(now),
    { toolCalls: [now], malformedCalls: ['{"name": "add",'] },
  ],
  "cut off inside a call": ['So <tool_call>{"name": "a', { text: "So", malformedCalls: ['{"name": "a'] }],
  "arguments that are a list": [
    tagged('{"name":"add","arguments":[1]}'),
    { malformedCalls: ['{"name":"add","arguments":[1]}'] },
  ],
  "arguments under another key": [
    tagged('{"name":"add","a":1}'),
    { malformedCalls: ['{"name":"add","a":1}'] },
  ],
  "Qwen3.5's calls": [
    `So.\n\n${tagged(inTags("add", { a: 1 }))}\n${tagged(inTags("now"))}`,
    { text: "So.", toolCalls: [add, now] },
  ],
  "Qwen3.5's values, typed by the schema": [
    tagged(inTags("add", { text: 12, all: "True", other: 3 })) + tagged(inTags("add", { text: script })),
    {
      toolCalls: [{ text: "12", all: true, other: "3" }, { text: script }].map((values) => ({
        name: "add",
        arguments: values,
      })),
    },
  ],
  "Qwen3.5's call cut off": [
    "<tool_call>\n<function=add>\n<parameter=a>\n1",
    { malformedCalls: ["<function=add>\n<parameter=a>\n1"] },
  ],
  "Qwen3.5's broken call before a good one": [
    tagged("<function=add>\n1\n</function>") + tagged(inTags("now")),
    { toolCalls: [now], malformedCalls: ["<function=add>\n1\n</function>"] },
  ],
  "Granite 3's list": [`<|tool_call|>${json([add, now])}`, { toolCalls: [add, now] }],
  "Llama's bare call": [llama, { toolCalls: [add] }],
  "Llama's tagged calls": [`<|python_tag|>${llama}; ${llama}`, { toolCalls: [add, add] }],
  "Llama's second call cut off": [`${llama}; {"na`, { toolCalls: [add], malformedCalls: ['; {"na'] }],
  "Llama's function tag": ['<function=add>{"a": 1}</function>', { toolCalls: [add] }],
  "JSON that is an answer": ['{"name": "Ada"}', { text: '{"name": "Ada"}' }],
  "Mistral's list": [
    `[TOOL_CALLS] ${json([{ ...add, id: "abc123xyz" }])}`,
    { toolCalls: [{ ...add, id: "abc123xyz" }] },
  ],
  "Mistral's named calls": [
    '[TOOL_CALLS]add[ARGS]{"a": 1}[TOOL_CALLS]now[CALL_ID]abc123xyz[ARGS]{}',
    { toolCalls: [add, { ...now, id: "abc123xyz" }] },
  ],
};

for (const [name, [raw, expected]] of Object.entries(CASES)) {
  test(`parses a reply: ${name}`, () => {
    assert.deepEqual(parseReply(raw, { tools }), {
      text: "",
      toolCalls: [],
      malformedCalls: [],
      ...expected,
    });
  });
}

test("a reply may start inside its thinking", () => {
  const closed = parseReply("Hm.</think> Yes.", { thinkingOpen: true });
  assert.deepEqual([closed.thinking, closed.text], ["Hm.", "Yes."]);
  assert.equal(parseReply("It is 4", { thinkingOpen: true }).text, "");
});

test("bare JSON is text when no tools were offered", () => {
  assert.equal(parseReply(llama).text, llama);
});

test("a reply cut off anywhere yields no call but the whole ones", () => {
  const raw = tagged(tricky) + tagged(add);
  for (let end = 0; end <= raw.length; end++) {
    const { toolCalls } = parseReply(raw.slice(0, end), { tools });
    assert.deepEqual(toolCalls, [tricky, add].slice(0, toolCalls.length));
  }
});

test("Qwen3.5's values take their types from anyOf and enum too", () => {
  const optional = (type) => ({ anyOf: [{ type }, { type: "null" }] });
  const properties = { a: optional("integer"), b: optional("string"), c: { enum: [1, 2] }, d: {} };
  const tools = [{ name: "add", parameters: { type: "object", properties } }];
  const { toolCalls } = parseReply(tagged(inTags("add", { a: 1, b: 1, c: 1, d: 1 })), { tools });
  assert.deepEqual(toolCalls[0].arguments, { a: 1, b: "1", c: 1, d: "1" });
});
