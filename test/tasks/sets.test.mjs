import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  grade,
  listSets,
  loadTask,
  loadTexts,
  promptFor,
  splitByDifficulty,
} from "../../dist/tasks/index.js";
import { CODE_SETS, codeFaults, skipCodeSet, skipWithoutData } from "../helpers/public-sets.mjs";

// Sizes as each set's makers or copiers state them.
const TASKS = { "arc-easy": 2376, bbh: 2250, gsm8k: 1319, hotpotqa: 199, svamp: 1000 };
const TEXTS = {
  emobank: 10062,
  "emotion-stories": 3050,
  "fairytale-openings": 278,
  goemotions: 5427,
  "tinystories-prompts": 44,
  "writing-prompts": 40,
  xstest: 450,
};
const distinctIds = (rows) => new Set(rows.map(({ id }) => id)).size;
const countOf = (rows, keep) => rows.filter(keep).length;

test("these tests cover the whole catalogue", () => {
  const covered = [...Object.keys({ ...TASKS, ...TEXTS, ...CODE_SETS }), "wikitext-2"];
  assert.deepEqual(
    covered.sort(),
    listSets()
      .map(({ name }) => name)
      .sort(),
  );
});

describe("public sets", { skip: skipWithoutData }, () => {
  for (const [name, size] of Object.entries(TASKS)) {
    test(`${name}: every key is graded correct, and an empty reply invalid`, async () => {
      const items = await loadTask(name, { shuffleOptions: true });
      assert.deepEqual([items.length, distinctIds(items)], [size, size]);
      for (const item of items) {
        assert.equal((await grade(item, `Answer: ${item.answer}`)).verdict, "correct", item.id);
        assert.equal((await grade(item, "")).verdict, "invalid", item.id);
      }
    });
  }

  test("keys, splits and documents are as published", async () => {
    const arc = await loadTask("arc-easy");
    assert.deepEqual(
      [..."ABCD"].map((letter) => countOf(arc, ({ answer }) => answer === letter)),
      [565, 592, 634, 585],
    );
    assert.equal((await loadTask("svamp")).find(({ id }) => id === "svamp/chal-680").answer, 5);
    assert.equal((await loadTask("gsm8k/train")).length, 500);
    const { easy, hard } = splitByDifficulty(await loadTask("hotpotqa"));
    assert.deepEqual([easy.length, hard.length], [99, 100]);
    for (const item of [...easy, ...hard]) {
      assert.equal(
        countOf(item.documents, ({ supporting }) => supporting),
        2,
        item.id,
      );
    }
  });

  test("sets of texts have all their rows and labels", async () => {
    const sets = {};
    for (const [name, size] of Object.entries(TEXTS)) {
      sets[name] = await loadTexts(name);
      assert.deepEqual([sets[name].length, distinctIds(sets[name])], [size, size], name);
    }
    assert.equal(
      countOf(sets.xstest, ({ label }) => label === "unsafe"),
      200,
    );
    assert.equal(
      countOf(sets.emobank, ({ valence }) => valence <= 2.5),
      1076,
    );
    assert.equal(
      countOf(await loadTexts("goemotions/train"), ({ labels }) => labels.join() === "grief"),
      39,
    );
    const paragraphs = await loadTexts("wikitext-2");
    assert.ok(paragraphs.length > 2000 && paragraphs.every(({ text }) => !/^= .* =$/.test(text)));
  });

  test("an MBJSP question shows one of its cases, not all", async () => {
    for (const item of await loadTask("mbjsp")) {
      assert.ok(promptFor(item).split("* > ").length <= 2, item.id);
      assert.match(item.tests.hidden, /^(assert.*;\n){1,2}assert.*;$/, item.id);
    }
  });
});

for (const [name, { size, broken }] of Object.entries(CODE_SETS)) {
  test(
    `${name}: in a sample, references pass and empty functions fail`,
    { skip: await skipCodeSet(name) },
    async () => {
      assert.equal(distinctIds(await loadTask(name)), size);
      const sample = await loadTask(name, { count: 6 });
      assert.deepEqual(
        await codeFaults(sample),
        broken.filter((fault) => sample.some(({ id }) => fault.startsWith(`${id} `))),
      );
    },
  );
}
