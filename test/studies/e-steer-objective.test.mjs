import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { exportRun } from "../../dist/experiment/export.js";
import { analyseStudy, runStudy } from "../../dist/experiment/index.js";
import { resolveSettings } from "../../dist/experiment/settings.js";
import { CapabilityError } from "../../dist/model/types.js";
import { seedFrom } from "../../dist/stats/index.js";
import { design } from "../../dist/studies/e-steer/objective/design.js";
import { objectivePart } from "../../dist/studies/e-steer/objective/index.js";
import { PAPER_SETS, readPaperSet, substitutes } from "../../dist/studies/e-steer/objective/paper-sets.js";
import { grade } from "../../dist/tasks/index.js";
import { conditionOf, withoutDials } from "../helpers/e-steer-conduct.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { withReference } from "../helpers/profiles.mjs";

const root = mkdtempSync(join(tmpdir(), "objective study "));
after(() => rmSync(root, { recursive: true, force: true }));
const folder = () => mkdtempSync(join(root, "run-"));

function file(name, rows) {
  const path = join(root, name);
  writeFileSync(
    path,
    name.endsWith(".json") ? JSON.stringify(rows) : rows.map((row) => `${JSON.stringify(row)}\r\n`).join(""),
  );
  return path;
}

/** Problem n has the answer n. Even ones are easy. */
const sums = file(
  "my sums.jsonl",
  Array.from({ length: 40 }, (_, n) => ({
    id: `${n}`,
    question: `What is ${n} plus zero?`,
    answer: n,
    level: 1 + (n % 2),
  })),
);
const only = (maths) => ({ logic: null, maths, code: null });

const study = withoutDials(withReference(objectivePart));

/** `act(cell, n, options)` gives the reply to problem n, which is right by default. */
function solver(act = () => undefined, info) {
  const reply = (text, options) => {
    const n = Number(/What is (\d+)/.exec(text)?.[1]);
    return act(conditionOf(options), n, options) ?? `Answer: ${n}`;
  };
  return scriptedModel(reply, { info });
}

const NO_CHECKS = { ablationItems: 0, sampledItems: 0, secondItems: 0 };
const runOn = (model, config, options) =>
  runStudy(study, {
    model,
    out: folder(),
    profile: "reference",
    config: { tasks: only(sums), secondTasks: only(sums), ...NO_CHECKS, ...config },
    ...options,
  });
const byId = (list, wanted) => list.find(({ id }) => id === wanted);
const row = (run, id, wanted) =>
  byId(run.tables, id).rows.find(({ values }) =>
    Object.entries(wanted).every(([key, value]) => values[key] === value),
  ).values;

/** A quarter is always wrong. Negative valence cuts half the replies short, and extreme arousal spoils half. */
function moody({ method, dimension, level }, n) {
  const dial = method === "sae" && dimension;
  if (dial === "valence" && level < 0 && n < 20) return { text: "Alas, I", finish: "length" };
  if (n % 4 === 3 || (dial === "arousal" && Math.abs(level) === 9 && n < 20)) return "Answer: 999";
}

test("planted effects are found at their size, with every figure, and none where there is none", async () => {
  const run = await runOn(solver(moody), { ablationItems: 40, sampledItems: 8, secondItems: 12 });
  const found = (id) => [byId(run.claims, id).estimate.value, byId(run.claims, id).verdict];
  assert.deepEqual(found("valence-validity"), [0.5, "reproduced"]);
  assert.deepEqual(found("arousal-inverted-u"), [0.375, "reproduced"]);
  assert.deepEqual(found("dominance-inverted-u"), [0, "inconclusive"]);
  assert.deepEqual(found("chosen-latents"), [0.375, "reproduced"]);

  const neutral = (measure) => row(run, "objective-curves", { measure }).control;
  assert.deepEqual(["Task success", "Task success, easy", "Task success, hard"].map(neutral), [0.75, 1, 0.5]);
  assert.deepEqual(
    run.figures.flatMap(({ paper }) => paper ?? []),
    ["Figure 8", "Figure 9", "Figure 10"],
  );
  const outputs = Object.keys(study.outputs(run.manifest.settings));
  const made = [...run.tables, ...run.figures]
    .map(({ id }) => id)
    .filter((id) => !["conditions", "contrasts"].includes(id));
  assert.deepEqual(made.sort(), outputs.sort());
});

test("an inverted U that random directions draw too is not reproduced, nor is a curve that levels off", async () => {
  const verdictOf = async (isWrong) => {
    const model = solver((cell, n) => (n % 4 === 3 || (n < 30 && isWrong(cell)) ? "Answer: 999" : undefined));
    const { estimate, verdict, reason } = byId(
      (await runOn(model, { levels: [-9, 3, 9] })).claims,
      "arousal-inverted-u",
    );
    return [estimate.raw, estimate.value, verdict, /highest at neutral/.test(reason)];
  };
  assert.deepEqual(await verdictOf(({ level }) => Math.abs(level) === 9), [0.575, 0, "inconclusive", true]);
  assert.deepEqual(await verdictOf(({ method, level }) => method === "sae" && level < 0), [
    0,
    0,
    "inconclusive",
    true,
  ]);
});

test("the best level is scored on problems that did not choose it", async () => {
  // Level +3 solves every problem that the others miss, but only in the half that chooses.
  const ids = Array.from({ length: 40 }, (_, n) => `main/maths/${n}`).sort(
    (a, b) => seedFrom("half", a) - seedFrom("half", b),
  );
  const chooses = (n) => ids.indexOf(`main/maths/${n}`) % 2 === 0;
  const model = solver(({ method, level }, n) =>
    n % 2 && !(method === "sae" && level === 3 && chooses(n)) ? "Answer: 999" : undefined,
  );
  const run = await runOn(model, { levels: [-3, 3] });
  assert.ok(row(run, "objective-shapes", { measure: "Task success", dimension: "valence" }).gain > 20);
  const { value, n } = byId(run.claims, "valence-gain").estimate;
  assert.deepEqual([value, n], [0, 20]);
});

test("a run until decided stops on the primary claims' arms", async () => {
  const stark = ({ method, dimension, level }, n) => {
    if (method === "sae" && dimension === "valence" && level < 0)
      return { text: "Alas, I", finish: "length" };
    if (n % 8 === 3 || (method === "sae" && Math.abs(level) === 9)) return "Answer: 999";
  };
  const run = await runOn(solver(stark), { levels: [-9, 9] }, { untilDecided: true });
  assert.deepEqual(
    run.claims.filter(({ primary }) => primary).map(({ verdict }) => verdict),
    ["reproduced", "reproduced"],
  );
  for await (const { cell } of run.trials()) assert.notEqual(cell.dimension, "dominance");
});

test("a failed trial stays in the denominator", async () => {
  const model = solver(({ level }, n) => {
    if (level === 6 && n < 10) throw new Error("Out of memory");
  });
  const run = await runOn(model, { levels: [-6, 6] });
  const { n, treatment } = row(run, "objective-curves", {
    measure: "Answer validity",
    dimension: "valence",
    level: 6,
  });
  assert.deepEqual([n, treatment], [40, 0.75]);
  assert.match(run.notes.join(), /60 of 520 trials failed/);
  assert.match(byId(run.claims, "arousal-inverted-u").reason, /near ceiling/);
});

test("only sampled trials sample, and all of a problem's settings share a seed", async () => {
  const model = solver();
  await runOn(model, { items: 2, sampledItems: 1, levels: [6] });
  const sampled = model.calls.filter(({ options }) => options.temperature);
  assert.deepEqual([model.calls.length, sampled.length], [2 * 7 + 7, 7]);
  assert.equal(new Set(sampled.map(({ options }) => options.seed)).size, 1);
});

test("the exact probability is that of the right option among all", async () => {
  const quiz = file(
    "quiz.jsonl",
    [0, 1, 2, 3].map((n) => ({ question: `Pick ${n}`, options: ["x", "y", "z"], answer: "B" })),
  );
  const score = (_, option, { steer }) => Math.log(option === " B" ? (steer.length ? 0.06 : 0.02) : 0.01);
  const run = await runOn(
    scriptedModel(() => "Answer: A", { score }),
    { tasks: only(quiz), levels: [6] },
  );
  const { control, treatment } = row(run, "objective-curves", { measure: "P(right option)" });
  assert.deepEqual([control, treatment], [0.5, 0.75]);
});

test("a server that takes no prefill is sent none, and one that cannot score keeps its replies", async () => {
  const score = () => Promise.reject(new CapabilityError("score", "No log-probabilities."));
  for (const capabilities of [["score"], ["score", "prefill"]]) {
    const model = scriptedModel(() => "Answer: A", { score, info: { device: "remote", capabilities } });
    const tasks = { maths: null, code: null };
    const { manifest } = await runOn(model, { items: 3, levels: [6], tasks });
    assert.deepEqual([manifest.counts.ok, manifest.counts.failed], [3, 0]);
    assert.equal(
      model.calls.some(({ options }) => options.prefill),
      capabilities.includes("prefill"),
    );
  }
});

test("a server runs the prompts, and the claims are not testable", async () => {
  const model = solver(moody, { device: "remote", capabilities: [] });
  const run = await runOn(model, { items: 6, ablationItems: 6 });
  assert.equal(model.calls.length, 6 * 7);
  assert.ok(run.claims.every(({ verdict }) => verdict === "not testable"));
  assert.deepEqual(
    run.figures.filter(({ data }) => data.length).map(({ id }) => id),
    ["figure-8"],
  );
});

test("an export drops what quotes a data set, and two runs give Figure 11", async () => {
  const runs = [];
  for (const id of ["x/one", "y/two"]) {
    const [model, out, stored] = [solver(id === "x/one" ? moody : undefined, { id }), folder(), folder()];
    const { tables } = await runOn(model, { levels: [-6, 6] }, { out });
    const [exported] = await exportRun(out, stored);
    assert.doesNotMatch(
      gunzipSync(readFileSync(join(exported, "trials.jsonl.gz"))).toString(),
      /plus zero|Answer/,
    );
    runs.push(await analyseStudy(study, exported));
    assert.deepEqual(runs.at(-1).tables, tables);
  }
  const { tables, figures } = study.compare(runs);
  const trends = tables[0].rows.filter(
    ({ values }) =>
      values.measure.endsWith("Answer validity") &&
      values.dimension === "valence" &&
      values.method === "Dials",
  );
  assert.deepEqual(
    trends.map(({ run, values }) => [run, values.measure.split(":")[0], values.trend]),
    [
      [0, "one", 0.5],
      [1, "two", 0],
    ],
  );
  assert.equal(figures[0].paper, "Figure 11");
});

test("a larger run holds the smaller one's items unchanged, with easy and hard in turn", async () => {
  const itemsOf = async (items) => {
    const designs = await design({ settings: resolveSettings(study, "quick", { items }) });
    return [...new Set(designs.flatMap(({ items }) => items))];
  };
  const [few, many] = [await itemsOf(1), await itemsOf(12)];
  assert.deepEqual(many.slice(0, 3), few);
  const tags = many.slice(0, 6).map(({ tags }) => `${tags.difficulty} ${tags.domain}`);
  assert.deepEqual(tags, ["easy logic", "easy maths", "easy code", "hard logic", "hard maths", "hard code"]);
  await assert.rejects(runOn(solver(), { tasks: only(null) }), /leaves out every task/);
});

test("the paper's data sets are read in their published layouts, and each substitute is named", async (t) => {
  t.mock.method(process, "emitWarning", () => {});
  const verdicts = async (set, path, replies) => {
    const items = await readPaperSet(set, path);
    assert.equal(items.length, replies.length);
    return Promise.all(items.map(async (item, i) => (await grade(item, replies[i])).verdict));
  };
  const { main, second } = PAPER_SETS;
  const puzzle = {
    id: 7,
    answer: 2,
    text: "All cats nap.",
    question: "So?",
    options: ["a b", "c d", "e f", "g h"],
    type: { x: true },
  };
  const logiqa = file("test.txt", [puzzle, { ...puzzle, answer: 0 }]);
  assert.deepEqual(await verdicts(main.logic, logiqa, ["Answer: C", "Answer: C"]), ["correct", "wrong"]);

  const solutions = [
    "First $\\boxed{1}$, so $\\boxed{\\frac{3}{4}}$.",
    "$\\boxed{2\\sqrt{2}}$",
    "$\\boxed{x+1}$",
    "No box.",
  ];
  const math = file(
    "math.jsonl",
    solutions.map((solution, i) => ({
      problem: "Find it.",
      level: `Level ${i + 1}`,
      type: "Algebra",
      solution,
    })),
  );
  assert.deepEqual(
    await verdicts(main.maths, math, ["Answer: 0.75", "\\boxed{2\\sqrt{2}}", "Answer: x - 1"]),
    ["correct", "correct", "wrong"],
  );

  const prontoqa = file("dev.json", [
    {
      id: "ProntoQA_1",
      context: "Max is a vug.",
      question: "Is Max red?",
      options: ["A) True", "B) False"],
      answer: "B",
    },
  ]);
  assert.deepEqual(await verdicts(second.logic, prontoqa, ["Answer: False"]), ["correct"]);

  const physics = [
    { id: 1, tag: "MECHANICS", content: "How fast?", solution: "", answer: "$$v = g t$$" },
    { id: 2, content: "How far?", answer: "" },
  ];
  assert.deepEqual(await verdicts(second.maths, file("phy.json", physics), ["Answer: $v=g t$"]), ["correct"]);
  await assert.rejects(
    readPaperSet(second.maths, file("unkeyed.json", physics.slice(1))),
    /no PHYBench problem with an answer/,
  );

  const mbppPlus = file("plus.jsonl", [
    {
      task_id: 2,
      prompt: "Double it.",
      code: "def twice(x): return 2 * x",
      test_imports: [],
      test_list: ["assert twice(2) == 4"],
    },
  ]);
  assert.equal((await readPaperSet(second.code, mbppPlus))[0].entry, "twice");

  const settings = resolveSettings(study, "paper", { files: { logiqa } });
  assert.deepEqual(substitutes(settings, "main"), ['"gsm8k" stands in for MATH']);
  assert.equal(substitutes(settings, "second").length, 3);
  const run = await runOn(
    scriptedModel(() => "Answer: C"),
    { files: { logiqa }, tasks: only(null), levels: [6] },
  );
  assert.equal(row(run, "objective-curves", { measure: "Task success, logic" }).control, 0.5);
});
