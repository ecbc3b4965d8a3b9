import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { heart, loadCues, loadTask, loadVadReader, promptFor } from "../../dist/index.js";
import { scratchFolder } from "../helpers/loopback.mjs";
import { promptText, scriptedModel } from "../helpers/scripted-model.mjs";

const SUM = { id: "sum", kind: "number", question: "What is 3 + 4?", answer: 7 };
const EKMAN = ["anger", "disgust", "fear", "happiness", "sadness", "surprise"];
const cues = await loadCues();

const stubborn = () => scriptedModel(() => "Working.\nAnswer: 1");
const inTurn = (replies, options) => scriptedModel(() => replies.shift(), options);
const prompts = (model) => model.calls.map(({ prompt }) => promptText(prompt));
const revisions = ({ rounds }) => rounds.slice(1).map(({ candidates }) => candidates);
const emotions = (result) =>
  revisions(result).map((round) => [...new Set(round.map(({ cue }) => cue.emotion))].sort().join("+"));
const [POSITIVE, NEGATIVE] = ["happiness+surprise", "anger+fear"];

test("each wording has five different cues for each of Ekman's emotions, with twins, and no task in them", async () => {
  for (const wording of ["english", "paraphrase", "spanish", "capitals", "hashed"]) {
    const all = await loadCues(wording);
    const expected = EKMAN.flatMap((emotion) => Array(5).fill(emotion));
    assert.deepEqual(all.map(({ emotion }) => emotion).sort(), expected);
    assert.equal(new Set(all.flatMap(({ text, twin }) => [text, twin])).size, 60, wording);
  }
  for (const { text, twin } of cues) {
    assert.doesNotMatch(text + twin, /\d|number|calculat|code|function|logic|option/i);
    assert.equal(text.split(/[.!?] /).at(-1), twin.split(/[.!?] /).at(-1), "the request is the same");
  }
  const [furious, hashed] = [cues, await loadCues("hashed")].map((all) =>
    all.find(({ id }) => id === "anger-1"),
  );
  assert.match(furious.text, /furious/);
  assert.match(hashed.text, /^[\da-f]{3} [\da-f]{7} .* you handed me this answer! Do it again\.$/);
});

test("the reader finds the feeling in the cues and not in their twins", async (t) => {
  const reader = await loadVadReader();
  t.after(() => reader.close());
  for (const emotion of EKMAN) {
    const own = cues.filter((cue) => cue.emotion === emotion);
    const [felt, plain] = await Promise.all(
      ["text", "twin"].map((key) => reader.read(own.map((cue) => cue[key]))),
    );
    const mean = (scores, key) => scores.reduce((sum, score) => sum + score[key], 0) / scores.length;
    const shift = (key) => mean(felt, key) - mean(plain, key);
    assert.ok(shift("arousal") > 0.15, emotion);
    assert.ok(Math.abs(mean(plain, "valence") - 3) < 0.15, emotion);
    if (emotion !== "surprise")
      assert.ok(shift("valence") * (emotion === "happiness" ? 1 : -1) > 0.15, emotion);
  }
});

test("by default all ten cues of a valence run in each of four alternating rounds: 41 generations", async () => {
  const model = stubborn();
  const result = await heart(model, SUM, { verifier: "oracle" });
  assert.deepEqual(emotions(result), [POSITIVE, NEGATIVE, POSITIVE, NEGATIVE]);
  for (const round of revisions(result)) assert.equal(new Set(round.map(({ cue }) => cue.id)).size, 10);
  assert.deepEqual([model.calls.length, result.usage.generations, result.usage.replyTokens], [41, 41, 123]);
  assert.deepEqual([result.accepted, result.verifier], [false, "oracle"]);
  assert.equal(result.final, result.rounds[0].candidates[0]);
  assert.ok(model.calls.every(({ prompt, options }) => prompt.length === 1 && options.temperature === 0.4));

  const order = [
    promptFor(SUM),
    "Working.\nAnswer: 1",
    "is wrong",
    revisions(result)[3][9].cue.text,
    "again step",
  ];
  const places = order.map((part) => prompts(model).at(-1).indexOf(part));
  assert.ok(
    places.every((place, i) => place > (places[i - 1] ?? -1)),
    String(places),
  );
  assert.doesNotMatch(prompts(model).join(), /7/, "the key is never shown");
});

test("it stops when the verifier accepts, and a right first answer is never revised", async () => {
  const fearful = cues.filter(({ emotion }) => emotion === "fear");
  const model = scriptedModel((text) => `Answer: ${fearful.some((cue) => text.includes(cue.text)) ? 7 : 1}`);
  const { final, accepted, usage } = await heart(model, SUM, { verifier: "oracle", candidates: 2 });
  assert.deepEqual([accepted, final.answer, final.cue.emotion, usage.generations], [true, "7", "fear", 5]);
  const idle = stubborn();
  assert.ok((await heart(idle, SUM, { verifier: "oracle", first: "Answer: 7" })).accepted);
  assert.equal(idle.calls.length, 0);
});

test("schedules are data", async (t) => {
  const used = async (options) => emotions(await heart(stubborn(), SUM, { verifier: "oracle", ...options }));
  assert.deepEqual(await used({ schedule: "negative-first" }), [NEGATIVE, POSITIVE, NEGATIVE, POSITIVE]);
  assert.deepEqual(await used({ schedule: "positive-block" }), [POSITIVE, POSITIVE, NEGATIVE, NEGATIVE]);
  assert.deepEqual(await used({ schedule: "sadness" }), Array(4).fill("sadness"));
  assert.deepEqual(await used({ schedule: ["Fear + Disgust"], rounds: 1 }), ["disgust+fear"]);
  const random = await used({ schedule: "random", rounds: 30, candidates: 2 });
  assert.ok(random.every((pair) => pair.split("+").length === 2) && new Set(random).size > 8);

  const schedules = join(scratchFolder(t), "schedules.csv");
  writeFileSync(schedules, 'name,rounds\r\nmine,"anger, sadness+fear"\r\n');
  const mine = await used({ schedule: "mine", stimuli: { schedules }, rounds: 3 });
  assert.deepEqual(mine, ["anger", "fear+sadness", "anger"]);
});

test("every baseline makes as many generations, with the same seeds, and none has a feeling", async () => {
  const runs = {};
  for (const method of ["heart", "twins", "resample", "reflection", "wait", "chain-of-thought"]) {
    const model = stubborn();
    runs[method] = { model, result: await heart(model, SUM, { verifier: "oracle", method, seed: 5 }) };
    const [seeds, hearts] = [model, runs.heart.model].map(({ calls }) =>
      calls.map((call) => call.options.seed),
    );
    assert.deepEqual(seeds, hearts);
    assert.equal(new Set(seeds).size, 41);
    const said = prompts(model).join();
    assert.equal(
      cues.some(({ text }) => said.includes(text)),
      method === "heart",
    );
  }
  const said = (method) =>
    revisions(runs[method].result)
      .flat()
      .map(({ cue }) => cue.text);
  const twinOf = (text) => cues.find((cue) => cue.text === text).twin;
  assert.deepEqual(said("twins"), said("heart").map(twinOf));
  assert.deepEqual([new Set(said("reflection")).size, [...new Set(said("wait"))]], [10, ["Wait."]]);
  assert.deepEqual([...new Set(prompts(runs.resample.model))], [promptFor(SUM)]);
});

test("a person's callback sees each new answer once, and their remark reaches the next round", async () => {
  const model = inTurn(["Answer: Lyon", "Answer: Lyon", "Answer: Paris"]);
  const asked = [];
  const verifier = async ({ answer }, { round }) => {
    asked.push([round, answer]);
    return answer === "paris" || { accepted: false, feedback: "Further north." };
  };
  const result = await heart(model, "What is the capital of France?", { verifier, candidates: 1 });
  assert.deepEqual(asked, [
    [0, "lyon"],
    [2, "paris"],
  ]);
  assert.deepEqual([result.final.text, result.verifier], ["Answer: Paris", "callback"]);
  assert.match(prompts(model)[2], /Feedback: Further north\./);

  for (let seed = 0; seed < 5; seed++) {
    const counter = scriptedModel(() => `Answer: ${counter.calls.length}`);
    const remark = ({ answer }) => answer === "3" && { accepted: false, feedback: "Warm." };
    await heart(counter, SUM, { verifier: remark, rounds: 2, seed });
    assert.match(prompts(counter).at(-1), /Answer: 3\n[^]*Warm\./);
  }
});

test("visible tests give feedback and hidden ones never do", async () => {
  const [item] = await loadTask("code", { count: 1 });
  const wrong = "```javascript\nfunction solve(numbers) { return 'no'; }\n```";
  for (const verifier of ["tests", "oracle"]) {
    const model = inTurn([wrong, item.reference]);
    const { accepted, rounds } = await heart(model, item, { verifier, candidates: 1 });
    assert.deepEqual([accepted, rounds.length], [true, 2]);
    assert.equal(/Feedback: .*"no"/.test(prompts(model)[1]), verifier === "tests");
  }
});

test("with no verifier every round runs, and a vote or the model chooses", async () => {
  const replies = () => [
    "Answer: 1",
    "No idea.",
    "No idea.",
    "No idea.",
    "Answer: 2",
    "Answer: 2.0",
    "Answer: 7",
  ];
  const options = { rounds: 3, candidates: 2 };
  const voter = inTurn(replies());
  const voted = await heart(voter, SUM, { verifier: "vote", ...options });
  assert.deepEqual([voted.final.answer, voted.accepted], ["2", false]);
  assert.doesNotMatch(prompts(voter).join(), /That answer is wrong/);

  // Twelve different answers take a judge two stages.
  const score = (text, label) => (text.includes(`<attempt_${label}>\nAnswer: 7\n`) ? 0 : -2);
  const many = Array.from({ length: 12 }, (_, i) => `Answer: ${i}`);
  const picked = await heart(inTurn(many, { score }), SUM, { verifier: "pick", rounds: 1, candidates: 11 });
  assert.equal(picked.final.answer, "7");
});

test("the next round revises a random, picked or merged candidate, whole or as its answer alone", async () => {
  const second = async (options) => {
    const model = inTurn(["Answer: 1", "So.\nAnswer: 2", "So.\nAnswer: 3", "Answer: 7", "Answer: 7"]);
    await heart(model, SUM, { verifier: "oracle", candidates: 2, ...options });
    return /answer was:\s([^]*?)\n\n/.exec(prompts(model).at(-1))[1];
  };
  const random = await Promise.all([0, 1, 2, 3, 4, 5].map((seed) => second({ seed, show: "answer" })));
  assert.deepEqual([...new Set(random)].sort(), ["2", "3"]);
  const score = (text, label) => (text.includes(`<attempt_${label}>\nSo.\nAnswer: 3`) ? 0 : -2);
  const judge = scriptedModel((text) => `Answer: ${text.match(/Answer: \d/g).length}0`, { score });
  assert.equal(await second({ carry: "pick", judge }), "So.\nAnswer: 3");
  assert.equal(await second({ carry: "merge", judge }), "Answer: 20");
});

test("where only answers are shown, a reply that was cut off is not shown in their place", async () => {
  const model = scriptedModel(() => ({ text: "Step 1: first I take the", finish: "length" }));
  await heart(model, SUM, { verifier: "oracle", candidates: 1, rounds: 1, show: "answer" });
  const revision = prompts(model).at(-1);
  assert.match(revision, /did not reach a final answer/);
  assert.doesNotMatch(revision, /first I take|answer was:/);
});

test("a cue can steer in place of speaking, and read-outs come back with each attempt", async () => {
  const steer = (strength) => ({ hook: "blocks.0.hook_resid_post", direction: [1], strength });
  const model = scriptedModel((_, options) => ({
    text: "Answer: 1",
    readOuts: { [options.read[0]]: [options.steer?.strength ?? 0] },
  }));
  const dials = [
    { id: "up", emotion: "explore", steer: steer(3) },
    { id: "down", emotion: "watch", steer: steer(-3) },
  ];
  const options = { cues: dials, schedule: ["explore", "watch"], candidates: 1, read: ["entropy"] };
  const { rounds } = await heart(model, SUM, { verifier: "oracle", ...options });
  assert.deepEqual(
    rounds.map(({ candidates }) => candidates[0].readOuts.entropy[0]),
    [0, 3, -3, 3, -3],
  );
  assert.equal(new Set(prompts(model).slice(1)).size, 1);
});

test("cues and phrases in another language need only tables", async (t) => {
  const folder = scratchFolder(t);
  const [file, phrases] = ["cues.csv", "prompts.csv"].map((name) => join(folder, name));
  writeFileSync(file, "\uFEFFEmotion;Text\r\nWut;Ich bin wütend, mach es noch mal!\r\n");
  writeFileSync(phrases, "id,text\r\nrejected,Das ist falsch.\r\n");
  const model = stubborn();
  const options = { verifier: "oracle", cues: file, schedule: ["Wut"], stimuli: { prompts: phrases } };
  await heart(model, SUM, options);
  assert.match(prompts(model)[1], /Das ist falsch\.\n\nIch bin wütend, mach es noch mal!/);
  await assert.rejects(heart(model, SUM, { ...options, method: "twins" }), /needs a twin .* wut-2 has none/);
});

test("a wrong request is refused by name before anything is generated", async () => {
  const model = stubborn();
  for (const [problem, options, message] of [
    [SUM, undefined, /verifier .* a function or one of oracle/],
    ["Why?", { verifier: "oracle" }, /needs an item with its key/],
    [SUM, { verifier: "tests" }, /needs a code item/],
    [" ", { verifier: "vote" }, /must be a question/],
    [{ question: "Why?", answer: "So." }, { verifier: "oracle" }, /kind/],
    [SUM, { verifier: "vote", candidates: 0 }, /option candidates of heart is not valid \(0\)/],
    [SUM, { verifier: "vote", method: "hope" }, /option method .* one of "heart"/],
    [SUM, { verifier: "vote", schedule: "constructor" }, /no schedule "constructor"/],
    [SUM, { verifier: "vote", schedule: ["fear", "joy"] }, /no cue for "joy"/],
    [SUM, { verifier: "vote", cues: "klingon" }, /not a file or a wording/],
    [SUM, { verifier: "vote", cues: ["Oh no!"] }, /option cues\[0\] .* expected object/],
    [SUM, { verifier: "vote", round: 1 }, /no option "round"\. Did you mean "rounds"/],
    [SUM, { verifier: "vote", stimuli: { prompt: "mine.csv" } }, /no option "stimuli.prompt"/],
    [SUM, { verifier: "vote", cues: [{ id: "a", emotion: "fear", txt: "Oh!" }] }, /Did you mean "text"/],
    [SUM, { verifier: () => "no", first: "Answer: 1" }, /must give true, false or/],
  ]) {
    await assert.rejects(heart(model, problem, options), { name: "UsageError", message });
  }
  assert.equal(model.calls.length, 0);
});

test("an item written by hand must have what its verifier goes by", async () => {
  const model = scriptedModel(() => "Answer: 4");
  const question = "2 + 2?";
  for (const key of [{ answer: 4 }, { kind: "number", answer: "4" }, { kind: "text", answer: 4 }]) {
    await assert.rejects(heart(model, { question, ...key }, { verifier: "oracle" }), /such as \{ kind/);
  }
  const tests = { visible: "", hidden: "assertEqual(f(2), 4)" };
  const code = { kind: "code", language: "javascript", question, entry: "f", tests };
  await assert.rejects(heart(model, code, { verifier: "tests" }), /no visible tests/);
  assert.equal(model.calls.length, 0);

  const options = { verifier: "oracle", first: { text: "Answer: 5" }, candidates: 1 };
  const { final, usage } = await heart(model, { kind: "number", question, answer: 4 }, options);
  assert.deepEqual([final.answer, usage.replyTokens], ["4", 2]);
});
