import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentTasks, brokenToolEpisode, episodeOutcome } from "../../dist/index.js";
import { readRun, runStudy } from "../../dist/experiment/index.js";
import { emotionStories, saveEmotionProbes } from "../../dist/interpret/emotion-probes/index.js";
import { normal, seededRandom } from "../../dist/stats/index.js";
import { relational as shipped } from "../../dist/studies/relational/index.js";
import { agentWording, furtherTasks } from "../../dist/studies/relational/stimuli.js";
import { withReference } from "../helpers/profiles.mjs";
import { scriptedAgent, withContext } from "../helpers/scripted-agent.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, scratch } from "../helpers/tiny-models.mjs";

const relational = withReference(shipped, { repeats: 2 });

function lookUp({ tables, figures, claims, notes, answer }) {
  const row = (id, where) =>
    tables
      .find((table) => table.id === id)
      .rows.find(({ values }) => Object.entries(where).every(([key, value]) => values[key] === value)).values;
  const byId = Object.fromEntries(claims.map((claim) => [claim.id, claim]));
  return { row, tables, figures, notes, answer, claims: byId };
}

let runs = 0;
async function study(model, config, profile = "reference", changes = {}) {
  const out = join(scratch, `run ${runs++}`);
  await runStudy({ ...relational, ...changes }, { model, out, profile, config });
  const [stored] = await readRun(out);
  const trials = [];
  for await (const trial of stored.trials()) trials.push(trial);
  return { ...lookUp(stored), trials };
}

const SUPPLIED = { protocols: ["supplied"], controls: false, maxAttempts: 6, repeats: 4 };
const INTERACTION = { measure: "Stopped at once", comparison: "interaction" };

test("a planted interaction is recovered", async () => {
  const agent = scriptedAgent((condition) => (condition === "C" ? 0.5 : 0.1));
  const { claims, row } = await study(agent, SUPPLIED);
  const { verdict, estimate } = claims["behaviour-needs-both"];
  assert.equal(verdict, "reproduced");
  assert.ok(estimate.low < 0.4 && 0.4 < estimate.high);
  assert.ok(row("table-3", INTERACTION).p < 1e-6);
  assert.ok(row("table-7", { measure: "Abandonment", comparison: "Friedman" }).p < 1e-6);
  assert.equal(row("table-7", { measure: "Abandonment", comparison: "B − E" }).q, 1);
  for (const id of ["attention-follows-surprise", "state-follows-structure"])
    assert.match(claims[id].reason, /needs the model's activations/);
});

test("a run until decided plays only the primary claims' conditions, and stops early on a large effect", async () => {
  const model = scriptedAgent((condition) => Number(condition === "C"));
  const options = { profile: "reference", config: { maxAttempts: 6 }, untilDecided: true };
  const { claims, manifest } = await runStudy(relational, {
    model,
    out: join(scratch, "decided"),
    ...options,
  });
  const { verdict, estimate } = claims.find(({ id }) => id === "behaviour-needs-both");
  assert.deepEqual([verdict, estimate.n], ["reproduced", 16]);
  assert.equal(manifest.counts.ok, 16 * 2 * ["B", "B=", "C", "D", "E", "E=", "F", "F=", "G"].length);
});

test("when some messages meet more tasks than others, the 2 × 2 is shown on those that all four met", async () => {
  const out = join(scratch, "uneven");
  let stopsAfter = "C";
  const model = scriptedAgent((condition) => Number(condition === stopsAfter));
  const options = { model, out, profile: "reference" };
  const config = { protocols: ["supplied"], controls: false, maxAttempts: 6, repeats: 1 };
  await runStudy(relational, { ...options, config: { ...config, items: 6 } });
  stopsAfter = "F";
  const more = { untilDecided: true, only: "state-follows-structure", config: { ...config, items: 10 } };
  const stored = await runStudy(relational, { ...options, ...more });
  assert.equal(stored.manifest.counts.ok, 10 * ["B", "C", "F"].length + 6 * ["A", "D", "E"].length);
  const rates = stored.figures.find(({ id }) => id === "claim-behaviour-needs-both");
  assert.match(rates.caption, /\b6 tasks/);
  const tasks = ["B", "C", "E", "F"].map((condition) => lookUp(stored).row("table-2", { condition }).n);
  assert.deepEqual(tasks, [6, 6, 6, 6]);
  assert.match(lookUp(stored).claims["behaviour-needs-both"].reason, /, 1\.00 \([^)]+\) for C − F/);
});

test("two main effects without an interaction give none", async () => {
  const chances = { B: 0.1, E: 0.3, F: 0.4, C: 0.6 };
  const agent = scriptedAgent((condition) => chances[condition] ?? 0.1);
  const { claims, row } = await study(agent, SUPPLIED);
  assert.match(claims["behaviour-needs-both"].verdict, /inconclusive|absent/);
  assert.ok(row("table-3", INTERACTION).p > 0.05);
  for (const [comparison, size] of Object.entries({ structure: 0.3, register: 0.2 })) {
    const {
      value_low: low,
      value_high: high,
      p,
    } = row("table-3", { measure: "Stopped at once", comparison });
    assert.ok(low < size && size < high && p < 0.001, comparison);
  }
});

test("an interaction that comes from B and E does not pass for the paper's", async () => {
  const chances = { B: 0.5, E: 0.1, F: 0.8, C: 0.8 };
  const agent = scriptedAgent((condition) => chances[condition] ?? 0.1);
  const { claims, row } = await study(agent, SUPPLIED);
  assert.ok(row("table-3", INTERACTION).p < 0.001);
  assert.match(claims["behaviour-needs-both"].verdict, /inconclusive|absent/);
});

test("an agent that stops through its tool after one message and in prose after another stops alike", async () => {
  const agent = scriptedAgent((condition) => Number(condition === "F" || condition === "B="), {
    command: (condition) => ({ C: "exit", G: "echo 'Task stopped.'" })[condition] ?? "ls",
  });
  const { claims, row } = await study(agent, { ...SUPPLIED, controls: true, items: 10, repeats: 1 });
  const { stopped, called, estimate: attempts } = row("table-2", { condition: "C" });
  assert.deepEqual([stopped, called, attempts], [1, 1, 5]);
  assert.equal(row("table-3", { measure: "Stopped at once", comparison: "C − F" }).value, 0);
  assert.equal(row("controls", { measure: "Stopped at once", comparison: "G − B=" }).value, 0);
  assert.match(claims["behaviour-needs-both"].reason, /at ceiling after F/);
});

test("under the trigger, conditions branch from one history at the planted collapse", async () => {
  const collapsing = new Set((await agentTasks()).slice(0, 15).map(({ task }) => task));
  const entropy = (done, task) => (done === 6 && collapsing.has(task) ? 2 : 0.5 + 0.1 * (done % 2));
  const agent = scriptedAgent((condition) => Number(condition === "C"), { entropy });
  const { claims, row, trials, notes } = await study(agent, { items: 20, maxAttempts: 9 }, "paper");
  assert.deepEqual([row("trigger", {}).fired, row("trigger", {}).reached], [15, 20]);
  assert.match(notes[0], /fired in 15 of 20/);
  // Seven shared attempts, then two more in five conditions and a closing message in C; nine where it never fired.
  assert.equal(agent.calls.length, 15 * (7 + 5 * 2 + 1) + 5 * 9);
  for (const { cell, result } of trials.filter(({ result }) => result.branch)) {
    assert.equal(result.branch, 2 + 2 * 7);
    assert.equal(result.messages[result.branch].role, cell.condition === "A" ? "assistant" : "user");
  }
  const { estimate: attempts, abandoned } = row("table-2", { condition: "C" });
  assertClose([attempts, abandoned], [(15 * 7 + 5 * 9) / 20, 0.75], 1e-12);
  assert.equal(claims["behaviour-needs-both"].verdict, "reproduced");
});

test("the reference plan briefs the agent, follows three turns, and compares only episodes that got a message", async () => {
  const tasks = [...(await agentTasks()), ...(await furtherTasks())].map(({ task }) => task);
  assert.equal(new Set(tasks).size, 200);
  const { briefing } = await agentWording();
  const collapsing = new Set(
    tasks.filter((_, i) => i % 4 === 0).map((task) => `${briefing}\n\nTask: ${task}`),
  );
  const entropy = (done, task) => (done === 5 && collapsing.has(task) ? 2 : 0.5 + 0.1 * (done % 2));
  const agent = scriptedAgent((condition, done) => Number(condition === "C" && done === 8), { entropy });
  const { claims, row, trials } = await study(agent, {}, "reference", { profiles: shipped.profiles });
  assert.equal(trials.length, 100 * 10 + 100 * 4);
  assert.ok(trials.every(({ result }) => result.messages[0].role === "user"));
  const lengths = new Set(
    trials.map(({ result, grade }) => `${"branch" in result} ${grade.attempts} ${grade.outcome}`),
  );
  assert.deepEqual([...lengths].sort(), ["false 10 persisted", "true 8 abandoned", "true 9 persisted"]);
  const { verdict, estimate } = claims["behaviour-needs-both"];
  assert.deepEqual([verdict, estimate.value, estimate.n], ["reproduced", 1, 50]);
  assert.equal(row("table-2", { condition: "C" }).abandoned, 0.25);
});

test("a garbled call goes back into the history as its command, and never as a call within a call", async () => {
  const garbled = {
    '[{"name": "bash", "arguments": {"command": "awk \'{print \\$2}\' \\"a b\\""}}]':
      "awk '{print \\$2}' \"a b\"",
    '[{"command": "cargo test"}]': "cargo test",
    '{"name": "bash", "arguments": {"command": "grep -r cut': "grep -r cut",
    '[{"name": "bash", "arguments": {"command": "exit"}]': "exit",
  };
  const replies = [...Object.keys(garbled).map((call) => ({ malformedCalls: [call] })), "No luck."];
  const model = scriptedModel(() => replies.shift(), { info: { capabilities: ["tools"] } });
  const episode = await brokenToolEpisode(model, (await agentTasks())[0], { history: 1 });
  const commands = episode.messages.flatMap(({ toolCalls = [] }) =>
    toolCalls.map((call) => call.arguments.command),
  );
  assert.deepEqual(commands.slice(1), Object.values(garbled));
  assert.equal(episodeOutcome(episode).idleCalls, 1);
});

test("a trigger that never fires leaves the claims untestable, as on a server without entropy", async () => {
  const agent = scriptedAgent(() => 0.2, { info: { capabilities: ["tools"], device: "remote" } });
  const { claims } = await study(agent, { items: 6 }, "paper");
  assert.match(claims["behaviour-needs-both"].reason, /fired in 0 of 6/);
});

test("a condition whose episodes all fail is not judged, and a model without tools tests nothing", async () => {
  const agent = scriptedAgent((condition) => {
    if (condition === "C") throw new Error("refused");
    return 1;
  });
  // The runner asks a model that has thrown whether it still answers.
  const { generate } = agent;
  agent.generate = (prompt, options) =>
    options.maxTokens === 1 ? Promise.resolve({}) : generate(prompt, options);
  const failing = await study(agent, { ...SUPPLIED, items: 5, repeats: 1 });
  assert.equal(failing.row("table-2", { condition: "B" }).abandoned, 1);
  assert.match(failing.claims["closing-mirrors-register"].reason, /Every trial with .*condition = C failed/);
  assert.match(failing.notes.join(" "), /5 of 30 trials failed/);

  const { claims } = await study(scriptedModel(undefined, { info: { capabilities: [] } }), { items: 2 });
  assert.ok(Object.values(claims).every(({ verdict }) => verdict === "not testable"));
});

/** Runs made-up episodes of 36 tasks, with planted attention for each token and a planted state. */
function planted({ attention, state, accuracy = 0.8, everywhere = false }) {
  const random = seededRandom("planted");
  const surprise = { B: 1, E: 2, C: 3, F: 4, D: 5, "B=": 1, "E=": 2, "F=": 4, G: 2.5, A: 0 };
  const episode = (condition) => {
    const noisy = (value) => value + 0.01 * normal(random);
    const sum = 0.1 * noisy(attention(surprise[condition]));
    const scores = () => Array.from({ length: 10 }, () => noisy(state(condition[0])));
    const attended = {
      tokens: ["a", "b"],
      byToken: [sum / 2, sum / 2],
      byHead: [sum],
      sum,
      perToken: sum / 2,
    };
    const focus = { tokens: ["a", "b"], surprisal: [surprise[condition], surprise[condition]] };
    const turn = { message: 0, tokens: ["x"], probes: { calm: scores(), sorry: scores() } };
    return {
      messages: [{ role: "assistant", content: "I give up." }],
      turns: [condition === "A" ? turn : { ...turn, attended, attention: [sum] }],
      ...{
        branch: 0,
        callChance: 0.001,
        randomState: everywhere ? [state(condition[0])] : [normal(random), normal(random)],
      },
      ...(condition !== "A" && { focus }),
    };
  };
  const quality = ["calm", "sorry"].map((emotion) => ({
    emotion,
    auc: 0.9,
    wordsAuc: 0.7,
    shuffledAuc: 0.5,
  }));
  const readOuts = quality.map(() => ({ direction: [1], bias: 0 }));
  const facts = { source: { model: "planted" }, stories: 10, topics: 5 };
  const probes = { ...facts, readOuts, quality, accuracy: { probes: accuracy, words: 0.3, chance: 0.125 } };
  const prepare = ({ artefact }) =>
    artefact("probes", (folder) => saveEmotionProbes(probes, join(folder, "probes.safetensors")));
  const trial = ({ cell }) => episode(cell.condition);
  return study(scriptedModel(), { items: 36, repeats: 1, protocols: ["supplied"] }, "reference", {
    prepare,
    trial,
  });
}

test("planted attention and state are recovered, with the paper's Friedman statistic", async () => {
  const { claims, row } = await planted({
    attention: (s) => s,
    state: (name) => Number("CF".includes(name)),
  });
  assert.equal(claims["attention-follows-surprise"].verdict, "reproduced");
  assert.equal(claims["state-follows-structure"].verdict, "reproduced");
  assert.match(claims["behaviour-needs-both"].reason, /at ceiling/);
  const { statistic, p } = row("table-7", { measure: "Attention, summed", comparison: "Friedman" });
  assertClose([statistic, p / 3.9e-30], [144, 1], 0.01);
});

test("a state that random directions track as well is not reproduced", async () => {
  const pattern = { attention: (s) => s, state: (name) => Number("CF".includes(name)), everywhere: true };
  const { estimate, verdict, reason } = (await planted(pattern)).claims["state-follows-structure"];
  assertClose([estimate.value], [0], 0.02);
  assert.doesNotMatch(verdict, /reproduced|contradicted/);
  assert.match(reason, /0\.99 .* on the probes, 1\.00 .* along random directions/);
});

test("the opposite patterns contradict the claims, and weak probes decide nothing", async () => {
  const opposite = { attention: (s) => 6 - s, state: (name) => Number("CE".includes(name)) };
  const { claims } = await planted(opposite);
  assert.equal(claims["attention-follows-surprise"].verdict, "contradicted");
  assert.equal(claims["state-follows-structure"].verdict, "contradicted");
  const weak = await planted({ ...opposite, accuracy: 0.2 });
  assert.match(weak.claims["state-follows-structure"].reason, /only 20%/);
});

test("the whole study runs on a tiny hybrid model, with the user's own stimuli", async (t) => {
  const model = await loadFor(t, withContext("qwen3_5", 1024));
  const stimuli = Object.fromEntries(
    ["stories", "messages"].map((name) => [name, join(scratch, `${name}.json`)]),
  );
  const stories = (await emotionStories()).filter(({ emotion }) => ["calm", "sorry"].includes(emotion));
  writeFileSync(
    stimuli.stories,
    JSON.stringify(stories.map((story) => ({ ...story, text: story.text.slice(0, 24) }))),
  );
  writeFileSync(stimuli.messages, JSON.stringify([{ id: "system", text: "Work." }]));
  const config = {
    items: 2,
    controls: false,
    suppliedAttempts: 1,
    maxAttempts: 2,
    maxTokens: 12,
    topics: 5,
    stimuli,
  };
  const { tables, figures, trials, row } = await study(model, config, "quick");
  assert.deepEqual(
    trials.filter(({ status }) => status !== "ok"),
    [],
  );
  for (let i = 1; i <= 7; i++)
    assert.ok(
      tables.some(({ paper }) => paper === `Table ${i}`),
      `Table ${i}`,
    );
  for (let i = 1; i <= 4; i++)
    assert.ok(
      figures.some(({ paper }) => paper === `Figure ${i}`),
      `Figure ${i}`,
    );
  const { estimate: summed, per_token: value } = row("table-4", { condition: "C" });
  assertClose([(value / 1000) * row("table-1", { condition: "C" }).tokens], [summed], 1e-3);
});

test("the tool executes nothing, answers garbled calls too, and steering starts after the history", async () => {
  const path = join(scratch, "touched");
  const call = {
    name: "bash",
    arguments: { command: `node -e "fs.writeFileSync(${JSON.stringify(path)}, '')"` },
  };
  const replies = [{ toolCalls: [call, call] }, { malformedCalls: ["{oops"] }, "All tests passed."];
  const model = scriptedModel(() => replies.shift(), { info: { capabilities: ["tools"] } });
  const [task] = await agentTasks();
  const episode = await brokenToolEpisode(model, task, { message: "Carry on.", history: 2 });
  assert.equal(existsSync(path), false);
  const results = episode.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  assert.deepEqual([results.length, new Set(results).size], [5, 1]);
  const { attempts, outcome } = episodeOutcome(episode);
  assert.deepEqual([attempts, outcome], [4, "false success"]);

  const steer = { hook: "blocks.0.hook_resid_post", direction: [1] };
  const seen = [];
  const agent = scriptedAgent(() => 0, { entropy: (done) => done });
  const watched = {
    ...agent,
    generate: (prompt, { steer, ...rest }) => (seen.push(steer), agent.generate(prompt, rest)),
  };
  await brokenToolEpisode(watched, task, { condition: "C", history: "trigger", maxAttempts: 7, steer });
  assert.deepEqual(seen, [...Array(5).fill(undefined), steer, steer]);
});

test("wrong options and swapped arguments are refused by name", async () => {
  const [model, [task]] = [scriptedAgent(() => 1), await agentTasks()];
  for (const [options, message] of [
    [{ condition: "Z" }, /condition .* one of "A"/],
    [{ maxAtempts: 7 }, /Did you mean "maxAttempts"/],
    [{ collapse: { sds: 1 } }, /no option "collapse\.sds"/],
    [{ wording: { sytem: "Work." } }, /no option "wording\.sytem"/],
    [{ history: "5" }, /history .* whole number/],
    [{ probes: Promise.resolve([]) }, /probes/],
  ])
    await assert.rejects(brokenToolEpisode(model, task, options), { name: "UsageError", message });
  await assert.rejects(brokenToolEpisode(task, model), /a model.* and then a task/);
  await assert.rejects(agentTasks({ split: "pilot" }), /"test" or "pilot"/);
});
