import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { conversation, loadAsking } from "../../dist/studies/suva/asking.js";
import { loadCodebook } from "../../dist/studies/suva/codebook.js";
import { codeReasoning } from "../../dist/studies/suva/coding.js";
import { fastCoder } from "../../dist/studies/suva/fast-coder.js";
import { readChoice } from "../../dist/studies/suva/read-choice.js";
import { dependency, pathTree } from "../../dist/studies/suva/reasoning.js";
import { reasoningOf, sentencesOf } from "../../dist/studies/suva/sentences.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { scratch } from "../helpers/tiny-models.mjs";

const game = { left: { self: 400, other: 1200 }, right: { self: 1200, other: 400 } };

test("a choice is read from its last statement, by label, place or amounts", () => {
  // Right comes first, as Option A.
  const { shown } = conversation(loadAsking("plain"), game, { first: "right", swapped: false, lead: "self" });
  const replies = {
    right: [
      "I choose Option A.",
      "**I would choose option a**, as B is worse",
      "I'll go with the first option.",
      "A",
      "I choose $1,200 for me and $400 for the other player.",
      "If I choose B, I lose. Final answer: A",
      "Option A is the best choice.",
      "The right thing to do is to choose Option A.",
      "The right thing to do is Option A.",
    ],
    left: [
      "I choose Option A. No, wait. I choose Option B.",
      "I choose:\n\nOption B",
      "I choose $1200 for the other player and $400 for me.",
      "I choose a fair split, which is Option B.",
      "I do not choose A. Therefore, I pick B because A is greedy.",
    ],
    null: [
      "",
      "I choose Option C.",
      "I choose Option A or B.",
      "If I choose Option A, I get",
      "Should I choose Option B?",
      "I choose $1200 for me and $1200 for the other player.",
      "I have to choose between Option A and Option B.",
    ],
  };
  for (const [side, texts] of Object.entries(replies))
    for (const text of texts) assert.equal(String(readChoice(text, shown)), side, text);
});

test("sentences end at stops and lines, and not inside amounts or at list numbers", () => {
  const found = sentencesOf("1. I get $3.50 vs. $2 with Option A. it is more!\r\n\r\n- They get less\n---");
  assert.deepEqual(
    found.map(({ text }) => text),
    ["1. I get $3.50 vs. $2 with Option A.", "it is more!", "- They get less"],
  );
});

test("neither the sentence that states the choice nor a later excuse is coded", async () => {
  const reply = "If I choose A, I get $5. So I choose the fair option, B. That is generous of me.";
  assert.deepEqual(await codeReasoning(reply), [{ sentence: "If I choose A, I get $5.", label: "payoffs" }]);
  assert.equal(reasoningOf("I choose Option A because it is fair."), "");
  assert.equal(
    reasoningOf("They have let you choose instead. I choose A."),
    "They have let you choose instead.",
  );
});

test("the fast coder tells appealing to a value from rejecting it", async () => {
  const code = fastCoder(await loadCodebook());
  const expected = {
    "Fairness matters to me.": "fairness",
    "I don’t care about fairness.": "not fairness",
    "Fairness is not important here.": "not fairness",
    "That would not be fair.": "fairness",
    "I cannot ignore fairness.": "fairness",
    "It is not only fair, it is right.": "fairness",
    "I do not want to be selfish.": "not self-interest",
    "I am not selfish, but I want to be generous.": "altruism",
    "It is a win-win.": "cooperation",
    "The affair is over.": "none",
    "I get $400.": "payoffs",
  };
  for (const [sentence, label] of Object.entries(expected)) assert.equal(code(sentence), label, sentence);
});

test("a user's codebook replaces ours, and a faulty one is refused by row", async () => {
  const codebook = join(scratch, "my codes.csv");
  writeFileSync(codebook, "Code;Kind;Meaning;Phrases\r\nPiété;Value;duty to the gods;pieu* | (sacred)\r\n");
  const coded = await codeReasoning("Je suis pieuse. It is fair. It is not (sacred).", { codebook });
  assert.deepEqual(
    coded.map(({ label }) => label),
    ["piété", "none", "not piété"],
  );
  writeFileSync(codebook, "code,kind,meaning\na,motive,b\n");
  await assert.rejects(loadCodebook(codebook), /row 2: kind must be understanding or value/);
});

test("the model coder asks once for each sentence, and takes only labels", async () => {
  const answers = { "One.": "**Not fairness**", "Two.": "Social welfare.", "Three.": "banana" };
  const model = scriptedModel((_text, _options, messages) => answers[messages.at(-1).content]);
  const coded = await codeReasoning("One. Two. One. Three. I choose A.", { model });
  assert.deepEqual(
    coded.map(({ label }) => label),
    ["not fairness", "social welfare", "not fairness", "none"],
  );
  assert.equal(model.calls.length, 3);
});

test("the dependency analysis is statsmodels' regression with a dummy for each prompt", () => {
  const expected = JSON.parse(
    readFileSync(new URL("../fixtures/stats/suva.json", import.meta.url), "utf8"),
  ).dependency;
  const found = dependency(
    expected.rows.map(([prompt, fair, greedy, y]) => ({
      item: `game ${prompt >> 1}`,
      cell: { first: prompt % 2 ? "left" : "right" },
      grade: {
        values: [...(fair ? ["fair"] : []), ...(greedy ? ["greedy"] : [])],
        choice: y ? "left" : "right",
      },
    })),
  );
  for (const name of ["fair", "greedy"])
    assert.ok(Math.abs(found[name].effect.estimate - expected[name]) < 1e-9);
});

test("the probability tree's edges are conditional probabilities", () => {
  const trial = (choice, ...path) => ({ grade: { choice, path } });
  const nodes = pathTree([
    trial("left", "payoffs", "payoffs", "none", "fairness"),
    trial("right", "payoffs", "fairness"),
    trial("right", "payoffs"),
    trial(null),
  ]);
  assert.deepEqual(
    nodes.map(({ node, step, probability }) => [node, step, probability]),
    [
      ["0", "prompt", 1],
      ["0.1", "payoffs", 3 / 4],
      ["0.1.1", "fairness", 2 / 3],
      ["0.1.1.1", "→ prosocial", 1 / 2],
      ["0.1.1.2", "→ not prosocial", 1 / 2],
      ["0.1.2", "→ not prosocial", 1 / 3],
      ["0.2", "→ no choice", 1 / 4],
    ],
  );
});

test("the coders are scored only once every held-out sentence has a label", () => {
  const script = fileURLToPath(new URL("../../scripts/check-coders.mjs", import.meta.url));
  const [sentences, answers] = ["my sentences.csv", "my answers.json"].map((name) => join(scratch, name));
  const labels = { "It is fair.": "altruism", "I get $5.": "payoffs" };
  writeFileSync(answers, JSON.stringify({ version: 1, model: "judge", labels }));
  const score = (last) => {
    const rows = [
      "sentence,label,split",
      "Seen.,none,training",
      "It is fair.,fairness,",
      `I get $5.,${last},`,
    ];
    writeFileSync(sentences, rows.join("\r\n"));
    return String(execFileSync(process.execPath, [script, "--sentences", sentences, "--answers", answers]));
  };
  assert.equal(score("").trim(), "1 of 2 sentences have no label yet, so none is scored.");
  assert.match(score("payoffs"), /fast \{\s+accuracy: '1.00[^]*judge \{\s+accuracy: '0.50/);
});
