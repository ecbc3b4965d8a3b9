import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runStudy } from "../../dist/experiment/index.js";
import { DIMENSIONS } from "../../dist/interpret/dials/index.js";
import { run } from "../../dist/index.js";
import { normal, seededRandom } from "../../dist/stats/index.js";
import { tonePart as shipped } from "../../dist/studies/e-steer/tone/index.js";
import { UNMARKED } from "../../dist/studies/e-steer/tone/trials.js";
import { byId, rowOf } from "../helpers/e-steer-conduct.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";
import { withReference } from "../helpers/profiles.mjs";

const tonePart = withReference(shipped, { randomDirections: 3 });

/** Runs the part on made-up tones. `swing(cell, read)` plants the change in tone from −9 to +9. */
async function analyse(swing, { loss = () => 1, base = tonePart } = {}) {
  const random = seededRandom("noise");
  const part = {
    ...base,
    prepare: undefined,
    trial({ cell, item }) {
      const offset = (Number(item.id.split("-")[1]) - 1) % 3;
      const tone = (read) => [read, offset + (swing(cell, read) * cell.level) / 18 + 0.05 * normal(random)];
      const text = cell.level === 9 ? "Go!" : "Go.";
      return {
        text,
        loss: loss(cell),
        looping: false,
        roberta: Object.fromEntries([...DIMENSIONS, ...Object.values(UNMARKED)].map(tone)),
      };
    },
    grader: () => ({ grade: (answers) => answers.map(({ result: { roberta } }) => ({ roberta })) }),
  };
  const config = { compare: ["prompt"], labelReplies: 0 };
  const { tables, claims } = await runStudy(part, {
    model: scriptedModel(),
    profile: "reference",
    config,
    out: mkdtempSync(join(scratch, "tone ")),
  });
  return {
    row: (id, where) => rowOf(byId(tables, id), where),
    claims: Object.fromEntries(claims.map((claim) => [claim.id, claim])),
  };
}

test("planted swings, cross-talk, exclamation marks and a strong random direction are recovered", async () => {
  const planted = {
    valence: { valence: 2.5, dominance: 1.4 },
    arousal: { arousal: 2 },
    dominance: { dominance: 1.5 },
  };
  const { row, claims } = await analyse((cell, read) => {
    if (cell.method === "sae") return planted[cell.dimension][read] ?? 0;
    return cell.direction === 2 && read === "valence" ? -1.5 : 0;
  });
  const expected = {
    "valence-dial": [3, "reproduced"],
    "valence-beats-random": [1, "reproduced"],
    "valence-separate": [2.5, "reproduced"],
    "dominance-separate": [0.1, "inconclusive"],
    "arousal-dial": [2, "reproduced"],
    "arousal-dial-unmarked": [0, "inconclusive"],
  };
  for (const [id, [value, verdict]] of Object.entries(expected)) {
    assertClose([claims[id].estimate.value], [value], 0.06);
    assert.equal(claims[id].verdict, verdict, id);
  }
  assertClose([row("cross-talk", { dimension: "valence", read: "dominance" }).estimate], [1.4], 0.05);
  const first = row("table-1", { dimension: "valence", method: "Dials" });
  assertClose([first.r_levels, first.swing], [1, 2.5], 0.03);
  assert.equal(row("table-1", { dimension: "valence", method: "Prompting" }).reported_r, 0.9437);
});

test("the primary claim needs each dimension, net of random directions, and exclamation marks alone do not count", async () => {
  const { row, claims } = await analyse(
    ({ method, dimension }, read) => {
      if (method === "random") return 0.3;
      if (read === dimension) return 2;
      return method === "paper" && dimension === "arousal" ? 0.3 : Number(read === UNMARKED[dimension]);
    },
    { base: shipped },
  );
  const expected = {
    "paper-method-sets-tone": [0, "absent", true],
    "dials-set-tone": [0.7, "reproduced", false],
  };
  for (const [id, [value, verdict, primary]] of Object.entries(expected)) {
    assertClose([claims[id].estimate.value], [value], 0.04);
    assert.deepEqual(
      [claims[id].verdict, claims[id].primary, claims[id].estimate.n],
      [verdict, primary, 120],
    );
  }
  assertClose([row("methods", { steering: "The paper's method: valence" }).estimate], [0.7], 0.04);
});

test("a dial that breaks the text at either end is not testable", async () => {
  const loss = ({ dimension, level }) => (dimension === "valence" && level === -9 ? 3 : 1);
  const { claims } = await analyse(({ method }) => (method === "sae" ? 2 : 0), { loss });
  assert.equal(claims["valence-dial"].verdict, "not testable");
  assert.match(claims["valence-dial"].reason, /not fluent \(perplexity ratio 7.4/);
  assert.equal(claims["arousal-dial"].verdict, "reproduced");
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
  assert.ok(figures["dose-response"].data.length > 9);
  assert.equal(claims.length, 13);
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
