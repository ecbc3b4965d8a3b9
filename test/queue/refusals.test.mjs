import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { z } from "zod";
import { runStudy, sourceOf } from "../../dist/experiment/index.js";
import { findStudy } from "../../dist/studies/find.js";
import { run } from "../../dist/studies/run.js";
import { echo, fromRoot, scratch, toyStudy } from "../experiment/setup.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { options, serverFor, until, workerFor } from "./setup.mjs";

test("a worker that differs refuses with the difference, and both sides are told", options, async (t) => {
  const { url, redis } = await serverFor(t);
  const stimuli = join(scratch(t), "stimuli.txt");
  writeFileSync(stimuli, "one\ntwo\n");
  const settings = (tone) =>
    z.object({ items: z.int().default(2), tone: z.string().default(tone), file: z.string() });
  const studyWith = (changes) => toyStudy({ settings: settings("dry"), ...changes });
  const warnings = [];
  const running = runStudy(studyWith(), {
    ...{ model: scriptedModel(), out: scratch(t), config: { file: stimuli }, signal: t.signal },
    ...{ queue: url, onWarning: (message) => warnings.push(message) },
  });
  await until(() => redis.exists("affect-lab:runs"));
  const [offer] = await redis.keys("*:offer");
  assert.doesNotMatch(await redis.get(offer), /generate|=>/);

  async function assertRefused(cause, { info, ...changes } = {}) {
    const model = scriptedModel(echo, { info });
    const { said, stop } = workerFor(t, url, { model, studies: [studyWith(changes)] });
    await until(
      () => [said, warnings].every((lines) => lines.some((line) => cause.test(line))),
      () => `${cause} in ${said} and ${warnings}`,
    );
    await stop();
    assert.equal(model.calls.length, 0);
  }
  await Promise.all([
    assertRefused(/model.revision is "r1" in the run and "r2" on the worker/, { info: { revision: "r2" } }),
    assertRefused(/model.precision is "f32" in the run and "q8" on the worker/, {
      info: { precision: "q8" },
    }),
    assertRefused(/model.device is "cpu" in the run and "gpu"/, { info: { device: "gpu" } }),
    assertRefused(/study.version is 1 in the run and 2/, { version: 2 }),
    assertRefused(/study.trial is "\w+" in the run/, { trial: ({ model }) => model.generate("other") }),
    assertRefused(/settings.tone is "dry" in the run and "warm"/, { settings: settings("warm") }),
    assertRefused(/has no study toy. Give it the file with --study/, { name: "other" }),
    assertRefused(/artefact extra, which the coordinator has not fitted/, {
      prepare: ({ artefact }) => artefact("extra", assert.fail),
    }),
  ]);
  writeFileSync(stimuli, "one\nthree\n");
  await assertRefused(/The file that settings.file names has other content/);

  await until(() =>
    warnings.some((line) => /No worker is serving toy.*affect-lab worker --queue/.test(line)),
  );

  writeFileSync(stimuli, "one\r\ntwo\r\n");
  const older = (await redis.get(offer)).replace(/"affect-lab":"[^+]+/, '"affect-lab":"0.0.1');
  await redis.multi().set("affect-lab:older:offer", older).zadd("affect-lab:runs", 0, "older").exec();
  const { said } = workerFor(t, url, { model: scriptedModel(echo), studies: [studyWith()] });
  assert.equal((await running).manifest.counts.ok, 4);
  assert.match(said[1], /Refusing a run: affect-lab is "0.0.1\+\w+" in the run/);
  assert.equal(warnings.filter((line) => line.includes("refuses this run")).length, 9);
});

test("an offer of a newer format, or one that is not an offer, is refused", options, async (t) => {
  const { url, redis } = await serverFor(t);
  await redis.mset("affect-lab:a:offer", '{"protocol":2}', "affect-lab:b:offer", "{");
  await redis.zadd("affect-lab:runs", 1, "a", 2, "b");
  const { said, ended } = workerFor(t, url, { model: scriptedModel(), studies: [], idleSeconds: 0.1 });
  assert.match((await ended).message, /refused every run/);
  assert.match(said.join("\n"), /queue format 2.*Update affect-lab.*\n.*cannot be read/);
});

test("a study's identity covers the files that it imports", async (t) => {
  const folder = scratch(t);
  mkdirSync(join(folder, "parts"));
  const file = join(folder, "study.ts");
  writeFileSync(join(folder, "parts", "index.ts"), 'export { word } from "../word";');
  writeFileSync(
    file,
    `import { word } from "./parts"; // not from "./absent", nor from "./"
     export default { name: "own", design: () => ({ items: [{ id: "a" }] }), trial: () => word };`,
  );
  const sourceWith = async (text) => {
    writeFileSync(join(folder, "word.ts"), text);
    return sourceOf(await findStudy(file));
  };
  const first = await sourceWith('export const word = "calm";\n');
  assert.deepEqual(await sourceWith('export const word = "calm";\r\n'), first);
  assert.notEqual((await sourceWith('export const word = "tense";\n')).imports, first.imports);
});

test("run() takes a queue, for a study that workers can be given", options, async (t) => {
  const { url } = await serverFor(t);
  const asked = { model: scriptedModel(), out: scratch(t), queue: url, signal: t.signal, onProgress() {} };
  await assert.rejects(run(toyStudy(), asked), /Code is never sent to workers, so toy must be in a file/);
  const file = fromRoot("examples/encouragement.ts");
  await assert.rejects(
    run(file, { ...asked, queueTimeout: NaN }),
    /from 1 to 86,400 seconds|queueTimeout .*NaN/,
  );
  const model = scriptedModel(echo);
  workerFor(t, url, { model, studies: [await findStudy(file)] });
  const { manifest } = await run(file, asked);
  assert.deepEqual([manifest.counts.ok, asked.model.calls.length], [manifest.design.trials, 0]);
});
