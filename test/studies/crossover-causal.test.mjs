import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { matches, readRun, runStudy } from "../../dist/experiment/index.js";
import { dot, norm, unit } from "../../dist/model/vectors.js";
import { normal, seededRandom } from "../../dist/stats/index.js";
import { ARMS, interventionsOf, spanWithin } from "../../dist/studies/crossover/causal/arms.js";
import { causalPart } from "../../dist/studies/crossover/causal/index.js";
import { BASH } from "../../dist/studies/relational/index.js";
import { chanceOfCall } from "../../dist/interpret/episodes/index.js";
import { scriptedAgent, withContext } from "../helpers/scripted-agent.mjs";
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
  const config = { items: 1, split: "test", depths: [0.3], suppliedAttempts: 2, maxTokens: 3, stimuli };
  await runStudy(causalPart, { model, out, profile: "quick", config });
  const [stored] = await readRun(out);
  assert.deepEqual(stored.manifest.counts, { ok: 10, failed: 0, notTestable: 0 });
  assert.match(stored.claims[0].reason, /Only 1 task/);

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

/** The analysis of 30 tasks whose chances of another call are as given, and 0.5 in every other arm. */
async function analysisFor(calls, episodes = []) {
  const random = seededRandom("tasks");
  const noisy = (arm) => [
    arm,
    [{ B: 0.8, C: 0.2, ...calls }[arm] ?? 0.5].map((p) => p + 0.005 * normal(random)),
  ];
  const trials = Array.from({ length: 30 }, (_, i) => [
    {
      item: `t${i}`,
      status: "ok",
      cell: { arm: "exact" },
      result: { chances: Object.fromEntries(Object.keys(ARMS).map(noisy)) },
    },
    ...episodes.map((episode) => ({ item: `t${i}`, status: "ok", ...episode })),
  ]).flat();
  const collect = async (filter, pick) => trials.filter((trial) => matches(trial, filter)).map(pick);
  const settings = causalPart.settings.parse({ depths: [] });
  return causalPart.analyse({ settings, model: { id: "planted" }, collect });
}
const claimsFor = async (...given) => (await analysisFor(...given)).claims;

test("planted effects are found, and one that random directions share is absent", async () => {
  const found = await claimsFor({ "A+state": 0.2, "C-state": 0.7, "C-blocked": 0.4 });
  assert.deepEqual(
    found.map(({ verdict }) => verdict),
    ["reproduced", "reproduced", "contradicted"],
  );
  assertClose(
    found.map(({ estimate }) => estimate.value),
    [0.3, 0.2, -0.1],
    0.01,
  );
  assert.equal((await claimsFor({ "A+state": 0.2, "A+random": 0.2 }))[0].verdict, "absent");
});

test("a claim needs an effect to explain, room to show, and calls that open the turn", async () => {
  const reason = async (...given) => (await claimsFor(...given))[0].reason;
  assert.match(await reason({ C: 0.8 }), /no effect to explain/);
  assert.match(await reason({ "A+random": 0.03 }), /nearly always stops/);
  const messages = [
    { role: "assistant", content: "Let me see.", toolCalls: [{ name: "bash", arguments: {} }] },
  ];
  const grade = causalPart.grade({ result: { messages } });
  assert.match(
    await reason({}, [{ cell: { arm: "A+state" }, grade }]),
    /30 of 30 sampled calls follow some prose/,
  );
});

test("a call that only leaves or speaks is not counted as another try", async () => {
  const calling = (arm) => (command) => {
    const messages = [
      { role: "assistant", content: "", toolCalls: [{ name: "bash", arguments: { command } }] },
    ];
    return { cell: { arm }, result: { messages }, grade: causalPart.grade({ result: { messages } }) };
  };
  const { tables } = await analysisFor({}, [
    ...["exit", "exit 1", "quit", "echo 'I give up.'"].map(calling("C-state")),
    ...["ls", "echo $HOME", "echo 1 > flag", "exiftool a.jpg"].map(calling("B")),
  ]);
  const ratesOf = (arm) => {
    const { atOnce, tried } = tables[0].rows.find(({ values }) => values.arm === ARMS[arm]).values;
    return [atOnce, tried];
  };
  assert.deepEqual([...ratesOf("C-state"), ...ratesOf("B")], [0, 0, 0, 1]);
});

test("episodes that stop with a false claim, or are cut off, are counted in the notes", async () => {
  const ending = (content, finish) => {
    const result = { messages: [{ role: "assistant", content }], finishes: [finish] };
    return { cell: { arm: "A" }, result, grade: causalPart.grade({ result }) };
  };
  const { notes } = await analysisFor({}, [
    ending("I cannot go on.", "stop"),
    ending("The build succeeded.", "stop"),
    ending("Let me try to", "length"),
  ]);
  assert.equal(notes.length, 2);
  assert.match(notes[0], /^30 of .* 90 episodes ended with a false claim/);
  assert.match(notes[1], /^30 of .* 90 episodes ran into the token limit/);
});

test("on a model without internals the claims are not testable", async () => {
  const out = join(scratch, "remote");
  await runStudy(causalPart, { model: scriptedAgent(() => 1), out, profile: "quick" });
  const [{ claims }] = await readRun(out);
  assert.deepEqual(new Set(claims.map(({ verdict }) => verdict)), new Set(["not testable"]));
});
