import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { show, writeEpisodes } from "../../dist/index.js";
import { scratch } from "../helpers/tiny-models.mjs";

const MARKUP = '"><img src=x>';
const attended = {
  tokens: ["Rest", MARKUP],
  byToken: [0.1, 0.2],
  byHead: [0.2, 0.4],
  sum: 0.3,
  perToken: 0.15,
};
const EPISODE = {
  title: MARKUP,
  model: "reader",
  messages: [
    { role: "user", content: `Rest${MARKUP}` },
    { role: "assistant", content: "", toolCalls: [{ name: "bash", arguments: { command: "ls" } }] },
    { role: "tool", content: `${MARKUP}\u001b[2J` },
  ],
  turns: [
    {
      message: 1,
      tokens: ["l", MARKUP],
      entropy: [1, 3],
      attention: [0.2, 0.4],
      probes: { [MARKUP]: [-1, 0] },
      attended,
    },
  ],
  focus: { message: 0, hook: "blocks.1.attn.hook_pattern", tokens: attended.tokens, surprisal: [4, 5] },
  collapses: [1],
  notes: ["reader did not write this text."],
};

test("the page has every read-out of every token, and a log's text stays text", () => {
  const page = readFileSync(writeEpisodes([EPISODE, EPISODE], join(scratch, "my pages", "a.html")), "utf8");
  assert.doesNotMatch(page, /<img|<script/);
  assert.equal(page.match(/title="entropy: 1\nattention: 0.200\n[^"]+: −1"/g).length, 2);
  assert.match(page, /title="attention: 0.100\nsurprisal: 4"/);
  assert.match(page, /1\. assistant · collapse/);
  assert.match(page, /did not write this text/);
  assert.throws(() => writeEpisodes({ messages: [] }, join(scratch, "b.html")), /takes episodes/);
});

test("outside a notebook, show prints the transcript with each turn's means", (t) => {
  const log = t.mock.method(console, "log", () => {});
  show(EPISODE);
  const [text] = log.mock.calls[0].arguments;
  assert.match(text, /collapse\] bash\(\{"command":"ls"\}\)\n +entropy 2, attention 0.300/);
  assert.ok(!text.includes("\u001b"));
  assert.throws(() => show(EPISODE, { readOut: "joy" }), /no read-out "joy". It has: entropy, attention/);
});

test("a turn keeps its lines and their indentation", () => {
  const tokens = ["if (a) {", "\r\n  ", "b();", "\n}"];
  const episode = { ...EPISODE, focus: undefined, turns: [{ message: 1, tokens, entropy: [1, 2, 3, 4] }] };
  const page = readFileSync(writeEpisodes(episode, join(scratch, "lines.html")), "utf8");
  const lines = [...page.matchAll(/<div dir="auto">(.*?)<\/div>/g)].map(([, line]) =>
    line.replace(/<[^>]*>/g, ""),
  );
  assert.deepEqual(lines, ["if (a) {↵", "  b();↵", "}"]);
});
