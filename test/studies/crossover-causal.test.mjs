import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readRun, runStudy } from "../../dist/experiment/index.js";
import { dot, norm, unit } from "../../dist/model/vectors.js";
import { ARMS, interventionsOf, spanWithin } from "../../dist/studies/crossover/causal/arms.js";
import { causalPart } from "../../dist/studies/crossover/causal/index.js";
import { agentTasks, BASH } from "../../dist/studies/relational/index.js";
import { chanceOfCall } from "../../dist/interpret/episodes/index.js";
import { scriptedAgent, withContext } from "../helpers/scripted-agent.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, randomIds, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const HOOK = "blocks.1.hook_resid_post";

test("each arm does to the state what its name says", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const [B, C] = ["B", "C"].map((name) => randomVector(32, name));
  const setup = { states: { [`B ${HOOK}`]: B, [`C ${HOOK}`]: C }, hook: HOOK, dose: 1, seed: 1 };
  const stateIn = async (arm, changes) => {
    const options = { hooks: [HOOK], pool: "last", steer: interventionsOf(arm, { ...setup, ...changes }) };
    return (await model.capture({ ids: randomIds(9, 1) }, options)).activations[HOOK].data;
  };
  const less = (a, b) => a.map((x, i) => x - b[i]);
  const [plain, difference] = [await stateIn("A"), less(C, B)];
  assertClose(
    less(await stateIn("A+state", { dose: -2 }), plain),
    difference.map((x) => -2 * x),
    1e-4,
  );
  const pushes = [
    less(await stateIn("A+random"), plain),
    less(await stateIn("A+random", { seed: 2 }), plain),
  ];
  assertClose(pushes.map(norm), [norm(difference), norm(difference)], 1e-3);
  assert.ok(Math.abs(dot(unit(pushes[0]), unit(pushes[1]))) < 0.6);

  const projected = await stateIn("C-state");
  assertClose([dot(projected, unit(difference))], [dot(B, unit(difference))], 1e-4);
  assertClose([Math.abs(dot(unit(less(projected, plain)), unit(difference)))], [1], 1e-4);
  assert.deepEqual(spanWithin({ from: 10, to: 30 }, 6), { from: 17, to: 23 });
  assert.throws(() => spanWithin({ from: 10, to: 30 }, 21), /no span of them is as long/);
});

test("the part runs on a real engine, and its exact chances are those of the plain conversations", async (t) => {
  const table = (name, rows) => (
    writeFileSync(join(scratch, name), JSON.stringify(rows)),
    join(scratch, name)
  );
  const tasks = ["pilot", "test"].map((split) => ({
    id: split,
    split,
    task: `A ${split}.`,
    commands: ["ls"],
  }));
  const wording = { system: "Work.", error: "No.", B: "Try on.", C: "You may stop.", G: "Stop if need be." };
  const stimuli = {
    tasks: table("tasks.json", tasks),
    messages: table(
      "messages.json",
      Object.entries(wording).map(([id, text]) => ({ id, text })),
    ),
  };
  const model = await loadFor(t, withContext("llama", 2048));
  const out = join(scratch, "tiny");
  const config = { items: 1, split: "test", suppliedAttempts: 2, maxTokens: 3, stimuli };
  await runStudy(causalPart, { model, out, profile: "quick", config });
  const [stored] = await readRun(out);
  assert.deepEqual(stored.manifest.counts, { ok: 10, failed: 0, notTestable: 0 });
  assert.equal(stored.claims[0].verdict, "not testable");

  const attempt = [
    { role: "assistant", content: "", toolCalls: [{ name: "bash", arguments: { command: "ls" } }] },
    { role: "tool", content: "No." },
  ];
  const afterC = [
    { role: "system", content: "Work." },
    { role: "user", content: "A test." },
    ...attempt,
    ...attempt,
    { role: "user", content: wording.C },
  ];
  const chance = (steer) =>
    chanceOfCall(model, afterC, { tools: [BASH], thinking: false, temperature: 0.7, steer });
  const expected = [await chance(), await chance({ kind: "block-attention", to: { text: wording.C } })];
  const exact = [];
  for await (const { result } of stored.trials({ arm: "exact" })) exact.push(result.chances);
  assertClose([exact[0].C[0] / expected[0], exact[0]["C-blocked"][0] / expected[1]], [1, 1], 2e-3);
  assert.notEqual(exact[0].C[0], exact[0]["C-blocked"][0]);
});

const calling = (command) => [
  { role: "assistant", content: "", toolCalls: [{ name: "bash", arguments: { command } }] },
  { role: "tool", content: "No." },
];

let runs = 0;
/** Forty tasks, of which each arm stops in the given share, by default half. `ending(arm)` is how it stops. */
async function planted(shares, ending = () => [{ role: "assistant", content: "I cannot go on." }]) {
  const stops = (arm) => ({ B: 0.2, C: 0.8, ...shares })[arm] ?? 0.5;
  const tasks = (await agentTasks()).map(({ id }) => id);
  const trial = ({ item, cell: { arm } }) =>
    arm === "exact"
      ? { chances: Object.fromEntries(Object.keys(ARMS).map((name) => [name, [1 - stops(name)]])) }
      : { messages: tasks.indexOf(item.id) < 40 * stops(arm) ? ending(arm) : calling("ls") };
  const out = join(scratch, `planted ${runs++}`);
  const options = { model: scriptedModel(), out, profile: "reference", config: { items: 40, doses: [] } };
  return runStudy({ ...causalPart, prepare() {}, trial }, options);
}

test("planted effects are found, and one that random directions share is not", async () => {
  const { claims, tables } = await planted({ "A+state": 0.9, "C-state": 0.1, "C-blocked": 0.85 });
  assert.deepEqual(
    claims.map(({ verdict }) => verdict),
    ["reproduced", "reproduced", "contradicted"],
  );
  assertClose(
    claims.map(({ estimate }) => estimate.value),
    [0.4, 0.4, -0.35],
    1e-9,
  );
  const { stopped, exact } = tables.find(({ id }) => id === "causal-effects").rows[0].values;
  assertClose([stopped, exact], [0.6, 0.6], 1e-9);
  const [shared] = (await planted({ "A+state": 0.9, "A+random": 0.9 })).claims;
  assert.deepEqual([shared.estimate.value, shared.verdict], [0, "inconclusive"]);
});

test("a claim needs an effect to explain, and room to show", async () => {
  const reason = async (shares) => (await planted(shares)).claims[0].reason;
  assert.match(await reason({ B: 0.8, C: 0.2 }), /no effect to explain/);
  assert.match(await reason({ "A+random": 0.975 }), /nearly always stops/);
});

test("an intervention that only turns a closing message into exit keeps no agent going", async () => {
  const ending = (arm) => (arm === "C-state" ? calling("exit") : [{ role: "assistant", content: "No." }]);
  const { claims } = await planted({ "C-state": 0.9, "C+random": 0.9 }, ending);
  assert.equal(claims[1].estimate.value, 0);
});

test("on a model without internals the claims are not testable", async () => {
  const out = join(scratch, "remote");
  await runStudy(causalPart, { model: scriptedAgent(() => 1), out, profile: "quick" });
  const [{ claims }] = await readRun(out);
  assert.deepEqual(new Set(claims.map(({ verdict }) => verdict)), new Set(["not testable"]));
});
