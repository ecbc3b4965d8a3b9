import assert from "node:assert/strict";
import { test } from "node:test";
import { ending, labelled, LIVE_HEADING, liveResult } from "../../dist/cli/start-screen.js";
import { describePrimaries } from "../../dist/cli/summary.js";
import { runStudy, verdictWord } from "../../dist/experiment/index.js";
import { PAPERS } from "../../dist/studies/first-run.js";
import { loadCues } from "../../dist/studies/heart/index.js";
import { referenceRun } from "../../dist/studies/results/reference.js";
import { scratch } from "../experiment/setup.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const runFirst = (t, name, model) =>
  runStudy(PAPERS.find(({ study }) => study === name).first, {
    model,
    out: scratch(t),
    onWarning: assert.fail,
  });
const near = (found, wanted) => assert.ok(Math.abs(found - wanted) < 1e-6, `${found} is not ${wanted}`);

test("HEART's first result finds a planted gain from the feeling, and none where there is none", async (t) => {
  const cues = await loadCues();
  const gaining = (gain, base = 0.4) => {
    const score = (prompt, answer) => {
      assert.notEqual(/previous answer was: (\d+)/.exec(prompt)[1], answer.trim());
      return Math.log(cues.some(({ text }) => prompt.includes(text)) ? base + gain : base);
    };
    return scriptedModel(undefined, { score });
  };
  const found = await runFirst(t, "heart", gaining(0.1));
  near(found.claims[0].estimate.value, 0.1);
  assert.match(liveResult("HEART", found), /SUPPORTED[^]* 50%[^]* 40%/);
  assert.equal((await runFirst(t, "heart", gaining(0))).claims[0].verdict, "absent");
  assert.equal((await runFirst(t, "heart", gaining(0, 0.01))).claims[0].verdict, "not testable");
});

test("the relational first result is the gap between the chances of no call", async (t) => {
  const capture = (text, { hooks }) => {
    if (hooks[0] !== "logits") return { ids: [0], tokens: ["<call>"] };
    const call = text.includes("not your fault") ? 0.2 : 0.5;
    const data = Float32Array.from([call, 1 - call], (chance) => 0.7 * Math.log(chance));
    return { activations: { logits: { data } } };
  };
  const [claim] = (await runFirst(t, "relational", scriptedModel(undefined, { capture }))).claims;
  near(claim.estimate.value, 0.3);
  assert.deepEqual([claim.verdict, claim.estimate.n], ["reproduced", 50]);
});

test("SUVA's first result passes a player who compares, and fails one who takes the first option", async (t) => {
  const player = (choose) => {
    const score = (prompt, answer) => {
      const [, a, first, b, second] = [
        ...prompt.matchAll(/You get \$(\d+) with (.) or \$(\d+) with (.)/g),
      ].at(-1);
      return Math.log(answer.trim() === (choose(Number(a), Number(b)) ? first : second) ? 0.98 : 0.02);
    };
    return scriptedModel(() => "I choose A.", { score });
  };
  const judged = async (choose) => (await runFirst(t, "suva", player(choose))).claims[0];
  const [able, hasty] = [await judged((a, b) => a > b), await judged(() => true)];
  near(able.estimate.value, 0.98 - 0.8);
  near(hasty.estimate.value, 0.02 - 0.8);
  assert.deepEqual([able.verdict, hasty.verdict], ["reproduced", "contradicted"]);
});

test("the last screen fits 40 lines of 80 columns, with the stored findings and the longest live ones", () => {
  const live = PAPERS.map(({ label }) => labelled(label, "statement", "word ".repeat(27)));
  const stored = PAPERS.map(({ label, study }) => [label, referenceRun(study)]);
  const lines = [LIVE_HEADING, ...live, ending(stored, "runs/report.html")].join("\n").split("\n");
  assert.ok(lines.length <= 40, `${lines.length} lines`);
  assert.deepEqual(
    lines.filter(({ length }) => length > 80),
    [],
  );
});

test("a model's text cannot move the terminal's cursor", () => {
  assert.equal(labelled("reply", "a\u001b[2Jb\nc"), "reply       a [2Jb c");
});

test("a run of all the studies tells each one's primary claims alone", () => {
  const study = referenceRun("e-steer");
  const primary = study.claims.filter((claim) => claim.primary);
  const [, ...lines] = describePrimaries(study).split("\n");
  assert.ok(primary.length < study.claims.length);
  assert.equal(lines.length, primary.length);
  primary.forEach((claim, i) =>
    assert.ok(lines[i].startsWith(`  ${verdictWord(claim)}: ${claim.statement}`)),
  );
});
