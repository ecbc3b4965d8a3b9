import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { z } from "zod";
import { exportRun } from "../../dist/experiment/export.js";
import { defineStudy, readStudy, runStudy } from "../../dist/experiment/index.js";
import { restoreRun } from "../../dist/experiment/restore.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { itemsOf, runScript, scratch } from "./setup.mjs";

const quoting = (word = "licensed") =>
  defineStudy({
    name: "quoting",
    settings: z.object({ items: z.int().default(2), tones: z.array(z.string()).default(["hi", "hello"]) }),
    extendable: ["items", "tones"],
    design: ({ settings }) => ({
      factors: { tone: settings.tones },
      items: Array.from({ length: settings.items }, (_, n) => ({
        id: `q${n}`,
        question: word.repeat(n + 1),
      })),
    }),
    async trial({ model, item, cell, shared }) {
      const start = await shared("start", () => item.question);
      return { quoted: (await model.generate(start + cell.tone)).text };
    },
    grade: ({ result }) => ({ size: result.quoted?.length ?? -1 }),
  });

async function restored(t, keep) {
  const cwd = scratch(t);
  const [first, exported, out] = ["first", "export", "new place/run"].map((name) => join(cwd, name));
  await runStudy(quoting(), { model: scriptedModel((text) => text), out: first });
  await exportRun(first, exported, { keep });
  const { code, stderr } = await runScript("scripts/restore-results.mjs", cwd, exported, out);
  assert.equal(code, 0, stderr);
  const asked = [];
  return { cwd, exported, out, asked, model: scriptedModel((text) => (asked.push(text), text)) };
}

async function sizes(study) {
  const all = {};
  for await (const { item, cell, grade } of study.trials()) all[`${item} ${cell.tone}`] = grade.size;
  return all;
}

const SIZES = { "q0 hi": 10, "q0 hello": 13, "q1 hi": 18, "q1 hello": 21, "q2 hi": 26, "q2 hello": 29 };

test("a restored export runs only what it lacks, and never grades a trial that lost its text", async (t) => {
  const { cwd, out, model, asked } = await restored(t);
  const options = { model, out, config: { items: 3 } };
  assert.deepEqual(await sizes(await runStudy(quoting(), options)), SIZES);
  assert.equal(asked.length, 2);

  const warnings = [];
  const again = await runStudy(quoting(), {
    ...options,
    regrade: true,
    onWarning: (text) => warnings.push(text),
  });
  assert.deepEqual(await sizes(again), SIZES);
  assert.deepEqual(warnings, ["The first 4 trials of quoting came from an export, and keep their grades."]);

  const [folder] = await exportRun(out, join(cwd, "second"), { keep: ["quoted", "items"] });
  assert.deepEqual(readStudy(folder).manifest.exported, {
    omitted: [],
    dropped: ["quoted"],
    lostPrefixes: ["q0", "q1", "q2"],
  });
});

test("a restored run refuses other items, and new trials of an item whose shared start is lost", async (t) => {
  const { exported, out, model, asked } = await restored(t);
  const more = { tones: ["hi", "hello", "hey"] };
  await assert.rejects(runStudy(quoting("other"), { model, out }), /was run on other items/);
  await assert.rejects(
    runStudy(quoting(), { model, out, config: more }),
    /without the start that the trials of q0/,
  );
  assert.deepEqual(asked, []);
  await assert.rejects(restoreRun(exported, out), /exists, so it is not replaced/);
  await assert.rejects(restoreRun(out, join(out, "..", "copy")), /is no export/);

  const whole = await restored(t, ["shared"]);
  await runStudy(quoting(), { model: whole.model, out: whole.out, config: more });
  assert.deepEqual(whole.asked.sort(), ["licensedhey", "licensedlicensedhey"]);
});

test("a restored run until decided goes on, although old items lack trials that it will never run", async (t) => {
  const claim = (tone) => ({ id: tone, measure: "y", treatment: { tone }, control: { tone: "plain" } });
  let preparations = 0;
  const study = defineStudy({
    name: "looks",
    prepare: () => void preparations++,
    design: () => ({ factors: { tone: ["plain", "loud", "same", "aside"] }, items: itemsOf(400) }),
    async trial({ item, cell, shared }) {
      await shared("start", () => item.n);
      return { y: cell.tone === "loud" };
    },
    contrasts: [claim("loud"), claim("same")].map((own) => ({ ...own, smallestEffect: 0.05 })),
  });
  const [first, exported, out] = ["first", "export", "run"].map((name) => join(scratch(t), name));
  const options = { model: scriptedModel(), untilDecided: true };
  await runStudy(study, { ...options, out: first, only: "loud" });
  await exportRun(first, exported, {});
  await restoreRun(exported, out);
  assert.equal((await runStudy(study, { ...options, out, only: "loud" })).claims[0].verdict, "reproduced");
  await assert.rejects(
    runStudy(study, { ...options, out }),
    /without the start that the trials of q\d+ share/,
  );
  assert.equal(preparations, 1, "the refusal comes before any slow preparation");
});
