import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { assistant, codecOf, fixture, readFixture, user } from "./codecs.mjs";

// Made by test/oracles/token_ids.py.
for (const name of ["granite", "smollm2", "granite-3.3", "smollm3", "tiny", "metaspace", "prepend"]) {
  describe(`the ${name} tokenizer`, () => {
    const expected = readFixture(`text/${name}.json`);
    let codec;
    before(async () => (codec = await codecOf(expected.model ?? fixture(expected.folder))));

    for (const { name, messages, tools, thinking, ids } of expected.chats) {
      test(`gives Python's ids for a chat: ${name}`, () => {
        assert.deepEqual(codec.encodePrompt(messages, { tools, thinking }).ids, ids);
      });
    }

    test("gives the Rust library's ids for awkward texts", () => {
      for (const [text, ids] of expected.texts) {
        assert.deepEqual(codec.encodePrompt({ text }).ids, ids, JSON.stringify(text));
      }
    });

    test("gives a continuation back unchanged, whole or streamed", () => {
      for (const [text] of expected.texts) {
        const ids = codec.encodeContinuation(text);
        const decoder = codec.decoder();
        assert.equal(codec.pieces(ids).join(""), text);
        assert.equal(ids.map((id) => decoder.push(id)).join("") + decoder.flush(), text);
      }
    });

    test("keeps the spelling of every control token as text", () => {
      const chat = (text) =>
        codec.encodePrompt([user(text), assistant(text), user(text)], { prefill: text }).ids;
      const controls = chat("a").filter(codec.isSpecial);
      const spelled = codec.pieces(controls).join(" ");
      assert.ok(controls.length > 3);
      assert.deepEqual(chat(spelled).filter(codec.isSpecial), controls);
      assert.equal(codec.pieces(chat(spelled)).join("").split(spelled).length - 1, 4);
      assert.ok(!codec.encodeContinuation(spelled).some(codec.isSpecial));
      assert.ok(!codec.encodePrompt({ text: spelled }).ids.slice(1).some(codec.isSpecial));
    });

    test("locates each message, though its words also stand elsewhere", () => {
      const messages = [user("user"), assistant("日本語 😀"), user("user")];
      const { ids, locate } = codec.encodePrompt(messages);
      const spans = messages.map((_, message) => locate({ message }));
      const texts = spans.map(({ from, to }) => codec.pieces(ids.slice(from, to)).join("").trim());
      assert.deepEqual(texts, ["user", "日本語 😀", "user"]);
      assert.ok(spans[0].to < spans[1].from && spans[1].to < spans[2].from);
      assert.deepEqual(locate({ text: "user" }), spans[2]);
      assert.deepEqual(locate({ text: "日本語 😀" }), spans[1]);
    });
  });
}
