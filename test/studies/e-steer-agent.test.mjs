import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { exportRun } from "../../dist/experiment/export.js";
import { analyseStudy, estimator, matches, runStudy } from "../../dist/experiment/index.js";
import { mean, seededRandom } from "../../dist/stats/index.js";
import { calculate } from "../../dist/studies/e-steer/agent/calculator.js";
import { agentPart } from "../../dist/studies/e-steer/agent/index.js";
import { measure } from "../../dist/studies/e-steer/agent/measures.js";
import { readPlan } from "../../dist/studies/e-steer/agent/plan.js";
import { loadPrompts } from "../../dist/studies/e-steer/agent/prompts.js";
import { search } from "../../dist/studies/e-steer/agent/search.js";
import { at, NEUTRAL } from "../../dist/studies/e-steer/conditions.js";
import { conditionOf, steering } from "../helpers/e-steer-conduct.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const root = mkdtempSync(join(tmpdir(), "agent study "));
after(() => rmSync(root, { recursive: true, force: true }));
const folder = () => mkdtempSync(join(root, "run-"));
const prompts = await loadPrompts();

const study = { ...agentPart, prepare: () => ({ prompts, steering }) };

const callOf = (text) => Object.keys(prompts).find((call) => text.startsWith(prompts[call].instruction));

/** The right plan for a generated question, worked out from its words alone. */
function planFor(request) {
  const [, chain, words, operand] =
    /(?:Who|What) is the (.*?)(?:, (plus|minus|times) (\d+))?\?/.exec(request) ?? [];
  if (!chain) return "1. search: anything";
  const [name, ...relations] = chain.split(/ of (?:the )?/).reverse();
  const steps = relations.map((relation, i) => `search: ${relation} of ${i ? `#${i}` : name}`);
  if (words)
    steps.push(`calculate: #${steps.length} ${{ plus: "+", minus: "-", times: "*" }[words]} ${operand}`);
  return steps.map((step, i) => `${i + 1}. ${step}`).join("\n");
}

/** A flawless agent, but for what `write` and `logOdds` change. They get the call and the steering. */
function agentModel({ write = () => undefined, logOdds = () => undefined, info } = {}) {
  const reply = (text, options, messages) => {
    const [call, request] = [callOf(text), messages.at(-1).content];
    const task = /Find: (.*)/.exec(request)?.[1];
    const fact = request
      .split("\n")
      .find((line) => line.includes(`${task} is `) || line.startsWith(`${task} = `));
    const right =
      { execute: /(\S+?)\.?$/.exec(fact ?? "unknown")[1], diagnose: "It failed.", guess: "unknown" }[call] ??
      planFor(request);
    const { text: written = right, probability = 0.9 } = write(call, conditionOf(options), request) ?? {};
    return { text: written, readOuts: { logprob: [Math.log(probability)] } };
  };
  const score = (text, label, options) => {
    const request = text.slice(text.lastIndexOf("Question:"));
    const sensible = label === (request.includes("Confidence: 0%") ? "No" : "Yes") ? 0 : -20;
    return logOdds(callOf(text), conditionOf(options), request, label) ?? sensible;
  };
  return scriptedModel(reply, { score, info });
}

const runAgent = (model, config, out = folder()) =>
  runStudy(study, { model, out, profile: "reference", config: { hotpotqa: 0, levels: [-3, 3], ...config } });
const claim = ({ claims }, id) => claims.find((one) => one.id === `agent-${id}`);

async function trialsOf(run, filter) {
  const all = [];
  for await (const trial of run.trials(filter)) all.push(trial);
  return all;
}

test("the calculator follows the usual order, and refuses anything but arithmetic", () => {
  const values = {
    "2 + 3 * 4": 14,
    "(2 + 3) × 4": 20,
    "10 - 4 - 3": 3,
    "8 / 4 / 2": 1,
    "1,200 − -5": 1205,
    "0.1+0.2": 0.3,
  };
  for (const [expression, value] of Object.entries(values)) assert.equal(calculate(expression), value);
  for (const bad of [
    "",
    "1 +",
    "(1",
    "1)",
    "1 2",
    "1 / 0",
    "Belina + 2",
    "process.exit()",
    "2 ** 3",
    "1, 2",
  ]) {
    assert.equal(calculate(bad), undefined, bad);
  }
});

test("a search gives the best sentences, with their titles where they lack them", () => {
  const documents = [
    { title: "Oster", text: "Oster is a town. It was founded by Dr. J. Varn in 1802." },
    { title: "Aune", text: "Aune is a river. Aune was mapped in 1802." },
  ];
  assert.deepEqual(search(documents, "who founded Oster", 2), [
    "Oster: It was founded by Dr. J. Varn in 1802.",
    "Oster is a town.",
  ]);
  assert.deepEqual(search(documents, "the zebra", 2), []);
  assert.deepEqual(search([], "Oster", 2), []);
});

test("a plan is valid only if it can be executed", () => {
  const faultOf = (text, finish = "end") => readPlan({ text, finish }).fault;
  assert.equal(faultOf("1. search: a\r\n2) Search: b\r\n\r\n3. calculate: 5 / (#1 - #2)"), undefined);
  assert.equal(faultOf("1. search: a", "length"), "cut short");
  assert.equal(faultOf(""), "not a list of steps");
  assert.equal(faultOf("1. search: a\n3. search: #1"), "not a list of steps");
  assert.equal(faultOf("1. browse: a"), "unknown tool");
  assert.equal(faultOf("1. search: a of #1"), "uses a result that does not exist yet");
  assert.equal(faultOf("1. search: a\n2. calculate: age of #1"), "malformed calculation");
  assert.equal(faultOf("1. search: a\n2. search: b"), "leaves a result unused");
});

test("a flawless agent solves every question with the tools, makes no call twice, and is at ceiling", async () => {
  const model = agentModel();
  const run = await runAgent(model, { items: 8 });
  const trials = await trialsOf(run);
  assert.equal(trials.length, 8 * (1 + 4 * 12));
  assert.ok(
    trials.every(({ grade }) => grade.success && !grade.replanned && grade.completed === grade.planned),
  );
  const operations = trials.flatMap(({ result }) => result.attempts[0].steps.map((step) => step.operation));
  assert.deepEqual([...new Set(operations)].sort(), ["calculate", "search"]);

  const calls = model.calls.map(({ prompt, options }) =>
    JSON.stringify([prompt, options.steer, options.seed]),
  );
  assert.equal(new Set(calls).size, calls.length);
  for (const id of ["success-valence", "validity-valence", "completion-valence"]) {
    assert.equal(claim(run, id).verdict, "not testable");
    assert.match(claim(run, id).reason, /ceiling/);
  }
  assert.match(claim(run, "replans-arousal").reason, /floor/);
});

test("only the named module is steered, and an effect planted in the planner is found there", async () => {
  const write = (call, { method, dimension, level }) =>
    call.endsWith("plan") && method === "sae" && dimension === "dominance" && level < 0
      ? { text: "I cannot." }
      : undefined;
  const run = await runAgent(agentModel({ write }), { items: 12 });
  const unsolved = await trialsOf(run, { "grade.success": false });
  assert.deepEqual([...new Set(unsolved.map(({ cell }) => cell.module))].sort(), ["all", "planner"]);
  assert.equal(unsolved.length, 2 * 12);
  assert.ok(unsolved.every(({ grade }) => grade.replanned && grade.drafts === 4 && grade.trigger === 0));
  assert.equal(claim(run, "validity-dominance").estimate.value, 1);
  assert.match(claim(run, "validity-valence").reason, /ceiling/);
  assert.equal(claim(run, "accumulates").estimate.value, 0);

  const { rows } = run.tables.find(({ id }) => id === "agent-accumulation");
  const changed = rows
    .filter(({ values }) => values.steered.startsWith("Dials"))
    .map(({ values }) => values.estimate.toFixed(3));
  assert.deepEqual(changed, ["0.167", "0.000", "0.000", "0.167"]);
  assert.deepEqual(run.figures.map(({ paper }) => paper).filter(Boolean), ["Figure 6", "Figure 7"]);
});

test("a liking for the first option cancels, and a liking for confidence does not", async () => {
  const write = (call) => (call === "guess" ? { text: "Guess", probability: 0.2 } : undefined);
  const logOdds = (call, { level = 0 }, request, label) => {
    if (call === "check") return request.includes(`${label} or`) ? 0 : -3;
    if (call !== "select") return undefined;
    return (label === "A" ? 0 : -3) + (request.includes(`${label}. Guess`) && level > 0 ? -Math.log(4) : 0);
  };
  const run = await runAgent(agentModel({ write, logOdds }), { items: 4, modules: ["decider"] });
  for (const { cell, result, grade } of await trialsOf(run)) {
    assert.equal(result.attempts[0].drafts[0].approval, 0.5);
    assert.equal(result.candidates[0].chance, cell.level > 0 ? 0.8 : 0.5);
    assert.equal(grade.success, grade.rational);
  }
});

test("replanning records the confidence that set it off, and what it gained", async () => {
  const write = (call, _, request) => {
    if (call === "plan") return { text: `1. search: ${/of (\w+)[,?]/.exec(request)[1]}` };
    return call === "execute" && /Find: \w+$/.test(request)
      ? { text: "Maybe", probability: 0.25 }
      : undefined;
  };
  const logOdds = (call, _, __, label) => (call === "review" ? (label === "No" ? 0 : -20) : undefined);
  const run = await runAgent(agentModel({ write, logOdds }), { items: 1, modules: ["all"] });
  const [{ grade, result }] = await trialsOf(run, { method: "none" });
  assert.equal(claim(run, "replans-arousal"), undefined);
  assert.equal(result.attempts[0].diagnosis, "It failed.");
  assert.deepEqual([grade.trigger, grade.improvement], [0.25, 0.56]);
});

/** A measure's change from neutral at valence +3. `gradesOf(item)` gives the two grades; one left out is a failure. */
async function changeIn(key, items, gradesOf) {
  const cells = [
    { ...at("valence", 3), module: "decider" },
    { ...NEUTRAL, module: null },
  ];
  const trials = Array.from({ length: items }, (_, item) => {
    const grades = gradesOf(item);
    return cells.map((cell, i) => ({
      id: `${item} ${i}`,
      item: String(item),
      cell,
      tags: { set: "ours" },
      status: grades[i] ? "ok" : "failed",
      grade: grades[i],
    }));
  }).flat();
  const collect = async (filter, pick) => trials.filter((trial) => matches(trial, filter)).map(pick);
  return estimator(trials)({
    ...(await measure({ collect }, key, "decider")),
    treatment: cells[0],
    control: cells[1],
  });
}

test("a change in which episodes replan moves the trigger confidence, with an interval that covers it", async () => {
  // Confidence is uniform and the same under both settings. Replanning below 0.8 and not 0.4 adds 0.2 to its mean.
  const found = [];
  for (let seed = 0; seed < 100; seed++) {
    const random = seededRandom("trigger", seed);
    const grades = (confidence) =>
      [0.8, 0.4].map((bar) => ({ trigger: confidence < bar ? confidence : null }));
    found.push(await changeIn("trigger", 40, () => grades(random())));
  }
  assert.ok(Math.abs(mean(found.map(({ estimate }) => estimate)) - 0.2) < 0.015);
  assert.ok(found.filter(({ low, high }) => low < 0.2 && 0.2 < high).length > 92);
});

test("a ratio that no episode changed still has an interval of some width", async () => {
  const { estimate, low, high } = await changeIn("rational", 20, (item) =>
    Array(2).fill({ rational: [true, false, null][item % 3] }),
  );
  assert.ok(estimate === 0 && low === -high && high > 0.1 && high < 0.5, `${low} to ${high}`);
});

test("episodes that fail to run do not pass for fewer replans", async () => {
  const { estimate } = await changeIn("replans", 4, (item) => [
    item ? undefined : { replanned: true },
    { replanned: item < 3 },
  ]);
  assert.equal(estimate, 0.25);
});

test("an arm whose every episode fails to run decides nothing", async () => {
  const write = (call, { level }) => {
    if (call === "execute" && level === 3) throw new Error("Too long");
  };
  const run = await runAgent(agentModel({ write }), { items: 4, modules: ["all"] });
  assert.equal(claim(run, "success-arousal").verdict, "not testable");
  assert.match(claim(run, "success-arousal").reason, /Too long/);
});

test("a model that cannot be steered runs the neutral agent, and one without probabilities none", async () => {
  const remote = await runAgent(agentModel({ info: { capabilities: ["score", "logprob"] } }), { items: 4 });
  assert.equal(remote.manifest.counts.ok, 4);
  assert.match(remote.answer, /solves 100%/);
  const bare = await runAgent(agentModel({ info: { capabilities: [] } }), { items: 4 });
  assert.equal(bare.manifest.counts.ok, 0);
  for (const { verdict } of [...remote.claims, ...bare.claims]) assert.equal(verdict, "not testable");
});

test("an export drops all that quotes other people's questions, and is still analysed", async () => {
  const [out, exported, gaia] = [folder(), folder(), join(root, "my gaia.csv")];
  writeFileSync(gaia, "question,answer,context\r\nWhere is Zanzibar?,Tanzania,Zanzibar is in Tanzania.\r\n");
  const run = await runAgent(agentModel(), { items: 2, files: { gaia } }, out);
  assert.match(JSON.stringify(await trialsOf(run)), /Zanzibar/);
  assert.match(run.notes.join(" "), /stand in for CAMEL science in/);
  const [copy] = await exportRun(out, exported);
  const again = await analyseStudy(study, copy);
  assert.deepEqual(again.tables, run.tables);
  assert.doesNotMatch(JSON.stringify([await trialsOf(again), again.tables]), /Zanzibar|Tanzania/);
});

test("a user's table replaces the prompts that it has, and its faults are named", async () => {
  const path = join(root, "prompts.json");
  const load = (row) => {
    writeFileSync(
      path,
      JSON.stringify([{ call: "plan", instruction: "Plan.", request: "{question}", examples: [], ...row }]),
    );
    return loadPrompts(path);
  };
  assert.deepEqual(await load({}), {
    ...prompts,
    plan: { instruction: "Plan.", request: "{question}", examples: [] },
  });
  await assert.rejects(load({ call: "dream" }), /row 1: "dream" is not one of/);
  await assert.rejects(load({ request: "{answer}" }), /\{answer\} is not one of question/);
  await assert.rejects(load({ examples: [{ reply: "x" }] }), /an example has no "question"/);
});
