import assert from "node:assert/strict";
import { test } from "node:test";
import { assistant, codecWith, rendered, user } from "./codecs.mjs";

const echo = (label) => `${label}:{{ messages[0].content }}`;
const withTemplate = (source, base) => codecWith({ "chat_template.jinja": source }, base);
/** A template that also writes the whole conversation, so that it drops nothing; `before` leaves that part off. */
const whole = (source) => `${source}¦{{ messages | tojson }}`;
const before = (...args) => rendered(...args).split("¦")[0];
const tools = [{ name: "f" }];

test("a template is found wherever repositories keep it", async () => {
  const inConfig = { "tokenizer_config.json": { chat_template: echo("config") } };
  const layouts = {
    config: inConfig,
    file: { ...inConfig, "chat_template.jinja": echo("file") },
    json: { "chat_template.json": { chat_template: echo("json") } },
  };
  for (const [label, files] of Object.entries(layouts)) {
    assert.equal(rendered(await codecWith(files), "Hi"), `${label}:Hi`);
  }
});

test("of named templates, tool_use serves when there are tools", async () => {
  const templates = [
    { name: "tool_use", template: whole("{{ tools[0].function.name }}") },
    { name: "default", template: echo("default") },
  ];
  const codec = await codecWith({ "tokenizer_config.json": { chat_template: templates } });
  assert.equal(rendered(codec, "Hi"), "default:Hi");
  assert.equal(before(codec, "Hi", { tools }), "f");
});

test("a template saved on Windows gives the same prompt", async () => {
  const codec = await withTemplate("\uFEFF{% if true %}\r\na\r\n{{ messages[0].content }}{% endif %}\r\n");
  assert.equal(rendered(codec, "Hi"), "a\nHi");
});

test("the date is fixed", async () => {
  const codec = await withTemplate(
    whole("{% if strftime_now is defined %}{{ strftime_now('%d %b %Y') }}{% endif %}"),
  );
  assert.equal(before(codec, "Hi"), "26 Jul 2024");
});

test("a template that would ignore tools is refused", async () => {
  const codec = await withTemplate(echo("plain"));
  const refusal = { name: "CapabilityError", capability: "tools" };
  assert.equal(codec.supportsTools, false);
  assert.throws(() => codec.encodePrompt("Hi", { tools }), refusal);
  assert.throws(
    () => codec.encodePrompt([user("Hi"), assistant("", [{ name: "f", arguments: {} }])]),
    refusal,
  );
  assert.equal(rendered(codec, "Hi", { tools: [] }), "plain:Hi");
});

test("a template's complaint is passed on, and a broken template spares plain text", async () => {
  const strict = await withTemplate("{{ raise_exception('Roles must alternate') }}");
  assert.throws(() => strict.encodePrompt("Hi"), { name: "UsageError", message: /Roles must alternate/ });
  const broken = await withTemplate("{% if %}");
  assert.throws(() => broken.encodePrompt("Hi"), /chat template cannot be read/);
  assert.equal(rendered(broken, { text: "Hi" }), "Hi");
});

test("absent tools and calls look as they do in Python", async () => {
  const codec = await withTemplate(
    whole(
      "{% if tools is none %}no tools{% endif %}{% if 'tool_calls' not in messages[1] %}, no calls{% endif %}",
    ),
  );
  assert.equal(before(codec, [user("Hi"), assistant("Hello", [])]), "no tools, no calls");
});

test("calls get ids of nine characters, and results answer them in order", async () => {
  const codec = await withTemplate(
    whole(
      "{{ tools | tojson }}|{% for m in messages[1:2] %}{% for c in m.tool_calls %}{{ c.id }} {% endfor %}{% endfor %}|" +
        "{% for m in messages[2:] %}{{ m.tool_call_id }} {% endfor %}",
    ),
  );
  const call = { name: "f", arguments: {} };
  const result = { role: "tool", content: "ok" };
  const [, calls, results] = before(codec, [user("Hi"), assistant("", [call, call]), result, result]).split(
    "|",
  );
  assert.match(calls, /^([a-z\d]{9}) (?!\1)[a-z\d]{9} $/);
  assert.equal(results, calls);
});

test("a special token that opens calls is a token in the assistant's words alone", async () => {
  const codec = await withTemplate("{% for m in messages %}{{ m.content }}{% endfor %}", "text/metaspace");
  const specials = (messages) => codec.encodePrompt(messages).ids.filter(codec.isSpecial).length;
  assert.equal(specials([user("[TOOL_CALLS]")]), 0);
  assert.equal(specials([user("a"), assistant("[TOOL_CALLS]")]), 1);
});

test("a call's plain arguments are spelled as Python spells them", async () => {
  const codec = await withTemplate(
    whole(
      "{{ tools[0].function.name }}{% for m in messages if m.tool_calls %}" +
        "{% for key, v in m.tool_calls[0].function.arguments | items %}" +
        "{% set v = v | tojson | safe if v is mapping or (v is sequence and v is not string) else v | string %}" +
        " {{ v }}{% endfor %}{% endfor %}",
    ),
  );
  const call = { name: "f", arguments: { a: true, b: null, c: "x", d: 2, e: [false] } };
  assert.equal(before(codec, [user("Hi"), assistant("", [call])], { tools }), "f True None x 2 [false]");
});
