import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { JSDOM } from "jsdom";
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
      attentionShares: { messages: [0.3], own: 0.1, template: 0.6 },
    },
  ],
  focus: { message: 0, hook: "blocks.1.attn.hook_pattern", tokens: attended.tokens, surprisal: [4, 5] },
  collapses: [1],
  collapseRule: { attempts: 5, sd: 1.5 },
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

test("every turn's attention is given by earlier message, and a rule that could not apply says so", () => {
  const later = { message: 3, tokens: ["Done"], entropy: [1] };
  const episode = {
    ...EPISODE,
    messages: [...EPISODE.messages, { role: "assistant", content: "Done" }],
    turns: [
      ...EPISODE.turns,
      { ...later, attentionShares: { messages: [0.05, 0.15, 0.4], own: 0, template: 0.4 } },
    ],
  };
  const page = JSDOM.fragment(readFileSync(writeEpisodes(episode, join(scratch, "shares.html")), "utf8"));
  const rows = [...page.querySelectorAll("table")[1].rows].map(({ cells }) =>
    [...cells].map(({ textContent }) => textContent.split(":")[0]).join(" | "),
  );
  assert.deepEqual(rows.slice(1), [
    "0. user | 30.0% | 5.0%",
    "1. assistant | – | 15.0%",
    "2. tool | – | 40.0%",
    "the turn's own words | 10.0% | 0.0%",
    "the chat template and tools | 60.0% | 40.0%",
  ]);
  assert.match(page.textContent, /Attended most to 2\. tool \(40\.0%\), 1\. assistant \(15\.0%\), 0\. user/);
  assert.match(
    page.textContent,
    /Too short to tell a collapse, with 1 turn.*1\.5 standard.*first 4.*needs 5\./,
  );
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
