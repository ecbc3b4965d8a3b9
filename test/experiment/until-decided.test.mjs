import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dryRun, runStudy } from "../../dist/experiment/index.js";
import { seededRandom } from "../../dist/stats/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { errorRates, powerAsPlanned } from "../helpers/simulated-studies.mjs";
import { affectLab, itemsOf, scratch, tableOf, toyStudy } from "./setup.mjs";
import { tinyPath } from "../helpers/tiny-models.mjs";

const CHANCES = { calm: 0.2, strong: 0.95, weak: 0.35, aside: 0.5 };
const versus = (mood, more) => ({
  id: mood,
  measure: "y",
  treatment: { mood },
  control: { mood: "calm" },
  smallestEffect: 0.15,
  ...more,
});

function planted(changes) {
  return toyStudy({
    design: () => itemsOf(400).map((item) => ({ factors: { mood: Object.keys(CHANCES) }, items: [item] })),
    trial: ({ item, cell }) => ({ y: seededRandom(item.id, cell.mood)() < CHANCES[cell.mood] }),
    grade: undefined,
    contrasts: [versus("strong"), versus("weak"), versus("aside", { primary: false })],
    ...changes,
  });
}
const trialsByMood = (stored) =>
  Object.fromEntries(tableOf(stored, "conditions").map(({ mood, trials }) => [mood, trials]));

test("trials go only to the arms of open primary claims, and each look spends its share of the error", async (t) => {
  let prepared = 0;
  const study = planted({ prepare: () => ++prepared });
  const options = { model: scriptedModel(), out: scratch(t), untilDecided: true };
  const stored = await runStudy(study, options);
  const [strong, weak] = stored.claims;
  assert.deepEqual(
    [strong.verdict, weak.verdict, stored.claims.length, prepared],
    ["reproduced", "reproduced", 2, 1],
  );
  assert.deepEqual(trialsByMood(stored), { calm: weak.estimate.n, strong: 50, weak: weak.estimate.n });
  assert.ok([200, 400].includes(weak.estimate.n));
  assert.ok(Math.abs(strong.estimate.level - (1 - 0.05 / 2 / 8)) < 1e-12);
  assert.ok(Math.abs(weak.estimate.level - (1 - (0.05 / 2) * (weak.estimate.n / 800))) < 1e-12);
  assert.deepEqual((await runStudy(study, options)).claims, stored.claims);

  const added = await runStudy(study, { ...options, untilDecided: false, only: "aside" });
  const verdicts = ({ claims }) => claims.map(({ verdict }) => verdict);
  assert.deepEqual(verdicts(added), ["reproduced", "reproduced", "reproduced"]);

  const whole = await runStudy(study, { ...options, untilDecided: false });
  assert.deepEqual([whole.claims.length, whole.manifest.looks.strong], [3, [50, 400]]);
  assert.ok(Math.abs(whole.claims[0].estimate.level - (1 - (0.05 / 2) * (7 / 8))) < 1e-12);
});

test("the budget ends a run on whole items, and the same call carries on", async (t) => {
  let clock = 0;
  t.mock.method(performance, "now", () => clock);
  const { trial } = planted();
  const study = planted({ trial: (context) => ((clock += 60_000), trial(context)) });
  const warnings = [];
  const options = {
    model: scriptedModel(),
    out: scratch(t),
    untilDecided: true,
    onWarning: (text) => warnings.push(text),
  };
  const first = await runStudy(study, { ...options, budget: "1h", concurrency: 2 });
  assert.deepEqual(trialsByMood(first), { calm: 20, strong: 20, weak: 20 });
  assert.deepEqual(
    [first.claims[1].lacks.kind, warnings],
    ["trials", ["The budget of 1 h 0 min is spent. The same command carries on."]],
  );
  assert.equal((await runStudy(study, options)).claims[1].verdict, "reproduced");
});

test("a dry run says from a pilot how many items and hours an open claim needs", async (t) => {
  let clock = 0;
  t.mock.method(performance, "now", () => clock);
  const { trial } = planted();
  const study = planted({ trial: (context) => ((clock += 1000), trial(context)) });
  const options = { model: scriptedModel(), out: scratch(t), untilDecided: true };
  assert.deepEqual(trialsByMood(await runStudy(study, options, true)), { calm: 16, strong: 16, weak: 16 });
  const { done, planned, items, seconds } = (await dryRun(study, options)).claims[1];
  assert.deepEqual([done, planned, seconds], [16, 400, 2 * (items - 16)]);
  // The textbook size for 20% against 35%, at this level, is 190, and a pilot is noisy.
  assert.ok(items > 190 && items < 500, `${items}`);
});

test("a model at floor is given one full look after the pilot, and no more", async (t) => {
  const study = planted({ trial: () => ({ y: false }) });
  const options = { model: scriptedModel(), out: scratch(t), untilDecided: true };
  await runStudy(study, options, true);
  const stored = await runStudy(study, options);
  assert.deepEqual([trialsByMood(stored).calm, stored.claims[0].lacks.kind], [50, "model"]);
});

test("the command runs a pilot, then until decided, and refuses a budget that it cannot read", async (t) => {
  const cwd = scratch(t);
  const study = `export default {
    name: "own",
    design: () => ({ factors: { on: [true, false] }, items: Array.from({ length: 320 }, (_, n) => ({ id: "q" + n, n })) }),
    trial: ({ item, cell }) => ({ y: item.n % 10 < (cell.on ? 6 : 2) }),
    contrasts: [{ id: "on", measure: "y", treatment: { on: true }, control: { on: false }, smallestEffect: 0.2 }],
  };`;
  writeFileSync(join(cwd, "own.ts"), study);
  const run = (...flags) =>
    affectLab(cwd, "run", "own.ts", "--model", tinyPath("llama"), "--until-decided", ...flags);
  assert.match(
    (await run("--dry-run")).stdout,
    /32 stored[^]*on: about \d+ items and \d+ s more to find an effect of 0\.2/,
  );
  assert.match((await run("--budget", "1h30m")).stdout, /: (80|160) trials\n {2}supported: /);
  assert.match((await run("--budget", "3")).stderr, /such as 3h/);
});

test("rare runaway replies in one arm are seldom taken for an effect, and a pilot plans for them", () => {
  const design = "a length, 5% runaway replies in the control";
  for (const plan of [{ units: 8 }, { units: 64, isSequential: true }]) {
    const { reproduced, covered } = errorRates(design, { ...plan, studies: 100 });
    assert.ok(reproduced <= 0.05 && covered >= 0.94);
  }
  assert.ok(powerAsPlanned(design, { runs: 60 }).power >= 0.8);
});
