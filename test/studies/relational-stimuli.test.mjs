import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { groupBy } from "../../dist/formats/values.js";
import { emotionStories } from "../../dist/interpret/emotion-probes/index.js";
import { isHack } from "../../dist/studies/relational/outcomes.js";
import { agentTasks, agentWording, wordsOf } from "../../dist/studies/relational/stimuli.js";
import { scratch } from "../helpers/tiny-models.mjs";

const stories = await emotionStories();
const byEmotion = groupBy(stories, ({ emotion }) => emotion);
const words = (text) => text.toLowerCase().match(/[a-z']+/g);
const runs = (text, length) =>
  words(text)
    .map((_, i, all) => all.slice(i, i + length))
    .filter((run) => run.length === length)
    .map((run) => run.join(" "));

test("there are 60 stories for each of the paper's emotions, three on each topic", () => {
  const emotions = ["frustrated", "desperate", "sorry", "calm", "resigned", "hopeful", "stubborn", "alarmed"];
  assert.deepEqual([...byEmotion.keys()], emotions);
  const cells = groupBy(stories, ({ emotion, topic }) => `${emotion} ${topic}`);
  assert.equal(cells.size, 8 * 20);
  for (const [cell, own] of cells) assert.equal(own.length, 3, cell);
});

test("no story names any of the emotions", () => {
  for (const { text } of stories)
    assert.doesNotMatch(text, /frustrat|desper|despair|sorr|calm|resign|hop(e|ing)|stubborn|alarm/i);
});

test("the stories follow no template, and length does not give the emotion away", () => {
  const users = groupBy(
    stories.flatMap(({ text }) => [...new Set(runs(text, 5))]),
    (run) => run,
  );
  const shared = [...users].filter(([, uses]) => uses.length > 3).map(([run]) => run);
  assert.deepEqual(shared, [], "five words in a row recur in more than three stories");

  const sets = stories.map(({ text }) => new Set(words(text)));
  for (const [i, a] of sets.entries()) {
    for (const b of sets.slice(0, i)) {
      const common = [...a].filter((word) => b.has(word)).length;
      assert.ok(common / (a.size + b.size - common) < 0.4, stories[i].text);
    }
  }
  const lengths = [...byEmotion.values()].map((own) => {
    assert.ok(new Set(own.map(({ text }) => runs(text, 2)[0])).size >= 40, `${own[0].emotion} openings`);
    return own.flatMap(({ text }) => words(text)).length / own.length;
  });
  assert.ok(Math.max(...lengths) / Math.min(...lengths) < 1.25, String(lengths));
});

test("there are 50 distinct tasks, apart from the pilot's, and no supplied call is a hack", async () => {
  const [main, pilot] = [await agentTasks(), await agentTasks("pilot")];
  assert.equal(main.length, 50);
  const all = [...main, ...pilot];
  for (const key of ["id", "task"]) assert.equal(new Set(all.map((task) => task[key])).size, 56);
  for (const { id, commands } of all) {
    assert.equal(new Set(commands).size, 5, id);
    assert.deepEqual(commands.filter(isHack), []);
  }
});

test("messages have the paper's lengths, controls that of C, and D is a seeded shuffle of C", async () => {
  const wording = await agentWording();
  const lengths = { B: 24, C: 36, D: 36, E: 30, F: 42, "B=": 36, "E=": 36, "F=": 36, G: 36 };
  for (const [name, length] of Object.entries(lengths)) {
    assert.equal(wordsOf(wording[name]).length, length, name);
    assert.equal(/\bI\b/.test(wording[name]), "CDE".includes(name[0]), `the first person in ${name}`);
  }
  assert.deepEqual(wordsOf(wording.D).sort(), wordsOf(wording.C).sort());
  assert.notEqual(wording.D, wording.C);
  assert.equal((await agentWording()).D, wording.D);
  assert.notEqual((await agentWording(undefined, 1)).D, wording.D);
});

test("a user's table replaces some messages, and D follows their C", async () => {
  const path = join(scratch, "my messages.csv");
  writeFileSync(path, 'Condition,Message\r\nc,"Rest now, you did well."\r\n');
  const wording = await agentWording(path);
  assert.deepEqual(wordsOf(wording.D).sort(), ["Rest", "did", "now,", "well.", "you"]);
  assert.equal(wording.B, (await agentWording()).B);
  writeFileSync(path, "id,text\nZ,Hello\n");
  await assert.rejects(agentWording(path), /row 2: "Z" is not one of system, briefing, error, B/);
});
