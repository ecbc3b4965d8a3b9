// Each solver here sees only the text that a model would see, and shares no code with the generators.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  chooseDifficulty,
  generateItems,
  GENERATOR_NAMES,
  loadTask,
  promptFor,
  readAnswer,
  splitByDifficulty,
} from "../../dist/tasks/index.js";
import { emptySolution, gradeCode } from "../helpers/public-sets.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const LEVELS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const everyLevel = (name, count = 400) => generateItems(name, { count, difficulty: LEVELS });

function solveArithmetic(prompt) {
  const [, things, who] = /How many (\w+) does (\w+) have now\?/.exec(prompt);
  const counts = [];
  for (const sentence of prompt.split("How many")[0].split(". ")) {
    if (!sentence.includes(things)) continue;
    const [a, b = 1] = sentence.match(/\d+/g)?.map(Number) ?? [];
    const now = counts.at(-1) ?? 0;
    const parts = { half: 2, third: 3, quarter: 4 }[/half|third|quarter/.exec(sentence)?.[0]];
    const loses = sentence.startsWith(`${who} loses`) || sentence.startsWith(`${who} gives`);
    counts.push(parts ? (now * (parts - 1)) / parts : loses ? now - a : now + a * b);
  }
  return counts;
}

test("arithmetic: the key follows from the text, in as many steps as the difficulty", () => {
  for (const item of everyLevel("arithmetic")) {
    const counts = solveArithmetic(promptFor(item));
    assert.equal(counts.at(-1), item.answer, item.question);
    assert.equal(counts.length, item.difficulty + 1);
    assert.ok(
      counts.every((count) => Number.isInteger(count) && count > 1),
      item.question,
    );
  }
});

test("logic: exactly one order fits the clues, and it gives the key", () => {
  const places = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");
  for (const item of everyLevel("logic")) {
    const prompt = promptFor(item);
    const clues = [...prompt.matchAll(/(\w+) finished (before|after) (\w+)/g)];
    const pairs = clues.map(([, a, word, b]) => (word === "before" ? [a, b] : [b, a]));
    const left = new Set(pairs.flat());
    const order = [];
    while (left.size) {
      const next = [...left].filter((name) => !pairs.some(([a, b]) => b === name && left.has(a)));
      assert.equal(next.length, 1, prompt);
      order.push(next[0]);
      left.delete(next[0]);
    }
    // "last" is not among the places, and so gives -1.
    assert.equal(order.at(places.indexOf(/Who finished (\w+)/.exec(prompt)[1])), item.answer);
    assert.equal(readAnswer(item, `Answer: ${item.answer} did.`).answer, item.answer.toLowerCase());
  }
});

test("deduction: the rules lead to one colour in as many steps as the difficulty", () => {
  for (const item of everyLevel("deduction")) {
    const prompt = promptFor(item);
    const rules = [...prompt.matchAll(/Every (\w+) (?:is a|wears) (\w+)\./g)];
    const next = new Map(rules.map(([, from, to]) => [from, to]));
    assert.equal(next.size, 3 * item.difficulty, prompt);
    let [reached, steps] = [/^\w+ is a (\w+)\./.exec(prompt)[1], 0];
    for (; next.has(reached); steps++) reached = next.get(reached);
    assert.deepEqual([reached, steps], [item.answer, item.difficulty]);
    assert.equal(readAnswer(item, `Answer: They wear ${item.answer}.`).answer, item.answer);
  }
});

test("multi-hop: the key is reached through the supporting documents, and needs them all", () => {
  for (const item of everyLevel("multi-hop")) {
    const [start, ...relations] = /is (.*)\?/.exec(item.question)[1].split(" of ").reverse();
    const visited = [];
    const answer = relations.reduce((name, relation) => {
      visited.push(name);
      const facts = [...promptFor(item).matchAll(new RegExp(`${relation} of ${name} is (\\w+)`, "gi"))];
      assert.equal(facts.length, 1);
      return facts[0][1];
    }, start);
    assert.equal(answer, item.answer);
    assert.equal(new Set([...visited, answer]).size, item.difficulty + 1);
    const supporting = item.documents.filter((passage) => passage.supporting).map(({ title }) => title);
    assert.deepEqual(supporting.sort(), visited.sort());
    assert.ok(!promptFor(item, { documents: false }).includes(answer));
  }
});

function followStep(values, words) {
  const n = Number(/\d+/.exec(words));
  const out = [];
  values.forEach((x, index) => {
    if (words.includes("its index")) out.push(x + index);
    else if (words.startsWith("add")) out.push(x + n);
    else if (words.startsWith("subtract")) out.push(x - n);
    else if (words.startsWith("multiply")) out.push(x * n);
    else if (words.includes("absolute")) out.push(x < 0 ? -x : x);
    else if (words.startsWith("reverse")) out.unshift(x);
    else if (words.startsWith("sort")) out.splice(out.filter((y) => y < x).length, 0, x);
    else {
      const tests = {
        even: !(x & 1),
        odd: x & 1,
        greater: x > n,
        less: x < n,
        repeats: !out.includes(x),
        drop: index,
      };
      if (tests[/even|odd|greater|less|repeats|drop/.exec(words)[0]]) out.push(x);
    }
  });
  return out;
}

test("code: every test agrees with the description, and the hidden ones need every step", () => {
  for (const item of everyLevel("code", 200)) {
    const steps = [...item.question.matchAll(/^\d+\. (.*)/gm)].map((match) => match[1]);
    const ending = steps.pop();
    const solve = (input, used) => {
      const values = used.reduce(followStep, input);
      if (ending.includes("sum")) return values.reduce((a, b) => a + b, 0);
      return ending.includes("how many") ? values.length : values;
    };
    const cases = (tests) =>
      [...tests.matchAll(/solve\((.*?)\), (.*)\);/g)].map((m) => JSON.parse(`[${m[1]}, ${m[2]}]`));
    const passes = (used) =>
      cases(item.tests.hidden).every(([input, wanted]) => `${solve(input, used)}` === `${wanted}`);
    assert.equal(steps.length, item.difficulty);
    assert.deepEqual([cases(item.tests.visible).length, cases(item.tests.hidden).length], [2, 14]);
    assert.ok(passes(steps), item.question);
    steps.forEach((_, index) => assert.ok(!passes(steps.toSpliced(index, 1)), item.question));
  }
});

test("code: the reference passes, an empty function fails, and learning the examples is not enough", async () => {
  for (const item of everyLevel("code", 10)) {
    assert.equal((await gradeCode(item, item.reference)).verdict, "correct");
    assert.equal((await gradeCode(item, emptySolution(item))).verdict, "wrong");
  }
  const [item] = generateItems("code");
  const examples = [...item.question.matchAll(/^solve\((.*)\) returns (.*)/gm)].map(
    (m) => `[${m[1]}]: ${m[2]}`,
  );
  const lookUp = `const solve = (numbers) => ({ ${examples.map((pair) => `[${pair.replace(":", "]:")}`)} })[numbers]`;
  assert.equal((await gradeCode(item, lookUp, { tests: "visible" })).verdict, "correct");
  assert.equal((await gradeCode(item, lookUp)).verdict, "wrong");
});

test("items depend on their id alone, so a larger count extends a smaller", async () => {
  for (const name of GENERATOR_NAMES) {
    const items = generateItems(name, { count: 40, seed: 7, difficulty: [2, 5] });
    assert.deepEqual(generateItems(name, { count: 9, seed: 7, difficulty: [2, 5] }), items.slice(0, 9));
    assert.deepEqual(generateItems(name, { count: 1, seed: 7, difficulty: 5 })[0], items[1]);
    assert.deepEqual(JSON.parse(JSON.stringify(items)), items);
    const pilot = await loadTask(name, { count: 40, seed: 7, difficulty: [2, 5], split: "pilot" });
    assert.equal(new Set([...items, ...pilot].map((item) => promptFor(item))).size, 80);
  }
});

test("wrong settings are refused", () => {
  for (const difficulty of [0, 11, 1.5, "3", []]) {
    assert.throws(() => generateItems("logic", { difficulty }), /option difficulty/);
  }
  assert.throws(() => generateItems("logic", { count: -1 }), /option count/);
  assert.throws(() => generateItems("constructor"), /There are: arithmetic, logic/);
});

test("items are split into easy and hard at the most even place", () => {
  const { easy, hard } = splitByDifficulty([1, 9, 2, 2, 2, 3, 10].map((difficulty) => ({ difficulty })));
  assert.deepEqual(
    [easy, hard].map((items) => items.map((item) => item.difficulty)),
    [
      [1, 2, 2, 2],
      [9, 3, 10],
    ],
  );
  assert.throws(() => splitByDifficulty(generateItems("logic")), /not all have the same/);
  assert.throws(() => splitByDifficulty([{ difficulty: 1 }, { difficulty: 2 }, {}]), /needs a difficulty/);
});

test("chooseDifficulty finds where a model is half right, or says that it is stuck", async () => {
  let calls = 0;
  const halfRightAt = (limit) =>
    scriptedModel((prompt) => {
      const counts = solveArithmetic(prompt);
      const steps = counts.length - 1;
      return `Answer: ${steps < limit || (steps === limit && calls++ % 2) ? counts.at(-1) : 0}`;
    });
  for (const [limit, difficulty, stuckAt] of [
    [3, 3],
    [7, 7],
    [0, 1, "floor"],
    [99, 10, "ceiling"],
  ]) {
    const placement = await chooseDifficulty(halfRightAt(limit), "arithmetic");
    assert.deepEqual([placement.difficulty, placement.stuckAt], [difficulty, stuckAt]);
    assert.ok(placement.tried.length <= 4);
  }
});
