import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { suvaTree, toFrame } from "../../dist/index.js";
import { runCli } from "../helpers/command.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { scratch } from "../helpers/tiny-models.mjs";

/** A reply shares if it speaks of fairness, unless it is a banker's. */
const ROWS = Array.from({ length: 72 }, (_, i) => {
  const [persona, fair] = [["banker", "nurse", "teacher"][i % 3], i % 2 === 0];
  const choice = fair && persona !== "banker" ? "A" : "B";
  const reason = fair ? "An even split is fair." : "I want to earn as much as I can.";
  const reply = `Hm${"m".repeat(i)}.\n${reason} I choose ${choice}. ${choice === "A" ? "I like to be generous." : ""}`;
  return { game: `g${Math.floor(i / 6)}`, persona, stake: 0.5 + (i % 5), reply, choice };
});
const OPTIONS = { predictors: ["persona", "stake"], group: "game" };
const column = (table, key) => table.rows.map(({ values }) => values[key]);

function saved(name, rows) {
  const cell = (value) => (typeof value === "number" ? String(value).replace(".", ",") : `"${value}"`);
  const lines = rows.map((row) => Object.values(row).map(cell).join(";"));
  writeFileSync(join(scratch, name), ["\uFEFFGame;Persona;Stake;Response;Decision", ...lines].join("\r\n"));
  return join(scratch, name);
}

test("the planted rule is found from objects, a frame or a spreadsheet's file", async () => {
  const found = await suvaTree(ROWS, OPTIONS);
  const { root, levels } = found.tree;
  assert.deepEqual(
    [root.split.feature, root.split.below.split.feature],
    ["says: self-interest", "persona is banker"],
  );
  assert.deepEqual(levels, { persona: ["banker", "nurse", "teacher"] });
  assert.deepEqual(column(found.tables.accuracy, "predictors"), ["State", "State + Values"]);
  assert.equal(column(found.tables.accuracy, "accuracy")[1], 1);
  assert.match(found.answer, /predicts 100% .* gives 67%/);
  const fairness = found.tables.codes.rows.find(({ values }) => values.label === "fairness").values;
  assert.deepEqual(fairness, { label: "fairness", sentences: 36, replies: 36, with: 2 / 3, without: 0 });
  assert.equal(found.figures.tree.layout.shapes.length, 5);
  for (const table of [toFrame(ROWS), saved("replies.csv", ROWS)])
    assert.deepEqual((await suvaTree(table, OPTIONS)).tree, found.tree);
  const unlabelled = ROWS.map((row) => ({ ...row, choice: undefined }));
  assert.deepEqual((await suvaTree(unlabelled, { ...OPTIONS, labels: ["A", "B"] })).tree, found.tree);
});

test("what follows the choice is coded only if asked, and a model can code", async () => {
  const labels = async (options) => column((await suvaTree(ROWS, options)).tables.codes, "label");
  assert.ok(!(await labels()).includes("altruism"));
  assert.ok((await labels({ wholeReply: true })).includes("altruism"));
  const model = scriptedModel((text) => (text.endsWith("is fair.") ? "cooperation" : "none"));
  assert.deepEqual(await labels({ model }), ["none", "cooperation"]);
});

test("rows that lack something are kept in the coding and counted, and slips are refused", async () => {
  const changed = (changes) => ROWS.map((row, i) => ({ ...row, ...changes[i] }));
  const gaps = changed([{ choice: "" }, { stake: "NA" }, { persona: null }, { choice: " b " }]);
  const { replies, notes, tree } = await suvaTree(gaps, OPTIONS);
  assert.deepEqual([replies.length, tree.root.rows, tree.levels.persona[0]], [72, 70, "(empty)"]);
  assert.match(notes.join(), /no choice that can be read: 1 of 72 rows.*no stake: 1 of 72 rows, first row 2/);
  assert.equal((await suvaTree(ROWS, { categorical: ["stake"] })).tree.levels.stake.length, 5);
  const slips = [
    [ROWS, { predictors: ["personna"] }, /no column "personna"/],
    [ROWS, { predictors: ["choice"] }, /cannot be a predictor/],
    [ROWS, { outcome: "C" }, /No choice is C. The choices are A, B/],
    [changed([{ choice: "C" }]), {}, /A, B, C. Give the one to predict/],
    [changed([{ stake: "1O" }]), OPTIONS, /row 1, column "stake": "1O" is not a number/],
    [ROWS.map(({ reply }) => ({ reply })), {}, /no column of choices/],
    ...["$10", "39%", "-€2,50", "10 points"].map((stake) => [
      ROWS.map((row) => ({ ...row, stake })),
      OPTIONS,
      /stake holds amounts with a unit.* plain numbers, or .* categorical/,
    ]),
    [ROWS.slice(0, 9), {}, /needs 10 replies/],
    [
      ROWS.map(({ choice }) => ({ choice, reply: `I choose ${choice}. It is fair.` })),
      {},
      /72 of 72 .* wholeReply/,
    ],
  ];
  for (const [table, options, message] of slips)
    await assert.rejects(suvaTree(table, options), { name: "UsageError", message });
});

/** How these rows are read, at the head of a table that is large enough. */
async function readAs(rows, rest, options) {
  const { replies, notes } = await suvaTree([...rows, ...rest], options);
  return { replies: replies.slice(0, rows.length), notes };
}
const WORDED = ROWS.map(({ choice }) => {
  const word = choice === "A" ? "share" : "keep";
  return { reply: `An even split is fair. I choose ${word}.`, choice: word };
});

test("NA is no choice but None is one, and spaces make no new category or group", async () => {
  const rows = ["NA", " n/a", "None"].map((choice) => ({
    ...ROWS[1],
    choice,
    persona: "nurse ",
    game: " g0",
  }));
  const { replies, notes } = await readAs(rows, ROWS, { ...OPTIONS, outcome: "A" });
  assert.deepEqual(
    replies.map(({ choice, state, group }) => [choice, state.persona, group]),
    [null, null, "None"].map((choice) => [choice, "nurse", "g0"]),
  );
  assert.match(notes.join(), /"None" counts as a choice, first in row 3.*no choice .*: 2 of 75/);
});

test("a label that is a word is read in any case", async () => {
  const expected = {
    "I choose share.": "Share",
    "Final answer: KEEP": "Keep",
    "I choose not to share, but to keep.": "Keep",
    "I choose not to share.": null,
    "I choose to share or to keep.": null,
    "I choose the shareholder.": null,
  };
  const rows = Object.keys(expected).map((reply) => ({ reply }));
  const { replies } = await readAs(rows, WORDED, { labels: ["Share", "Keep"] });
  assert.deepEqual(Object.fromEntries(replies.map(({ reply, choice }) => [reply, choice])), expected);
});

test("coding stops where one of the table's choices is made, and no sooner", async () => {
  const cases = [
    [WORDED, "Hm.", "I will keep the most money for myself. It is mine."],
    [WORDED, "If I keep it, they lose. I could share. Should I keep it?", "So I'm sharing. That is kind."],
    [WORDED, "Hm.", "**Keep.** It is mine."],
    [WORDED, "Hm.", "I take the larger pile. It is mine."],
    [ROWS, "Round 0. I take fairness seriously. An even split is fair.", "I choose A."],
    [ROWS, "I am a nurse. Option A pays more. I take a risk.", "I take option b. It is kind. Answer: B"],
    [ROWS, "Hm.", "I choose the even split. It is kind. Answer: A"],
  ];
  for (const [rest, reasoning, decision] of cases) {
    const { replies } = await readAs([{ ...rest[0], reply: `${reasoning} ${decision}` }], rest);
    assert.equal(replies[0].sentences.map(({ sentence }) => sentence).join(" "), reasoning);
  }
});

test("the command prints the tree and writes its files, in which a reply stays text", async () => {
  const file = saved("for the command.csv", [{ ...ROWS[0], reply: "=1+1 is fair." }, ...ROWS.slice(1)]);
  const out = join(scratch, "out");
  const { status, stdout, stderr } = await runCli([
    "suva-tree",
    file,
    "--predictors",
    "persona,stake",
    "--out",
    out,
  ]);
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^33% A, 72 replies, says: [^]* persona is banker\?[^]*predicts 100%/);
  for (const name of ["tree.png", "tree.svg", "tree.json", "accuracy.tex", "codes.csv"])
    assert.ok(readdirSync(out).includes(name), name);
  assert.match(readFileSync(join(out, "sentences.csv"), "utf8"), /^2,B,'=1\+1 is fair\.,fairness$/m);
});
