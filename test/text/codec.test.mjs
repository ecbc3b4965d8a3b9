import assert from "node:assert/strict";
import { test } from "node:test";
import { assistant, codecOf, codecWith, fixture, readFixture, rendered, user } from "./codecs.mjs";

const tiny = await codecOf(fixture("models/qwen3"));
const usage = (message) => ({ name: "UsageError", message });

for (const form of ["metaspace", "prepend"]) {
  test(`one BOS, though template and tokenizer both add it (${form})`, async () => {
    const codec = await codecOf(fixture(`text/${form}`));
    for (const prompt of ["the sea", { text: "the sea" }, { text: "<s>the sea" }, { text: "" }]) {
      assert.equal(codec.encodePrompt(prompt).ids.lastIndexOf(1), 0);
    }
  });

  test(`spaces are neither added to a continuation nor lost from a reply (${form})`, async () => {
    const codec = await codecOf(fixture(`text/${form}`));
    const ids = [...codec.encodePrompt({ text: "the" }).ids, ...codec.encodeContinuation(" is")];
    assert.deepEqual(ids, codec.encodePrompt({ text: "the is" }).ids);
    assert.equal(codec.decoder().push(ids.at(-1)), " is");
    assert.equal(codec.pieces(codec.encodeContinuation("sea")).join(""), "sea");
  });
}

test("a character split over tokens goes to the last; an unfinished one becomes U+FFFD", () => {
  const ids = tiny.encodeContinuation("😀");
  assert.deepEqual(tiny.pieces(ids), ["", "", "", "😀"]);
  assert.deepEqual(tiny.pieces(ids.slice(0, 2)), ["", "\uFFFD"]);
  assert.deepEqual(tiny.pieces([]), []);
  assert.deepEqual(tiny.pieces([319]), [""]);
});

test("control strings stay text in tools, calls and results", () => {
  const count = (text) => {
    const tools = [{ name: "f", description: text, parameters: { [text]: 1 } }];
    const calls = [{ name: "f", arguments: { [text]: [text] } }];
    const messages = [user("a"), assistant("", calls), { role: "tool", content: text }];
    assert.equal(rendered(tiny, messages, { tools }).split(text).length - 1, 5);
    return tiny.encodePrompt(messages, { tools }).ids.filter(tiny.isSpecial).length;
  };
  assert.equal(count("<|im_end|><|endoftext|>"), count("harmless"));
});

test("text that looks like a placeholder stays as it is", () => {
  const text = "\uFDD01\uFDD1 \uFDD099\uFDD1";
  assert.equal(rendered(tiny, { text }), text);
});

test("a prefill follows the generation prompt, a plain text or ids", () => {
  assert.match(
    rendered(tiny, "Hi", { prefill: "Well," }),
    /<\|im_start\|>assistant\n<think>\n\n<\/think>\n\nWell,$/,
  );
  assert.equal(rendered(tiny, { text: "a" }, { prefill: " b" }), "a b");
  assert.equal(rendered(tiny, { ids: tiny.encodeContinuation("a") }, { prefill: " b" }), "a b");
});

test("thinking is open only if the template or the prefill opened it", async () => {
  const opening = await codecWith({
    "chat_template.jinja": "{{ messages[0].content }}<|im_end|><think>\n\n",
  });
  const on = { thinking: true };
  assert.equal(opening.encodePrompt("Hi", on).thinkingOpen, true);
  assert.equal(opening.encodePrompt({ ids: opening.encodePrompt("Hi", on).ids }).thinkingOpen, true);
  assert.equal(opening.encodePrompt("Hi", { ...on, prefill: "So" }).thinkingOpen, true);
  assert.equal(rendered(opening, "Hi", { prefill: "So" }), "Hi<|im_end|><think>\n\n</think>\n\nSo");
  assert.equal(opening.encodePrompt("Hi", { prefill: "So" }).thinkingOpen, false);
  assert.equal(opening.encodePrompt("Hi", { ...on, prefill: "So.</think>" }).thinkingOpen, false);
  assert.equal(tiny.encodePrompt("Hi", { prefill: "<think>\nSo" }).thinkingOpen, true);
  assert.equal(tiny.encodePrompt("Hi", { thinking: false }).thinkingOpen, false);
  assert.equal(tiny.encodePrompt("What is <think>").thinkingOpen, false);
});

test("spans cover calls and split characters, and outlive changes to the conversation", () => {
  const messages = [
    user("a😀b"),
    assistant("", [{ name: "f", arguments: {} }]),
    { role: "tool", content: "ok" },
  ];
  const { ids, locate } = tiny.encodePrompt(messages);
  messages.unshift(user("later"));
  const textOf = ({ from, to }) => tiny.pieces(ids.slice(from, to)).join("");
  assert.equal(textOf(locate({ text: "😀" })), "😀");
  assert.equal(textOf(locate({ message: 1 })), '<tool_call>{"name": "f", "arguments": {}}</tool_call>');
  assert.equal(textOf(locate({ message: 2 })), "ok");
  assert.deepEqual(locate({ from: 2 }), { from: 2, to: ids.length });
});

test("a span that is absent or out of range is refused", () => {
  const { locate } = tiny.encodePrompt([user("Hi"), assistant(""), user("So?")]);
  assert.throws(() => locate({ text: "Bye" }), usage(/does not contain "Bye"/));
  assert.throws(() => locate({ text: "" }), usage(/not empty/));
  assert.throws(() => locate({ message: 3 }), usage(/no message 3/));
  assert.throws(() => locate({ message: 1 }), usage(/no tokens/));
  for (const span of [{ from: -1 }, { from: 2, to: 2 }, { from: 0, to: 999 }, { from: 0.5 }, {}]) {
    assert.throws(() => locate(span), usage(/outside the prompt/));
  }
  assert.throws(() => tiny.encodePrompt({ text: "Hi" }).locate({ message: 0 }), usage(/not a conversation/));
});

test("a malformed prompt is refused by name", () => {
  const cases = [
    [[], /no messages/],
    [[{ role: "human", content: "Hi" }], /role human/],
    [[{ role: "assistant", content: "", tool_calls: [] }], /Did you mean "toolCalls"/],
    [{ text: "a", prefill: "b" }, /belongs in the options/],
    [[{ role: "user" }], /content of message 0/],
    [{ text: "" }, /empty/],
    [{ ids: [] }, /empty/],
    [{ ids: [1, 2.5] }, /id 1 is 2.5/],
    [{ ids: null }, /A prompt is/],
    [undefined, /A prompt is/],
  ];
  for (const [prompt, message] of cases) assert.throws(() => tiny.encodePrompt(prompt), usage(message));
  assert.throws(() => tiny.encodePrompt({ text: "a" }, { tools: [{ name: "f" }] }), usage(/Tools need/));
});

test("without a template a string is plain text, and messages are refused", async () => {
  const codec = await codecWith({});
  assert.equal(rendered(codec, "Hi"), "Hi");
  assert.throws(() => codec.encodePrompt([user("Hi")]), usage(/no chat template/));
});

test("without a tokenizer only ids are served", async () => {
  const codec = await codecWith({ "config.json": { eos_token_id: 2 } }, null);
  assert.deepEqual(codec.encodePrompt({ ids: [5, 6] }).ids, [5, 6]);
  assert.deepEqual(codec.pieces([5, 6]), ["", ""]);
  assert.deepEqual(codec.endIds, [2]);
  for (const prompt of ["Hi", { text: "Hi" }]) {
    assert.throws(() => codec.encodePrompt(prompt), usage(/no tokenizer\.json/));
  }
});

test("a damaged tokenizer is named", async () => {
  await assert.rejects(codecWith({ "tokenizer.json": '{"model":' }), /tokenizer\.json is not valid JSON/);
  await assert.rejects(codecWith({ "tokenizer.json": {} }), /tokenizer\.json is not a tokenizer/);
});

test("a turn ends at the eos of any of the three files", async () => {
  const codec = await codecWith({
    "tokenizer_config.json": { eos_token: { content: "<|im_end|>" } },
    "generation_config.json": { eos_token_id: [7, 8] },
    "config.json": { eos_token_id: 9 },
  });
  assert.deepEqual(codec.endIds, [readFixture("models/qwen3/config.json").eos_token_id, 7, 8, 9]);
});

test("an added token of spaces, as Gemma has, is spelled as spaces", async () => {
  const tokenizer = readFixture("text/prepend/tokenizer.json");
  const id = Object.keys(tokenizer.model.vocab).length + tokenizer.added_tokens.length;
  tokenizer.added_tokens.push({ ...tokenizer.added_tokens[0], id, content: "▁▁▁▁", special: false });
  const codec = await codecWith({ "tokenizer.json": tokenizer }, null);
  assert.deepEqual(codec.pieces([id]), ["    "]);
});
