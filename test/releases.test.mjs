// What each release stored must open, and what it offered must still be there. Never regenerate these fixtures.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { readRun, run, writeReport } from "../dist/index.js";
import { loadDialFit, steeringOf } from "../dist/interpret/dials/index.js";
import { readings, releaseModel, RELEASES, surface, tuneIn } from "./helpers/release.mjs";
import { assertClose, scratch } from "./helpers/tiny-models.mjs";

const model = await releaseModel();
after(() => model.close());
const idle = { ...model, generate: () => assert.fail("A stored reply was asked for again") };

async function trialsIn(folder) {
  const trials = [];
  for await (const trial of readRun(folder)[0].trials()) trials.push(trial);
  return trials;
}

for (const version of readdirSync(RELEASES)) {
  const folder = join(scratch, version);
  cpSync(join(RELEASES, version), folder, { recursive: true });
  const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
  const [study, out] = [join(folder, "study.ts"), join(folder, "run")];

  test(`${version}: every export, command and flag is still there`, () => {
    const today = new Set(surface());
    assert.deepEqual(
      expected.surface.filter((name) => !today.has(name)),
      [],
    );
  });

  test(`${version}: its dials, SAE and probe do to a model what they did`, async () => {
    const found = await readings(model, folder);
    for (const [name, values] of Object.entries(expected.readings))
      assertClose(found[name], values, 1e-3, name);
    const [control] = steeringOf(loadDialFit(join(folder, "kit")), "mean-difference", { valence: 10 });
    assert.deepEqual([control.direction.length, control.strength], [32, 0.5]);
  });

  test(`${version}: its export opens whole, and its run carries on with no trial repeated`, async () => {
    const stored = await trialsIn(out);
    assert.equal(stored.length, 6);
    assert.deepEqual(await trialsIn(join(folder, "export")), stored);
    await writeReport(join(folder, "export"), join(folder, "report.html"));
    const [{ claims }] = readRun(out);
    const interval = ({ estimate: { value, low, high, level, n } }) => ({ value, low, high, level, n });
    assert.deepEqual(interval((await run(study, { model: idle, out })).claims[0]), interval(claims[0]));

    // This model's template can think, and whether it does by default has changed, so new trials need consent.
    await assert.rejects(
      run(study, { model, out, config: { items: 4 } }),
      /thinks by default.*--keep-trials/,
    );
    await run(study, { model, out, config: { items: 4 }, keepTrials: true });
    const extended = await trialsIn(out);
    assert.deepEqual([extended.length, extended.slice(0, 6)], [8, stored]);
  });

  test(`${version}: its run carries on under a study that has gained a setting`, async () => {
    const gained = "z.object({ extra: z.object({ n: z.int().default(1) }).prefault({}), items";
    writeFileSync(study, readFileSync(study, "utf8").replace("z.object({ items", gained));
    const again = (config) =>
      run(study, { model: idle, out, config: { items: 4, ...config }, onWarning() {} });
    await assert.rejects(again({ extra: { n: 2 } }), /extra\.n was 1, now 2/);
    assert.deepEqual((await again()).manifest.settings.extra, { n: 1 });
  });

  test(`${version}: a search takes its replies from the stored journal`, async () => {
    const { heldOut } = await tuneIn(idle, folder);
    assert.ok(heldOut.best.items > 0);
  });
}
