// Each small template here has one habit of a published one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parseReply } from "../../dist/model/text/index.js";
import { assistant, codecOf, codecWith, fixture, readFixture, rendered, user } from "./codecs.mjs";

const withTemplate = (source) => codecWith({ "chat_template.jinja": source });
const each = (body, start = "") => `${start}{% for m in messages %}${body}{% endfor %}`;
const TURN = "({{ m.role }}:{{ m.content }})";
const TOOLS = "{% if tools %}[{{ tools[0].function.name }}]{% endif %}";

const system = (content) => ({ role: "system", content });
const result = (content, toolCallId) => ({ role: "tool", content, toolCallId });
const call = (a, id) => ({ id, name: "f", arguments: { a } });
const tools = [{ name: "f" }];

test("without a system role, as in Gemma 2, its text opens the first user turn", async () => {
  const refuses = each(
    `{% if m.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}${TURN}`,
  );
  const ignores = each(`{% if m.role != 'system' %}${TURN}{% endif %}`);
  for (const source of [refuses, ignores]) {
    const codec = await withTemplate(source);
    const chat = [system("Rules"), user("One"), assistant("Two"), user("Three")];
    assert.equal(rendered(codec, chat), "(user:Rules\n\nOne)(assistant:Two)(user:Three)");
    const { ids, locate } = codec.encodePrompt(chat);
    const textOf = ({ from, to }) => codec.pieces(ids.slice(from, to)).join("");
    assert.deepEqual(
      [0, 1].map((message) => textOf(locate({ message }))),
      ["Rules", "One"],
    );
  }
});

test("a system message that only a last user turn carries, as in Mistral Nemo, is always carried", async () => {
  const lead =
    "{% if loop.last and m.role == 'user' and messages[0].role == 'system' %}{{ messages[0].content }}+{% endif %}";
  const codec = await withTemplate(each(`{% if m.role != 'system' %}${lead}${TURN}{% endif %}`));
  assert.equal(rendered(codec, [system("Rules"), user("One")]), "Rules+(user:One)");
  assert.equal(
    rendered(codec, [system("Rules"), user("One"), assistant("Two")]),
    "(user:Rules\n\nOne)(assistant:Two)",
  );
});

test("whatever else a template would drop is refused", async () => {
  const firstSystemOnly = await withTemplate(
    each(`{% if m.role != 'system' or loop.first %}${TURN}{% endif %}`, TOOLS),
  );
  assert.throws(() => firstSystemOnly.encodePrompt([user("a"), assistant("b"), system("c"), user("d")]), {
    name: "UsageError",
    message: /would leave out message 2, whose role is system/,
  });
  assert.throws(
    () => firstSystemOnly.encodePrompt([user("a"), assistant("", [call(1)]), result("r")], { tools }),
    {
      capability: "tools",
      message: /would leave out the tool calls of message 1/,
    },
  );
});

test("one call a turn and no words beside it, as in Llama 3, loses neither calls nor words", async () => {
  const single = "{% if m.tool_calls | length != 1 %}{{ raise_exception('One call') }}{% endif %}";
  const calls = `${single}({{ m.tool_calls[0].function.name }} {{ m.tool_calls[0].function.arguments.a }})`;
  const codec = await withTemplate(each(`{% if m.tool_calls %}${calls}{% else %}${TURN}{% endif %}`, TOOLS));
  const chat = [
    user("Go"),
    assistant("Both.", [call(1, "x"), call(2, "y")]),
    result("r2", "y"),
    result("r1", "x"),
  ];
  assert.equal(rendered(codec, chat, { tools }), "[f](user:Go)(assistant:Both.)(f 1)(tool:r1)(f 2)(tool:r2)");
});

test("a user may speak after a tool's result, though Mistral's count of turns objects", async () => {
  const check =
    "{% if m.role == 'user' and not loop.first and loop.previtem.role != 'assistant' %}{{ raise_exception('Roles must alternate') }}{% endif %}";
  const codec = await withTemplate(
    each(`${check}${TURN}{% if m.tool_calls %}{{ m.tool_calls[0].function | tojson }}{% endif %}`, TOOLS),
  );
  assert.match(
    rendered(codec, [user("Go"), assistant("", [call(1)]), result("r"), user("Stop")]),
    /\(tool:r\)\(user:Stop\)$/,
  );
  assert.throws(() => codec.encodePrompt([user("a"), user("b")]), /must alternate/);
});

for (const [name, opener] of [
  ["granite-3.3", "<|tool_call|>"],
  ["smollm3", "<tool_call>"],
]) {
  test(`${name}: a call in the history opens with its token, and reads back as itself`, async () => {
    const codec = await codecOf(readFixture(`text/${name}.json`).model);
    const calls = [{ name: "f", arguments: { a: 'x, "y"\n', b: [1, {}] } }];
    const { ids, locate } = codec.encodePrompt([user("Go"), assistant("", calls), result("r")], { tools });
    const { from, to } = locate({ message: 1 });
    const pieces = codec.pieces(ids.slice(from, to));
    assert.equal(
      pieces.find((piece) => piece.trim()),
      opener,
    );
    assert.deepEqual(parseReply(pieces.join("")).toolCalls, calls);
  });
}

test("Granite 3.3 thinks when asked, with a system message too, and its answer loses its tags", async () => {
  const codec = await codecOf(readFixture("text/granite-3.3.json").model);
  const chat = [system("Be brief."), user("Hi")];
  assert.match(rendered(codec, chat, { thinking: true }), /Be brief\.\n.*between <think><\/think>/s);
  assert.doesNotMatch(rendered(codec, chat), /think/);
  assert.throws(() => codec.encodePrompt("Hi", { thinking: true, tools }), /does not ask it to think/);
  assert.equal(parseReply("<think>Hm.</think><response>Yes.</response>").text, "Yes.");
});

test("the token that ends the template's turn stops a reply, though no config lists it", async () => {
  const codec = await withTemplate(each("<|im_start|>{{ m.content }}<|im_end|>\n"));
  assert.deepEqual(codec.pieces(codec.endIds), ["<|im_end|>"]);
  assert.deepEqual((await withTemplate(each(TURN))).endIds, []);
});

test("an edited template has another fingerprint", async () => {
  const [a, again, b] = await Promise.all([each(TURN), each(TURN), each(TURN, "!")].map(withTemplate));
  assert.deepEqual(a.fingerprint, again.fingerprint);
  assert.notEqual(a.fingerprint.chatTemplate, b.fingerprint.chatTemplate);
});

test("where replies start with a space, as Mistral's do, so do prefills and continuations", async () => {
  const codec = await codecOf(fixture("text/metaspace"));
  const written = codec.encodePrompt([user("Is it"), assistant("the sea")]).ids.slice(0, -1);
  assert.deepEqual(codec.encodePrompt("Is it", { prefill: "the sea" }).ids, written);
  const { ids, targets } = codec.encodePrompt("Is it").continuedBy(["the sea", " the sea"]);
  for (const own of targets) assert.deepEqual([...ids, ...own], written);
});
