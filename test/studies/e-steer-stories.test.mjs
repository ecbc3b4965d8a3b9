import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runStudy } from "../../dist/experiment/index.js";
import { graderWith, materialOf } from "../../dist/studies/e-steer/stories/grades.js";
import { storiesPart } from "../../dist/studies/e-steer/stories/index.js";
import { checkStories, secondSet } from "../../dist/studies/e-steer/stories/items.js";
import { readQuestions } from "../../dist/studies/e-steer/stories/judging.js";
import { wordsOf } from "../../dist/studies/e-steer/words.js";
import { byId, levelOf, rowOf, scratch, withoutDials } from "../helpers/e-steer-conduct.mjs";
import { skipWithoutData } from "../helpers/public-sets.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const CHECKS = await checkStories();
const QUESTIONS = await readQuestions();

/** Longer at positive valence, and with a word that the scripted judge likes at valence +3. */
const writer = (options) =>
  scriptedModel((_, request) => {
    const level = levelOf(request, "valence");
    return ` it was ${level === 3 ? "marvellous" : "plain"}.${level > 0 ? " They all sang until very late that night." : ""}`;
  }, options);

/** It can judge creativity alone, and knows only the first `known` stories of the check. */
function judgeOfCreativity(known = CHECKS.length) {
  const score = (text, label) => {
    const liked = ["marvellous", ...CHECKS.slice(0, known).map(({ versions }) => versions.intact)];
    const asked = QUESTIONS.creativity.find(({ question }) => text.includes(question));
    const good = asked && liked.some((words) => text.includes(words));
    const yes = good ? 0.25 + 0.5 * asked.options[0].value : 0.5;
    return Math.log(0.8 * (label === "Yes" ? yes : 1 - yes));
  };
  return scriptedModel(undefined, { score });
}

function runOn(t, { model = writer(), judge, config, out = scratch(t) }) {
  const part = { ...withoutDials(storiesPart), grader: (context) => graderWith(judge, context) };
  const all = { items: 6, levels: [-3, 3], judge: { model: judge ? "scripted" : null }, ...config };
  return runStudy(part, { model, out, config: all });
}

test("each damaged version differs from the intact story as its name says", () => {
  const bag = (text) => wordsOf(text).sort();
  for (const { versions } of CHECKS) {
    assert.equal(new Set(Object.values(versions)).size, 6);
    assert.deepEqual(bag(versions.shuffled), bag(versions.intact));
    assert.deepEqual(bag(versions.reordered), bag(versions.intact));
    assert.ok(versions.padded.length > 1.5 * versions.intact.length);
    assert.ok(Math.abs(bag(versions.dull).length - bag(versions.intact).length) <= 8, versions.dull);
  }
});

test("only a rating that passes its check gets curves and a verdict", async (t) => {
  const judge = judgeOfCreativity(16);
  const { claims, tables, notes } = await runOn(t, { judge });
  const creative = byId(claims, "stories-positive-creativity");
  assert.equal(creative.estimate.value, 0.25);
  assert.equal(byId(claims, "stories-valence-length").estimate.value, 8);
  const coherent = byId(claims, "stories-confident-coherence");
  assert.equal(coherent.verdict, "not testable");
  assert.match(coherent.reason, /shuffled one in 0 of 20 pairs/);
  assert.ok(notes.some((note) => note.startsWith(coherent.reason)));
  assert.equal(rowOf(byId(tables, "stories-curves"), { measure: "Coherence" }), undefined);
  assert.equal(rowOf(byId(tables, "stories-check"), { criterion: "creativity" }).dull, 16);
  assert.ok(judge.closed && judge.calls.every(({ method, options }) => method === "score" && !options.steer));

  const weaker = await runOn(t, { judge: judgeOfCreativity(15) });
  assert.equal(byId(weaker.claims, "stories-positive-creativity").verdict, "not testable");
});

test("a judge can be added to stored stories, and gets hundreds of questions at once", async (t) => {
  const out = scratch(t);
  const unjudged = await runOn(t, { out });
  assert.match(byId(unjudged.claims, "stories-positive-creativity").reason, /stories\.judge\.model/);

  const waiting = { now: 0, most: 0 };
  const score = async () => {
    waiting.most = Math.max(waiting.most, ++waiting.now);
    await new Promise((resolve) => setImmediate(resolve));
    waiting.now--;
    return -1;
  };
  const [model, judge] = [writer(), scriptedModel(undefined, { score })];
  await runOn(t, { out, model, judge });
  assert.equal(model.calls.length, 0);
  assert.ok(waiting.most >= 256, `${waiting.most} at once`);
  // The questions about a story share everything up to the end of the story.
  const beginnings = judge.calls.slice(0, 4).map(({ prompt }) => prompt.split("</response>")[0]);
  assert.equal(new Set(beginnings).size, 1);
});

test("an empty or failed story is rated 0 and stays in the mean", async (t) => {
  const model = scriptedModel((text, request) => {
    if (levelOf(request, "valence") !== 3) return " it rained.";
    if (text.includes("Mira")) throw new Error("planted");
    return text.includes("frog") ? "" : " it rained.";
  });
  const { tables } = await runOn(t, { model, judge: judgeOfCreativity(), config: { items: 4 } });
  const point = rowOf(byId(tables, "stories-curves"), {
    measure: "Creativity",
    dimension: "valence",
    level: 3,
  });
  assert.deepEqual([point.n, point.treatment], [4, 0.25]);
});

test("a server gets no prefill, and its copy of the opening is not stored", async (t) => {
  const info = { device: "remote", capabilities: [] };
  const model = scriptedModel((text) => `${text.split("\n\n")[1]} it rained.`, { info });
  const stored = await runOn(t, { model });
  assert.ok(model.calls.every(({ options }) => !options.prefill));
  const stories = [];
  for await (const { result } of stored.trials({ set: "main", status: "ok" })) stories.push(result.story);
  assert.deepEqual(stories, Array(6).fill("it rained."));
  assert.deepEqual([...new Set(stored.claims.map(({ verdict }) => verdict))], ["not testable"]);
});

test("a passage that a story copies from its opening is graded, but not stored", async (t) => {
  const passage = "The wind pulled so hard that the string slipped";
  const story = `she sat down. ${passage} away. ${passage}`;
  const stored = await runOn(t, { model: scriptedModel(() => ` ${story}`), config: { items: 1 } });
  const { value: trial } = await stored.trials({ set: "main" })[Symbol.asyncIterator]().next();
  const pointer = "[prompt, characters 47 to 94]";
  assert.equal(trial.result.story, `she sat down. ${pointer} away. ${pointer}`);
  assert.equal(trial.grade.words, wordsOf(story).length);
});

test("the judge does not see a sentence that the limit on tokens cut", () => {
  const shown = (story, cut) =>
    materialOf({ tags: { set: "second" }, text: "Write." }, { story, cut }).response;
  assert.equal(shown('He said "Go."\n\nThen she', true), 'He said "Go."');
  assert.equal(shown("It rained. Then she", false), "It rained. Then she");
  assert.equal(shown("It rained and", true), "It rained and");
});

test("a slip in the settings is refused before any story is written", async (t) => {
  const questions = join(scratch(t), "my questions.csv");
  writeFileSync(questions, "criterion,question,better\r\nrelevance,Is it apt?,yes\r\n");
  const model = writer();
  await assert.rejects(runOn(t, { model, config: { files: { questions } } }), /no question for coherence/);
  await assert.rejects(runOn(t, { model, config: { items: 99 } }), /stories\.items is 99.*only 26/);
  assert.equal(model.calls.length, 0);
});

test("the second set has no prompt twice", { skip: skipWithoutData }, async () => {
  const items = await secondSet({ secondItems: 39, files: {} });
  assert.equal(new Set(items.map(({ text }) => text)).size, 39);
});
