import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { z } from "zod";
import { matches, readStudy, runStudy } from "../../dist/experiment/index.js";
import { studyOfParts } from "../../dist/studies/parts.js";
import { scratch, TENSE, toyStudy } from "../experiment/setup.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

/** Two parts with the same item ids and factors. Each records what it is shown. */
function twoParts(changes = {}) {
  const log = [];
  const part = (name, own) =>
    toyStudy({
      name,
      prepare({ cells }) {
        log.push(`prepare ${name} ${cells.map(Object.keys).join()}`);
        return name;
      },
      trial: async ({ settings, item, cell, prepared, shared }) => ({
        text: cell.mood,
        seen: [prepared, await shared("start", () => name), item.id, settings.seed, settings.block],
      }),
      async analyse({ collect }) {
        const items = await collect({ mood: "calm" }, ({ item }) => item);
        const rows = [
          {
            values: { items: items.sort().join() },
            filter: { item: "q1" },
            filters: { items: [{ mood: "tense" }] },
          },
        ];
        const tables = [
          { id: `${name}-table`, title: name, caption: name, columns: [{ key: "items" }], rows },
        ];
        return { tables, answer: `${name}.`, notes: ["Both say so."] };
      },
      ...own,
    });
  const grader = async () => {
    log.push("open");
    return {
      grade: async (all) => all.map(({ item }) => ({ length: 100 + item.n })),
      close: () => log.push("close"),
    };
  };
  const parts = [part("a", { contrasts: [TENSE] }), part("b", { grade: undefined, grader, ...changes })];
  return { log, study: studyOfParts({ name: "whole", parts, common: { block: z.int().default(7) } }) };
}

async function ran(study, out, options) {
  await runStudy(study, { model: scriptedModel(), out, ...options });
  const stored = readStudy(join(out, "whole"));
  const all = [];
  for await (const trial of stored.trials()) all.push(trial);
  return { ...stored, all };
}

test("each part sees only its own settings, items, beginnings and trials", async (t) => {
  const { study, log } = twoParts();
  const config = { seed: 3, b: { items: 2 } };
  const { all, tables, claims, answer, notes } = await ran(study, scratch(t), {
    profile: "reference",
    config,
  });
  assert.equal(all.length, 2 * (8 + 2));
  for (const { cell, item, result, grade } of all) {
    const id = item.split("/")[1];
    assert.deepEqual(result.seen, [cell.part, cell.part, id, 3, 7]);
    assert.equal(grade.length, cell.part === "a" ? cell.mood.length : 100 + Number(id.slice(1)));
  }
  assert.deepEqual(log, ["prepare a mood,mood", "prepare b mood,mood", "open", "close"]);
  assert.deepEqual([claims[0].estimate.value, claims[0].estimate.n], [1, 8]);
  assert.deepEqual([answer, notes], ["a. b.", ["Both say so."]]);

  const [{ values, filter, filters }] = tables.find(({ id }) => id === "b-table").rows;
  const linked = (where) =>
    all
      .filter((trial) => matches(trial, where))
      .map(({ item }) => item)
      .sort();
  assert.equal(values.items, "q0,q1");
  assert.deepEqual(linked(filter), ["b/q1", "b/q1"]);
  assert.deepEqual(linked(filters.items), ["b/q0", "b/q1"]);
});

test("a part's contrasts, estimates and claims see only its own trials, under its own names", async (t) => {
  const seen = new Set();
  const measure = ({ item, cell, grade }) => (seen.add(`${item} ${Object.keys(cell)}`), grade.length);
  const { study } = twoParts({
    contrasts: [
      {
        ...TENSE,
        id: "own",
        measure,
        only: { item: ["q1", "q2"] },
        remark: ({ settings }) => `${settings.block}.`,
      },
    ],
    analyse: ({ estimate, claims }) => ({
      answer: `${[...estimate({ measure: "length", where: { mood: "calm" } }).byItem]} ${claims.map(({ id }) => id)}`,
    }),
  });
  const { answer, claims } = await runStudy(study, { model: scriptedModel(), out: scratch(t) });
  assert.equal(answer, "a. q0,100,q1,101,q2,102,q3,103 own");
  assert.deepEqual([...seen].sort(), ["q1 mood", "q2 mood"]);
  assert.deepEqual(
    claims.map(({ estimate }) => [estimate.value, estimate.n]),
    [
      [1, 4],
      [0, 2],
    ],
  );
  assert.match(claims[1].reason, /^7\./);
});

for (const [way, options] of [
  ["parts", { config: { parts: ["a"] } }],
  ["only", { only: "part-a" }],
]) {
  test(`a part runs alone by ${way}, and the rest is added later`, async (t) => {
    const [{ study, log }, out] = [twoParts(), scratch(t)];
    const first = await ran(study, out, options);
    assert.deepEqual([first.all.length, first.answer, log], [8, "a.", ["prepare a mood,mood"]]);
    const second = await ran(study, out, { config: { a: { items: 5 } } });
    assert.deepEqual(second.all.slice(0, 8), first.all);
    assert.deepEqual([second.all.length, second.answer], [18, "a. b."]);
  });
}

test("a change in one part's trial or settings is refused, and one in its grader grades again", async (t) => {
  const out = scratch(t);
  await ran(twoParts().study, out);
  await assert.rejects(
    ran(twoParts({ trial: () => ({ text: "" }) }).study, out),
    /code of the trial has changed/,
  );
  await assert.rejects(
    ran(twoParts().study, out, { config: { b: { sampling: { topP: 0.5 } } } }),
    /b\.sampling\.topP/,
  );
  await assert.rejects(
    ran(twoParts().study, out, { config: { a: { seed: 1 } } }),
    /Unknown settings.*a\.seed/,
  );
  await assert.rejects(ran(twoParts().study, out, { config: { parts: ["c"] } }), /parts\.0/);
  const { all } = await ran(twoParts({ grader: undefined, grade: () => ({ length: -1 }) }).study, out);
  assert.ok(all.every(({ cell, grade }) => (grade.length === -1) === (cell.part === "b")));
});
