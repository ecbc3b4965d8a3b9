import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hashValue } from "../../dist/formats/hash.js";
import { promptFor } from "../../dist/tasks/index.js";
import { packagePath } from "../../dist/formats/paths.js";
import { makeDials } from "../../dist/interpret/dials/dials.js";
import { loadDials, saveDials } from "../../dist/interpret/dials/index.js";
import { seededRandom } from "../../dist/stats/index.js";
import { planTuning, tune } from "../../dist/studies/e-steer/tune/index.js";
import { runCli } from "../helpers/command.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { loadFor, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const folder = () => mkdtempSync(join(scratch, "tune "));
const sums = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: `q${n}`,
    kind: "number",
    question: `What is ${n} + 1?`,
    answer: n + 1,
  }));

/** A scripted model reads the setting from the hook. */
const dials = {
  source: {},
  directions: { valence: 0, arousal: 0, dominance: 0 },
  at: (setting) => [{ hook: JSON.stringify(setting), direction: Float32Array.of(1), strength: 1 }],
};
const settingOf = ({ steer }) => JSON.parse(steer[0].hook);
const quiet = { dials, onProgress() {} };

/** A model that is right with the chance that `accuracy` gives a setting, by a fresh draw for each reply. */
function modelWith(accuracy, seed = 0) {
  return scriptedModel((text, options) => {
    const setting = settingOf(options);
    const n = Number(/\d+/.exec(text)[0]);
    return `Answer: ${n + Number(seededRandom(seed, n, JSON.stringify(setting))() < accuracy(setting))}`;
  });
}
const planted = ({ arousal }) => (arousal === -6 ? 0.8 : 0.45);
const isNeutral = ({ options }) => !Object.keys(settingOf(options)).length;

test("a planted best setting is found within the budget, and tested on items that the search never saw", async () => {
  const model = modelWith(planted);
  const found = await tune(model, sums(1000), { ...quiet, out: folder() });
  assert.deepEqual([found.beatsNeutral, found.setting], [true, { arousal: -6 }]);
  assert.ok(found.heldOut.gain.low < 0.35 && 0.35 < found.heldOut.gain.high);
  assert.match(found.answer, /^Use arousal −6\. It scored .* on 40\d held-out items: \+\d/);
  assert.equal(model.calls.length, found.usage.replies);
  assert.ok(model.calls.length <= 2000 && model.calls.length > 1990);

  const searched = model.calls.slice(0, -2 * found.heldOut.best.items);
  const seen = new Set(searched.map(({ prompt }) => prompt));
  assert.ok(model.calls.slice(searched.length).every(({ prompt }) => !seen.has(prompt)));
  assert.equal(searched.filter(isNeutral).length, found.search.settings[0].items);
  assert.ok(found.search.settings[0].items > 8 * found.search.settings.at(-1).items);
});

test("where no setting helps, the search's winner looks good and the test says that nothing beat neutral", async () => {
  const runs = [];
  for (let seed = 0; seed < 30; seed++) {
    runs.push(
      await tune(
        modelWith(() => 0.5, seed),
        sums(60),
        { ...quiet, out: folder(), budget: 340 },
      ),
    );
  }
  const flattered = runs.filter(({ search }) => search.settings[0].accuracy > search.neutral.accuracy);
  assert.ok(flattered.length >= 20, `${flattered.length} looked better`);
  const plain = runs.filter(({ beatsNeutral }) => !beatsNeutral);
  assert.ok(plain.length >= 28, `${plain.length} of 30 found nothing`);
  for (const { setting, answer } of plain) {
    assert.deepEqual(setting, {});
    assert.match(answer, /^Nothing beat neutral, so leave the dials at 0\./);
  }
});

test("no schedule overspends, leaves a round empty, or moves an item across the split", () => {
  for (const count of [20, 21, 75, 600]) {
    const items = sums(count);
    const searchable = new Set(planTuning(items.toReversed(), { budget: 1e6 }).search);
    for (const [tried, budget] of [
      [1, 50],
      [2, 50],
      [3, 51],
      [18, 317],
      [18, 1000],
      [7, 333],
      [18, 50_000],
    ]) {
      const settings = Array.from({ length: tried }, (_, i) => ({ valence: (i + 1) / 2 }));
      const { rounds, heldOut, replies } = planTuning(items, { settings, budget });
      const added = rounds.map(({ items }, i) => items - (rounds[i - 1]?.items ?? 0));
      assert.equal(
        replies,
        added.reduce((all, n, i) => all + n * (rounds[i].settings + 1), 2 * heldOut.length),
      );
      assert.ok(replies <= budget && heldOut.length >= 10 && added.every((n) => n > 0) && added[0] >= 2);
      assert.ok(heldOut.every((item) => !searchable.has(item)));
    }
  }
});

test("an interrupted search loses nothing, and a changed request reuses nothing", async () => {
  const options = { ...quiet, out: folder(), budget: 400 };
  const whole = await tune(modelWith(planted), sums(80), { ...options, out: folder() });
  const [stop, first, second] = [new AbortController(), modelWith(planted), modelWith(planted)];
  const onProgress = ({ done }) => done === 150 && stop.abort(new Error("Ctrl-C"));
  await assert.rejects(
    tune(first, sums(80), { ...options, onProgress, signal: stop.signal }),
    /^Error: Ctrl-C$/,
  );
  appendFileSync(join(options.out, "replies.jsonl"), '{"format":1,"id":"torn');

  const resumed = await tune(second, sums(80), options);
  assert.ok(first.calls.length >= 150 && second.calls.length > 0);
  assert.equal(first.calls.length + second.calls.length, whole.usage.replies);
  assert.deepEqual(resumed, { ...whole, usage: { ...whole.usage, reused: first.calls.length } });
  assert.equal((await tune(second, sums(80), { ...options, maxTokens: 9 })).usage.reused, 0);
  second.info.revision = "r2";
  assert.equal((await tune(second, sums(80), options)).usage.reused, 0);
});

test("unreadable replies count as wrong, repeated questions once, and what limits the task is told", async () => {
  const model = scriptedModel(() => ({ text: "Let me think", finish: "length" }));
  const twins = sums(5).map((item) => ({
    ...item,
    id: `again ${item.id}`,
    question: item.question.toUpperCase(),
  }));
  const { heldOut, search, notes } = await tune(model, [...sums(20), ...twins], { ...quiet, out: folder() });
  assert.deepEqual(heldOut.neutral, { setting: {}, items: 10, accuracy: 0, validity: 0 });
  assert.deepEqual(search.settings[0].setting, { valence: -3 });
  assert.match(notes.join("\n"), /5 of the questions repeat.*\n.*beyond this model.*\n100.0% .* cut short/);
});

test("a wrong request is refused by its cause, before any reply", async () => {
  const [model, out] = [modelWith(planted), folder()];
  const refused = (options, message, items = sums(40)) =>
    assert.rejects(tune(model, items, { ...quiet, out, ...options }), message);
  await refused({}, /19 distinct questions.*at least 20/, sums(19));
  await refused({ budget: 316 }, /at least 317 replies for 18 settings/);
  await refused({ budget: NaN }, /budget of tune is not valid/);
  await refused({ settings: [{ valence: 0 }] }, /besides neutral/);
  await refused({ settings: [{ joy: 3 }] }, /no dial "joy"/);
  await refused({ maxTokens: 0 }, /maxTokens of tune is not valid/);
  await refused({ budgit: 400 }, /Did you mean "budget"/);
  await refused({}, /not a file/, join(out, "missing.csv"));
  writeFileSync(join(out, "replies.jsonl"), '{"format":2,"id":"a"}\n');
  await refused({}, /newer affect-lab/);
  assert.equal(model.calls.length, 0);
  await assert.rejects(
    tune(scriptedModel(undefined, { info: { capabilities: [] } }), sums(40)),
    /cannot be steered/,
  );
});

test("thinking is off unless asked for, and replies are not shared across it or across templates", async () => {
  const options = { ...quiet, out: folder(), settings: [{ valence: 3 }] };
  const thinker = (chatTemplate) =>
    scriptedModel(() => "Answer: 1", {
      info: { capabilities: ["internals", "thinking"], fingerprint: { chatTemplate } },
    });
  const asked = async (model, more) => {
    await tune(model, sums(20), { ...options, ...more });
    return [...new Set(model.calls.map(({ options }) => options.thinking))];
  };
  assert.deepEqual(await asked(thinker("a")), [false]);
  assert.deepEqual(await asked(thinker("a")), []);
  assert.deepEqual(await asked(thinker("a"), { thinking: true }), [true]);
  assert.deepEqual(await asked(thinker("b")), [false]);
});

test("replies that 0.1.0 stored without a word on thinking are reused, unless the model thought", async () => {
  const reused = async (fields) => {
    const [out, setting] = [folder(), { valence: 3 }];
    const lines = sums(20).map((item) => {
      const request = { maxTokens: 256, temperature: 0, seed: 0, steer: dials.at(setting) };
      const id = hashValue(["r1", "f32", promptFor(item), request]).slice(0, 20);
      return `${JSON.stringify({ format: 1, id, model: "scripted", text: "Answer: 1", finish: "end", ...fields })}\n`;
    });
    writeFileSync(join(out, "replies.jsonl"), lines.join(""));
    const model = scriptedModel(undefined, { info: { capabilities: ["internals", "thinking"] } });
    return (await tune(model, sums(20), { ...quiet, out, settings: [setting] })).usage.reused;
  };
  assert.equal(await reused({ usage: { replyTokens: 4 } }), 20);
  assert.equal(await reused({ usage: { replyTokens: 200 } }), 0);
});

test("a dial that failed its check is left out of the search", async () => {
  const stored = packagePath("data", "results", "smollm2-360m-instruct", "e-steer", "artefacts");
  const dials = loadDials(join(stored, readdirSync(stored)[0], "dials.safetensors"));
  const { search, notes } = await tune(scriptedModel(), sums(20), { ...quiet, dials, out: folder() });
  assert.deepEqual([...new Set(search.settings.flatMap(({ setting }) => Object.keys(setting)))], ["arousal"]);
  assert.match(notes[0], /valence dial failed/);
});

test("a question that the model cannot take is named, and the other replies are kept", async () => {
  const out = folder();
  const model = scriptedModel((text) =>
    text.includes("is 7 +") ? Promise.reject(new Error("Too long.")) : "Answer: 1",
  );
  await assert.rejects(tune(model, sums(20), { ...quiet, out }), /"What is 7 \+ 1\?": Too long\./);
  assert.ok(readFileSync(join(out, "replies.jsonl"), "utf8").split("\n").length > 100);
});

test("the command tunes a spreadsheet's questions with a user's dials", async (t) => {
  const { info } = await loadFor(t, tinyPath("llama"));
  const [task, saved, out] = ["my quiz.csv", "my dials.safetensors", "my replies"].map((name) =>
    join(scratch, name),
  );
  const source = { model: info.id, revision: info.revision, hook: "blocks.1.hook_resid_post" };
  saveDials(
    makeDials({
      source,
      directions: { heat: randomVector(32, 1) },
      method: "mean-difference",
      strengths: { heat: 1 },
    }),
    saved,
  );
  writeFileSync(
    task,
    `\uFEFFFrage;Lösung\r\n${sums(20)
      .map(({ question, answer }) => `${question};${answer}\r\n`)
      .join("")}`,
  );
  const model = ["--model", tinyPath("llama"), "--precision", "f32", "--device", "cpu", "--threads", "1"];
  const args = [
    "tune",
    ...model,
    "--task",
    task,
    "--dials",
    saved,
    "--out",
    out,
    "--max-tokens",
    "3",
    "--no-reasoning",
  ];
  const named = [
    ...args,
    "--names",
    "question=Frage",
    "--names",
    "answer=Lösung",
    "--try",
    "heat=4",
    "--try",
    "heat=-4",
  ];

  const refused = await runCli(args);
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /^affect-lab: .*my quiz\.csv.*question/);
  const { usage, beatsNeutral } = JSON.parse((await runCli([...named, "--json"])).stdout);
  assert.deepEqual([usage.replies, usage.reused, beatsNeutral], [50, 0, false]);
  assert.match(
    (await runCli(named)).stdout,
    /heat \+4 +10 [^]*50 were stored already\.\n\nNothing beat neutral/,
  );
});
