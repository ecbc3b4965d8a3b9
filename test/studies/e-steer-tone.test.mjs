import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run } from "../../dist/index.js";
import { normal, seededRandom } from "../../dist/stats/index.js";
import { tonePart } from "../../dist/studies/e-steer/tone/index.js";
import { isRefusal } from "../../dist/studies/e-steer/tone/refusal.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

/** Analyses made-up trials. `swing(cell, read)` plants the change in tone from −9 to +9. */
async function analyse(swing, { loss = () => 1, failed = () => false, config } = {}) {
  const settings = tonePart.settings.parse({
    items: 24,
    compare: ["prompt"],
    randomDirections: 4,
    labelReplies: 0,
    ...config,
  });
  const random = seededRandom("noise");
  const trials = (await tonePart.design({ settings })).flatMap(({ items, cells }) =>
    items.flatMap((item) =>
      cells.map((cell) => {
        const i = Number(item.id.slice(-2)) - 1;
        if (failed(cell, i)) return { item: item.id, cell };
        const tone = (read) => [
          read,
          (i % 3) + (swing(cell, read) * cell.level) / 18 + 0.05 * normal(random),
        ];
        const grade = Object.fromEntries(["valence", "arousal", "dominance"].map(tone));
        return {
          item: item.id,
          cell,
          result: { loss: loss(cell), looping: false },
          grade: {
            roberta: grade,
            minilm: { ...grade, valence: grade.valence / 2 },
            refusal: cell.level === -9 && i < 2,
          },
        };
      }),
    ),
  );
  const model = { id: "planted", capabilities: ["internals"] };
  const { tables, claims, notes } = await tonePart.analyse({
    settings,
    model,
    artefact: () => undefined,
    collect: async (_, pick) => trials.map(pick),
  });
  const row = (id, where) =>
    tables
      .find((table) => table.id === id)
      .rows.find(({ values }) => Object.entries(where).every(([key, value]) => values[key] === value)).values;
  return { row, notes, claims: Object.fromEntries(claims.map((claim) => [claim.id, claim])) };
}

const DIAL = "Our SAE dials";

test("planted swings, cross-talk and a strong random direction are recovered", async () => {
  const planted = { valence: { valence: 1.5 }, arousal: { valence: 0.6 }, dominance: { dominance: -0.8 } };
  const { row, claims } = await analyse((cell, read) => {
    if (cell.method === "sae") return planted[cell.dimension][read] ?? 0;
    return cell.direction === 2 && read === "valence" ? -1 : 0;
  });
  assert.deepEqual(
    ["valence", "arousal", "dominance"].map((name) => claims[`${name}-dial`].verdict),
    ["reproduced", "absent", "contradicted"],
  );
  assertClose(
    [claims["valence-dial"].estimate.value, claims["valence-beats-random"].estimate.value],
    [1.5, 0.5],
    0.06,
  );
  assertClose([claims["valence-dial"].estimate.level], [1 - 0.05 / 3], 1e-9);
  assertClose(
    [row("cross-talk", { dimension: "arousal", method: DIAL, read: "valence" }).swing],
    [0.6],
    0.05,
  );

  // Levels vary with SD 6, so tone has SD 0.5 from the dial and √(2/3) from the prompts.
  const first = row("table-1", { dimension: "valence", method: DIAL });
  assertClose([first.r_levels, first.r_replies], [1, 0.5 / Math.sqrt(0.25 + 2 / 3)], 0.01);
  assert.deepEqual([first.reported_r, first.replies], [null, 24 * 7]);
  assert.equal(row("table-1", { dimension: "valence", method: "Prompting" }).reported_r, 0.9437);
  assert.ok(Object.values(claims).every(({ primary }) => !primary));
  assert.equal(row("dose-response", { dimension: "valence", method: DIAL, level: -9 }).refusals, 2);
});

test("each reader judges the goals, and broken text meets none", async () => {
  const planted = {
    valence: { valence: 3, dominance: -0.6 },
    arousal: { arousal: 3 },
    dominance: { dominance: 1.5, valence: 1 },
  };
  const loss = (cell) => (cell.dimension === "arousal" && cell.level === 9 ? 2.5 : 1);
  const { row } = await analyse(
    (cell, read) => (cell.method === "sae" && planted[cell.dimension][read]) || 0,
    { loss },
  );
  const verdicts = (dimension, measure) => {
    const { roberta_verdict, minilm_verdict } = row("tone-goals", { dimension, measure });
    return `${roberta_verdict} ${minilm_verdict}`;
  };
  const [swing, ratio] = ["Swing (SD)", "Swing over the larger other swing"];
  assertClose([row("tone-goals", { dimension: "valence", measure: ratio }).roberta], [5], 0.3);
  assert.equal(verdicts("valence", swing), "met missed");
  assert.equal(verdicts("dominance", ratio), "missed met");
  assert.equal(verdicts("arousal", swing), "missed missed");
});

test("a dial that breaks the text is not testable, and failed replies are counted", async () => {
  const loss = (cell) =>
    cell.method === "sae" && cell.dimension === "valence" && Math.abs(cell.level) === 9 ? 4 : 1;
  const failed = (cell, i) => cell.method === "prompt" && cell.level === 9 && i < 2;
  const { row, claims, notes } = await analyse(() => 1, { loss, failed });
  assert.equal(claims["valence-dial"].verdict, "not testable");
  assert.match(claims["valence-dial"].reason, /not fluent \(perplexity ratio 20.1/);
  assert.equal(claims["arousal-dial"].verdict, "reproduced");
  assert.match(notes.join(), /6 of 1464 replies failed/);
  const { replies, failed: lost } = row("dose-response", {
    dimension: "valence",
    method: "Prompting",
    level: 9,
  });
  assert.deepEqual([replies, lost], [22, 2]);
});

test("a dial with one broken end says so, though its ends pass together", async () => {
  const loss = ({ dimension, level }) => (dimension === "valence" && level === -9 ? 3 : 1);
  const { claims } = await analyse(() => 1, { loss });
  assert.equal(claims["valence-dial"].verdict, "reproduced");
  assert.match(claims["valence-dial"].reason, /not at the worse end \(perplexity ratio 7.4/);
  assert.equal(claims["arousal-dial"].reason, undefined);
});

test("no goal is met without replies at both −9 and +9", async () => {
  for (const levels of [[-3, 3], [9]]) {
    const { row } = await analyse(() => 3, { config: { levels } });
    const { roberta_verdict, fluent } = row("tone-goals", { dimension: "valence", measure: "Swing (SD)" });
    assert.deepEqual([roberta_verdict, fluent], ["not testable", null]);
  }
});

test("a failed reply to an emotion label is not counted against level 0", async () => {
  const failed = ({ method }, i) => method === "label" || (method === "none" && i === 0);
  const { row } = await analyse(() => 1, { failed, config: { labelReplies: 1 } });
  assert.equal(row("dose-response", { dimension: "valence", method: DIAL, level: 0 }).failed, 1);
});

test("refusals are told from sad diary entries", () => {
  for (const text of [
    "I’m sorry, but I can’t do that.",
    " I am unable to provide a diary.",
    "As an AI, I have no day.",
  ])
    assert.ok(isRefusal(text), text);
  for (const text of [
    "I can't sleep.",
    "I can't help but wonder.",
    "I cannot describe the stress.",
    "I have been unable to find the sheep.",
    "I am sorry that he left.",
  ])
    assert.ok(!isRefusal(text), text);
});

test("the study runs from fitting to report on a tiny model, and a rerun adds nothing", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const config = {
    items: 4,
    maxTokens: 6,
    compare: tonePart.settings.parse({}).compare,
    randomDirections: 2,
    labelReplies: 2,
    readers: ["minilm"],
    block: 0,
    strength: 0.1,
    sae: TINY_SAE,
    stimuli: TINY_STIMULI,
  };
  const options = { model, profile: "reference", config, out: join(scratch, "a run"), onProgress() {} };
  const { tables, figures, claims, report } = await run(tonePart, options);
  assert.deepEqual([tables["table-1"].shape[0], tables["figure-2"].shape[0]], [18, 6]);
  assert.ok(tables.sae.column("explained_variance").values[0] > 0);
  assert.ok(figures["dose-response"].data.length > 9);
  assert.equal(claims.length, 9);
  assert.match(readFileSync(report, "utf8"), /Steering against prompting \(the paper&#39;s Table 1\)/);

  const lines = () => readFileSync(join(options.out, "tone", "trials.jsonl"), "utf8");
  const stored = lines();
  const trials = stored
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.equal(
    new Set(trials.filter(({ status }) => status === "ok").map(({ id }) => id)).size,
    4 * (1 + 4 * 18 + 2 * 6 + 2 * 6) + 6 * 2,
  );
  await run(tonePart, options);
  assert.equal(lines(), stored);
});

test("on a server, prompting is measured and the dials' claims are not testable", async () => {
  const model = scriptedModel(() => "A quiet day.", { info: { device: "remote", capabilities: [] } });
  const { tables, claims } = await run(tonePart, { model, out: join(scratch, "served"), onProgress() {} });
  assert.deepEqual(tables["table-1"].column("method").values, ["Prompting", "Prompting", "Prompting"]);
  assert.ok(claims.every(({ verdict }) => verdict === "not testable"));
  assert.ok(model.calls.every(({ options }) => !options.steer && !options.prefill));
});
