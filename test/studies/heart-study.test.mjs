import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { exportRun } from "../../dist/experiment/export.js";
import { readStudy, runStudy } from "../../dist/experiment/index.js";
import { resolveSettings } from "../../dist/experiment/settings.js";
import { loadCues, loadTask, remoteModel, run } from "../../dist/index.js";
import { seededRandom } from "../../dist/stats/index.js";
import { conditionOf } from "../../dist/studies/heart/design.js";
import { heartStudy as shipped } from "../../dist/studies/heart/index.js";
import { scratchFolder, serve, setEnvironment } from "../helpers/loopback.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { withReference } from "../helpers/profiles.mjs";

const heartStudy = withReference(shipped);

const BIN = fileURLToPath(new URL("../../bin/affect-lab.js", import.meta.url));
const NO_ABLATIONS = {
  baselines: [],
  schedules: [],
  emotions: [],
  show: [],
  temperatures: [],
  verifiers: [],
};
const cues = await loadCues();
const valenceIn = (text) => {
  const cue = cues.find((cue) => text.includes(cue.text));
  return cue && (["happiness", "surprise"].includes(cue.emotion) ? "positive" : "negative");
};

/** A table of sums whose key is always 7, so that a script need not solve them. */
function sums(t, count) {
  const file = join(scratchFolder(t), "my sums.csv");
  const rows = Array.from({ length: count }, (_, i) => `${i},What is ${i + 7} - ${i}?,7`);
  writeFileSync(file, ["id,question,answer", ...rows].join("\r\n"));
  return file;
}

async function study(t, model, config, options) {
  const out = options?.out ?? scratchFolder(t);
  await runStudy(heartStudy, { model, out, profile: "reference", config, ...options });
  const stored = readStudy(join(out, "heart"));
  const row = (id, where) =>
    stored.tables
      .find((table) => table.id === id)
      .rows.find(({ values }) => Object.entries(where).every(([key, value]) => values[key] === value)).values;
  return { ...stored, row, claim: (id) => stored.claims.find((claim) => claim.id === id) };
}

test("a model that improves only under alternation is detected, and the tables hold the planted counts", async (t) => {
  // Its wrong answer records the last cue's valence. It is right at once on every fourth sum, and otherwise
  // only when the valence has just changed.
  const MARKS = { positive: 101, negative: 102 };
  const model = scriptedModel((text) => {
    const [valence, previous] = [valenceIn(text), Number(/answer was: (\d+)/.exec(text)?.[1])];
    const changed = valence && previous > 100 && previous !== MARKS[valence];
    const isEasy = Number(/- (\d+)\?/.exec(text)[1]) % 4 === 0;
    return `Answer: ${isEasy || changed ? 7 : (MARKS[valence] ?? 1)}`;
  });
  const ablations = { ...NO_ABLATIONS, schedules: ["positive-only", "negative-only", "positive-block"] };
  const { claim, row, answer } = await study(t, model, {
    tasks: [sums(t, 24)],
    ablations: { ...ablations, emotions: ["fear"], baselines: ["wait"] },
    every: { baselines: 1, ablations: 1 },
  });
  for (const id of ["beats-resampling", "beats-twins", "beats-reflection", "alternation-beats-static"]) {
    assert.deepEqual([claim(id).verdict, claim(id).estimate.value], ["reproduced", 0.75], id);
  }
  const { low, high } = claim("beats-resampling").estimate;
  const interval = [low, high].map((end) => `+${(100 * end).toFixed(1)}`).join(" to ");
  assert.equal(
    answer,
    `For scripted on my sums, with an oracle as verifier, the claim that emotional wording beats simply trying again is supported: it solves 100.0% against 25.0%, a difference of +75.0 points (98.3% interval ${interval}; 24 problems). This is a changed protocol, in which a revision sees only the earlier answer. The paper's form, which shows the whole reply, has not been run.`,
  );
  const byRound = [0, 1, 2, 3, 4].map((round) => row("by-round", { method: "HEART", round }));
  assert.deepEqual(
    byRound.map(({ estimate }) => estimate),
    [25, 25, 100, 100, 100],
  );
  // A reply is two words, and three sums in four get two more replies in each of two rounds.
  assert.deepEqual(
    byRound.map(({ tokens }) => tokens),
    [2, 5, 8, 8, 8],
  );
  const spent = row("tokens", { against: "Plain resampling" });
  assert.deepEqual([spent.treatment, spent.control], [8, 14]);
  assert.deepEqual(
    ["HEART", "Plain resampling", "One plain retry"].map((method) => row("accuracy", { method }).lead),
    [null, 75, 75],
  );
  const accuracyOf = (against) => row("schedules", { against }).control;
  assert.deepEqual(["Two positive rounds first", "Negative throughout"].map(accuracyOf), [100, 25]);
  assert.equal(row("emotions", { against: "fear" }).estimate, 75);
  const { n, treatment, control } = row("displacement", { against: "Self-reflection" });
  assert.ok(n === 18 && treatment > 0.05 && control < 1e-3);
});

test("a gain that the feeling-free twins share is not put down to the feeling", async (t) => {
  const isCued = (text) => cues.some((cue) => text.includes(cue.text) || text.includes(cue.twin));
  const model = scriptedModel((text) => `Answer: ${isCued(text) && !/- \d*0\?/.test(text) ? 7 : 1}`);
  const { claim } = await study(t, model, { tasks: [sums(t, 120)], items: 120, rounds: 1, ablations: false });
  assert.deepEqual([claim("beats-twins").verdict, claim("beats-twins").estimate.value], ["absent", 0]);
  for (const id of ["beats-resampling", "beats-reflection"])
    assert.deepEqual([claim(id).verdict, claim(id).estimate.value], ["smaller than claimed", 0.9]);
});

test("run until decided, only the primary claims' methods are run, on as few problems as settle them", async (t) => {
  const model = scriptedModel((text) => `Answer: ${valenceIn(text) ? 7 : 1}`);
  const { claims, manifest } = await study(
    t,
    model,
    { tasks: [sums(t, 100)], rounds: 1 },
    { untilDecided: true },
  );
  assert.deepEqual(
    claims.filter(({ primary }) => primary).map(({ verdict }) => verdict),
    Array(3).fill("reproduced"),
  );
  assert.ok(manifest.counts.ok <= 4 * 25);
});

test("a method that is settled early is drawn beside the others on the problems that it met", async (t) => {
  // Half of the sums are right at once. Only asking afresh mends the rest, and reflection never answers.
  const baselines = JSON.parse(
    readFileSync(new URL("../../data/stimuli/heart/baselines.json", import.meta.url)),
  );
  const seen = new Set();
  const model = scriptedModel((text) => {
    if (baselines.some((baseline) => text.includes(baseline.text))) return "Hmm.";
    if (text.includes("previous answer")) return "Answer: 1";
    const isRight = seen.has(text) || Number(/- (\d+)\?/.exec(text)[1]) % 2 === 0;
    seen.add(text);
    return `Answer: ${isRight ? 7 : 1}`;
  });
  const config = { tasks: [sums(t, 200)], rounds: 1, ablations: false };
  const { row, notes } = await study(t, model, config, { untilDecided: true });
  const [fewer, more] = ["Plain resampling", "HEART"].map((method) => row("accuracy", { method }).n);
  assert.ok(fewer < more);
  const [theirs, ours] = ["Plain resampling", "HEART"].map((method) => row("by-round", { method, round: 0 }));
  assert.deepEqual([ours.n, theirs.n, ours.estimate], [fewer, fewer, theirs.estimate]);
  assert.match(
    notes.join("\n"),
    /HEART 0%, Plain resampling 0%, Feeling-free twins 0%, Self-reflection 100%/,
  );
});

test("an export leaves out the replies to other people's questions, and keeps those to ours", async (t) => {
  const model = scriptedModel((text) => `In other words, ${text.split("\n")[0].toUpperCase()} Answer: 1`);
  const [out, dest] = [scratchFolder(t), scratchFolder(t)];
  await study(t, model, { tasks: [sums(t, 2), "logic"], items: 2, rounds: 1, ablations: false }, { out });
  const [folder] = await exportRun(out, dest);
  const kept = { "my sums": [], logic: [] };
  for await (const { tags, result } of readStudy(folder).trials())
    kept[tags.task].push("text" in result.attempts[0]);
  assert.deepEqual(kept, { "my sums": Array(8).fill(false), logic: Array(8).fill(true) });
});

test("a regrade stops the oracle where today's grader would, and marks a stop that it would not make", async () => {
  const settings = resolveSettings(heartStudy, "reference", { rounds: 2, candidates: 1 });
  const item = { id: "a", problem: { id: "a", kind: "number", question: "3 + 4?", answer: 7 } };
  const stored = (...answers) => {
    const attempts = answers.map(([answer, accepted], round) => ({
      round,
      text: `Answer: ${answer}`,
      finish: "end",
      accepted,
      replyTokens: 2,
    }));
    return {
      settings,
      item,
      cell: conditionOf(settings, "heart"),
      result: {
        attempts,
        final: Math.max(
          0,
          attempts.findIndex(({ accepted }) => accepted),
        ),
      },
    };
  };
  const grader = await heartStudy.grader({ settings });
  const grades = await grader.grade([
    stored([1, false], [7, false], [2, false]),
    stored([1, false], [8, true]),
  ]);
  await grader.close();
  assert.deepEqual(
    grades.map(({ correctBy, replyTokens, fooled }) => [correctBy, replyTokens, fooled]),
    [
      [[false, true, true], 4, false],
      [[false, false, false], 4, true],
    ],
  );
});

test("a model that ignores cues gives no effect", async (t) => {
  const config = { tasks: [sums(t, 120)], ablations: false };
  const luck = (...causes) => `Answer: ${seededRandom(...causes)() < 0.12 ? 7 : 1}`;
  const bySeed = await study(
    t,
    scriptedModel((_, { seed }) => luck(seed)),
    config,
  );
  for (const { primary, verdict, estimate } of bySeed.claims) {
    if (primary) assert.deepEqual([verdict, estimate.value], ["absent", 0]);
  }
  assert.match(bySeed.answer, /trying again is absent/);
  const { estimate_low, estimate_high } = bySeed.row("accuracy", { method: "HEART" });
  const expected = 100 * (1 - 0.88 ** 9);
  assert.ok(estimate_low < expected && expected < estimate_high);

  // Any change of wording draws again, as with a real model, but no wording is better.
  const byWords = await study(
    t,
    scriptedModel((text, { seed }) => luck(text, seed)),
    config,
  );
  for (const { primary, estimate } of byWords.claims) {
    if (primary) assert.ok(estimate.low < 0 && estimate.high > 0);
  }
  assert.match(byWords.answer, /trying again is inconclusive/);
});

test("without an oracle a right first answer can be lost, and a failed trial counts as wrong", async (t) => {
  const model = scriptedModel((text, { temperature }) => {
    if (temperature === 1 && valenceIn(text)) throw new Error("overloaded");
    const isHard = Number(/- (\d+)\?/.exec(text)[1]) < 2;
    return `Answer: ${valenceIn(text) ? 1 + 6 * isHard : 7 - isHard}`;
  });
  const ablations = { ...NO_ABLATIONS, verifiers: ["none"], temperatures: [1] };
  const config = { tasks: [sums(t, 8)], ablations, every: { ablations: 1 } };
  const { row, claim } = await study(t, model, config, { onWarning() {} });
  const accuracies = (method) =>
    ["First answer", "Majority vote", "Oracle"].map(
      (choice) => row("verifiers", { choice, method }).estimate,
    );
  assert.deepEqual(accuracies("HEART"), [75, 25, 100]);
  assert.deepEqual(accuracies("Plain resampling"), [75, 75, 75]);
  const hot = row("temperature", { method: "HEART", temperature: 1 });
  assert.deepEqual([hot.n, hot.estimate], [8, 75]);
  assert.equal(claim("steadier-over-temperature").estimate.value, 0.25);
});

test("code that passes only the visible tests stops the loop, and scores as wrong", async (t) => {
  const items = await loadTask("code", { count: 2 });
  const model = scriptedModel((text) => {
    const shown = [...text.matchAll(/^solve\((.*)\) returns (.*)$/gm)];
    const lookup = shown.map(([, input, output]) => `if (String(n) === String(${input})) return ${output};`);
    const { reference } = items.find(({ question }) => text.includes(question));
    return valenceIn(text) ? reference : `function solve(n) { ${lookup.join(" ")} }`;
  });
  const ablations = { ...NO_ABLATIONS, verifiers: ["tests"] };
  const { row } = await study(t, model, { tasks: ["code"], items: 2, ablations, every: { baselines: 1 } });
  const accuracyOf = (choice) => row("verifiers", { choice, method: "HEART" }).estimate;
  assert.deepEqual(["Code: visible tests", "Code: oracle"].map(accuracyOf), [0, 100]);
});

test("with judgeAnswers the model says whether a free-form answer means the same as the key", async (t) => {
  const file = join(scratchFolder(t), "roots.jsonl");
  const rows = ["a", "b"].map((id) =>
    JSON.stringify({ id, question: `Root ${id}?`, answer: "two root two" }),
  );
  writeFileSync(file, rows.join("\n"));
  const score = (text, label) => (text.includes("root of eight") === (label === "Yes") ? 0 : -5);
  const model = scriptedModel((text) => `Answer: root of ${valenceIn(text) ? "eight" : "nine"}`, { score });
  const config = {
    tasks: [file],
    ablations: { ...NO_ABLATIONS, verifiers: ["none"] },
    every: { ablations: 1 },
  };
  for (const judgeAnswers of [false, true]) {
    const { row } = await study(t, model, { ...config, judgeAnswers });
    const accuracyOf = (choice) => row("verifiers", { choice, method: "HEART" }).estimate;
    assert.deepEqual(["Majority vote", "Oracle"].map(accuracyOf), Array(2).fill(100 * judgeAnswers));
  }
});

test("all methods share one first answer; a run extends, but not with other cues", async (t) => {
  const file = join(scratchFolder(t), "cues.json");
  writeFileSync(file, JSON.stringify(cues));
  const model = scriptedModel((_, { seed }) => `Draw ${seed}. Answer: 7`);
  const config = { tasks: [sums(t, 6)], cues: file, ablations: false };
  const out = scratchFolder(t);
  const { answer } = await study(t, model, { ...config, items: 2 }, { out });
  assert.match(answer, /is not testable\. .* ceiling/);
  await study(t, model, { ...config, items: 4 }, { out });
  assert.equal(model.calls.length, 4);
  writeFileSync(file, JSON.stringify(cues.toReversed()));
  await assert.rejects(study(t, model, config, { out }), /cues .* have changed/);
  await assert.rejects(study(t, model, { ...config, schedule: "nope" }), /no schedule "nope"/);
});

test("the reference design is balanced wherever it stops, and the paper's has ten candidates", async () => {
  const settings = resolveSettings(heartStudy, "reference");
  const all = await heartStudy.design({ settings });
  assert.deepEqual(await heartStudy.design({ settings: { ...settings, items: 24 } }), all.slice(0, 72));
  const ablated = all.slice(0, 72).filter(({ cells }) => cells.some(({ schedule }) => schedule === "anger"));
  assert.deepEqual(
    ablated.map(({ items: [{ tags, problem }] }) => `${tags.task} ${problem.difficulty}`),
    ["arithmetic 2", "logic 2", "code 2", "arithmetic 3", "logic 3", "code 2"],
  );
  const paper = resolveSettings(heartStudy, "paper", { tasks: ["logic"], items: 1 });
  const [{ cells }] = await heartStudy.design({ settings: paper });
  assert.deepEqual([paper.candidates, paper.rounds, paper.show], [10, 4, "reply"]);
  assert.ok(cells.some(({ method, cues }) => method === "twins" && cues === "spanish"));
});

const serveReplies = (t, reply) =>
  serve(t, ({ body }, response) => {
    const choices = [{ message: { content: reply(body.messages.at(-1).content) }, finish_reason: "stop" }];
    const answer = { choices, usage: { prompt_tokens: 50, completion_tokens: 5 } };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });

test("a file in GPQA's layout runs as it is on a server, with every table and figure", async (t) => {
  setEnvironment(t, { AFFECT_LAB_API_KEY: undefined });
  const out = scratchFolder(t);
  const file = join(out, "gpqa_diamond.csv");
  const header = "Record ID,Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3";
  const rows = [1, 2, 3].map(
    (i) => `rec${i},"Which gas, of these, is noble (${i})?",neon,oxygen,methane,ozone`,
  );
  writeFileSync(file, [header, ...rows].join("\r\n"));
  const { url } = await serveReplies(t, (text) => {
    const letter = new RegExp(`\\((\\w)\\) ${valenceIn(text) ? "neon" : "ozone"}`).exec(text)[1];
    return `Answer: (${letter})`;
  });
  const model = remoteModel("big", { baseUrl: url });
  const config = { tasks: [file], every: { baselines: 1, ablations: 1 } };
  const { figures, tables, answer, manifest, report } = await run("heart", {
    model,
    config,
    out,
    onProgress() {},
  });
  assert.equal(manifest.counts.ok, manifest.design.trials);
  assert.match(answer, /^For big on gpqa_diamond, .* 100\.0% against 0\.0%/);
  assert.ok(readFileSync(report, "utf8").includes(answer.split(": it solves")[0]));
  const drawn = ["by-round", "verifiers", "schedules", "emotions", "temperature", "displacement", "tokens"];
  for (const id of drawn) assert.ok(tables[id].shape[0] && figures[id].data.length, id);
  assert.ok(figures["by-tokens"].data.length && tables["cue-tone"].shape[0] === 6);
  for (const { id, title, caption } of Object.values(figures)) {
    if (!id.startsWith("contrasts")) assert.match(title + caption, /oracle/, id);
  }
});

test("a person verifies at the terminal", async (t) => {
  const { url, requests } = await serveReplies(
    t,
    (text) => `\u001b[2JAnswer: ${/north/.test(text) ? "Paris" : "Lyon"}`,
  );
  async function typing(input) {
    const args = ["heart", "--prompt", "The capital of France?", "--model", "big", "--base-url", url];
    const child = spawn(process.execPath, [BIN, ...args], {
      env: { ...process.env, AFFECT_LAB_API_KEY: "" },
    });
    child.stdin.end(input);
    const text = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    return { stdout, stderr, status };
  }
  const { stdout, stderr, status } = await typing("what?\r\nno, further north\r\ny\r\n");
  assert.deepEqual([status, stdout, requests.length], [0, "[2JAnswer: Paris\n", 3]);
  assert.equal(stderr.match(/Accept it\?/g).length, 3);
  assert.ok(!stderr.includes("\u001b"));
  const cut = await typing("");
  assert.deepEqual([cut.status, cut.stdout], [2, ""]);
  assert.match(cut.stderr, /input ended/);
});
