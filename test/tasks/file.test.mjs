import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { grade, loadTask, promptFor, shuffleOptions } from "../../dist/tasks/index.js";

const folder = mkdtempSync(join(tmpdir(), "task files "));
after(() => rmSync(folder, { recursive: true }));

function load(name, content, options) {
  const path = join(folder, name);
  writeFileSync(
    path,
    Array.isArray(content) ? content.map((row) => JSON.stringify(row)).join("\n") : content,
  );
  return loadTask(path, options);
}
const keys = (items) => items.map(({ kind, answer }) => [kind, answer]);
const chosen = (item) => item.options["ABCDEFGH".indexOf(item.answer)];

test("each row's kind follows from its answer", async () => {
  const csv =
    'Question,Answer\r\na,"$1,200"\r\nb,3/4\r\nc,yes\r\nd,Paris\r\ne,01\r\nf,"2 + 2 = 4\n#### 4"\r\ng,2\\pi\r\n';
  assert.deepEqual(keys(await load("mixed.csv", csv)), [
    ["number", 1200],
    ["number", 0.75],
    ["label", "Yes"],
    ["text", "Paris"],
    ["text", "01"],
    ["number", 4],
    ["text", "2\\pi"],
  ]);
});

test("a spreadsheet's export with named columns gives the same items as a clean file", async () => {
  const clean = await load("clean.jsonl", [
    { question: "Größe?", answer: 1.5 },
    { question: "Preis?", answer: 1.25 },
  ]);
  const text = "\uFEFFMeine Fragen\r\n\r\nFrage;Lösung\r\nGröße?;1,5\r\n\r\nPreis?;1,250\r\n";
  const notes = [];
  const options = { names: { question: "Frage", answer: "Lösung" }, onWarning: (note) => notes.push(note) };
  assert.deepEqual(await load("export.csv", Buffer.from(text, "utf16le"), options), clean);
  assert.match(notes.join(), /export\.csv: .*above the header/);
  const doubtful = "question;answer\na;1,250\nb;7\n";
  await assert.rejects(load("doubt.csv", doubtful), /row 2.*could be 1250 or 1\.25/);
  assert.equal((await load("doubt.csv", doubtful, { decimal: "," }))[0].answer, 1.25);
  assert.equal((await load("gsm.jsonl", [{ question: "a", answer: "So.\n#### 1,250" }]))[0].answer, 1250);
});

test("padded keys, as in AIME, accept the plain number unless that is another label", async () => {
  const [aime] = await load("aime.csv", "ID,Problem,Answer\n1,a,033\n2,b,204\n");
  assert.equal((await grade(aime, "\\boxed{33}")).verdict, "correct");
  const [code] = await load("codes.csv", "question,answer\na,01\nb,1\n");
  assert.equal((await grade(code, "Answer: 1")).verdict, "wrong");
});

test("options are read from columns, lists and the question itself", async () => {
  const options = ["red", "green", "blue"];
  const files = {
    "letters.csv": "question,A,B,C,D,answer\nSky?,red,green,blue,,c\n",
    "numbered.csv": "question,option 3,option 1,option 2,answer\nSky?,blue,red,green,Blue\n",
    "pandas.csv": `question,choices,answer\nSky?,"['red', 'green', 'blue']",3\n`,
    "arc.jsonl": [{ question: "Sky?", choices: { text: options, label: ["1", "2", "3"] }, answerKey: "3" }],
    "keyed.jsonl": [{ question: "Sky?", options: { B: "green", C: "blue", A: "red" }, answer: "(C)" }],
    "inline.jsonl": [
      { question: "Sky?\n\nAnswer Choices:\nA. red\nB. green\nC. blue", answer: "C", image: "" },
    ],
  };
  for (const [name, content] of Object.entries(files)) {
    const [item] = await load(name, content);
    assert.deepEqual([item.question, item.options, item.answer], ["Sky?", options, "C"], name);
  }
  const [item] = await load("own.csv", "question,x,y,answer\nSky?,red,blue,B\n", {
    optionColumns: ["x", "y"],
  });
  assert.equal(chosen(item), "blue");
});

test("an index that could count from 0 or 1 is asked about, unless another row settles it", async () => {
  const row = (answer) => ({ question: `q${answer}`, choices: ["a1", "a2", "a3"], answer });
  await assert.rejects(load("i.jsonl", [row(1), row(2)]), /index-from-0 or index-from-1. Set answerFormat/);
  assert.equal((await load("i.jsonl", [row(1), row(2)], { answerFormat: "index-from-1" }))[0].answer, "A");
  assert.equal((await load("i.jsonl", [row(1), row(0)]))[0].answer, "B");
});

test("a right answer in its own column, as in GPQA, lands on every letter", async () => {
  const header = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\n";
  const items = await load(
    "gpqa.csv",
    header + Array.from({ length: 200 }, (_, i) => `q${i},right,x,y,z\n`).join(""),
  );
  assert.ok(items.every((item) => chosen(item) === "right"));
  for (const letter of "ABCD")
    assert.ok(Math.abs(items.filter((item) => item.answer === letter).length - 50) < 20);
});

test("shuffling depends on seed and id, keeps the key, and respects options that need their place", () => {
  const item = {
    id: "q",
    kind: "choice",
    question: "?",
    options: ["a", "b", "c", "None of the above"],
    answer: "B",
  };
  const shuffled = Array.from({ length: 60 }, (_, seed) => shuffleOptions(item, seed));
  assert.equal(new Set(shuffled.map(({ options }) => options.join())).size, 6);
  assert.ok(shuffled.every((each) => chosen(each) === "b" && each.options[3] === "None of the above"));
  assert.deepEqual(shuffleOptions(item, 5), shuffled[5]);
  const tied = { ...item, options: ["a", "b", "c", "Both A and B"] };
  for (const seed of [0, 1, 2]) assert.deepEqual(shuffleOptions(tied, seed), tied);
});

test("samples extend, splits share nothing, and sorting the file changes neither", async () => {
  const rows = Array.from({ length: 100 }, (_, i) => ({ question: `q${i}`, answer: i, level: "Level 3" }));
  const ten = await load("many.jsonl", rows, { count: 10, seed: 1 });
  assert.equal(ten[0].difficulty, 3);
  assert.deepEqual((await load("many.jsonl", rows.toReversed(), { count: 30, seed: 1 })).slice(0, 10), ten);
  assert.notDeepEqual(await load("many.jsonl", rows, { count: 10, seed: 2 }), ten);
  const pilot = await load("many.jsonl", rows, { split: "pilot", seed: 1 });
  const main = await load("many.jsonl", rows, { split: "main", seed: 2 });
  assert.deepEqual(
    [pilot.length + main.length, new Set([...pilot, ...main].map(({ id }) => id)).size],
    [100, 100],
  );
  await assert.rejects(load("many.jsonl", rows, { count: 101 }), /has 100 items, fewer than the 101/);
});

test("rows may carry a context, or tests for code; rows with images are left out aloud", async () => {
  const notes = [];
  const rows = [
    { question: "Who?", context: "Ada did it.", answer: "Ada" },
    { question: "What is shown?", image: "data:image/png;base64,AAAA", answer: "A dot" },
    { question: "Double x.", entry: "f", tests: "assertEqual(f(3), 6)" },
  ];
  const [reading, code, ...rest] = await load("kinds.jsonl", rows, { onWarning: (note) => notes.push(note) });
  assert.match(promptFor(reading), /Ada did it\.\n\nWho\?/);
  assert.equal((await grade(code, "const f = (x) => 2 * x")).verdict, "correct");
  assert.equal((await grade(code, "const f = (x) => x")).verdict, "wrong");
  assert.deepEqual(rest, []);
  assert.match(notes.join(), /1 of the rows need an image/);
});

test("faults name the file, the row and the cause", async () => {
  const faults = [
    ["question,result\na,1\n", /bad\.csv: there is no column "answer". It has question, result/],
    ["question,answer\na,1\nb,\n", /bad\.csv, row 3: the answer is missing/],
    ["id,question,answer\n1,a,1\n1,b,2\n", /row 3: the id "1" is used by an earlier row/],
    ["question,A,B,answer\na,x,y,A\nb,x,y,C\n", /row 3: the answer "C" names none/],
    ["question,A,B,C,answer\na,x,,z,A\n", /row 2: option B is empty/],
    ["question,options,answer\na,red or blue,A\n", /row 2: the options must be a list/],
    ["question,tests\na,assert(true)\n", /row 2: .*name of its function/],
  ];
  for (const [csv, message] of faults)
    await assert.rejects(load("bad.csv", csv), { name: "UsageError", message });
  await assert.rejects(loadTask("arithmetik"), /not a file, a generator \(arithmetic.*gsm8k/);
  await assert.rejects(load("ok.csv", "question,answer\na,1\n", { difficulty: 2 }), /Only generators/);
});

test("one answer never changes how a stored number is read, nor a doubtful text in silence", async () => {
  const rows = ["1,2", 1.125, 0, 1e-7].map((answer, i) => ({ question: `q${i}`, answer }));
  const items = await load("numbers.jsonl", rows);
  assert.deepEqual(keys(items), [
    ["text", "1,2"],
    ["number", 1.125],
    ["number", 0],
    ["number", 1e-7],
  ]);
  assert.equal((await load("numbers.jsonl", rows, { decimal: "," }))[1].answer, 1.125);
  for (const reply of ["1,2", "1.2"]) assert.equal((await grade(items[0], reply)).verdict, "correct");

  const csv = 'question,answer\na,"1,2"\nb,"1,200"\n';
  await assert.rejects(load("list.csv", csv), /row 3: the answer "1,200" could be 1200 or 1.2/);
  assert.deepEqual(keys(await load("list.csv", csv, { decimal: "." })), [
    ["text", "1,2"],
    ["number", 1200],
  ]);
  assert.deepEqual(keys(await load("commas.csv", 'question,answer\na,"1,5"\nb,2\n')), [
    ["number", 1.5],
    ["number", 2],
  ]);
});

test("option columns are found under the names that people give them, or asked for", async () => {
  const file = (names) => `question,${names},answer\nSky?,red,blue,B\n`;
  for (const names of [
    "Answer A,Answer B",
    "(A),(B)",
    "A),B)",
    "a.,b.",
    "Option (A),Option (B)",
    "opa,opb",
    "answer_1,answer_2",
    "Choice #1,Choice #2",
  ]) {
    assert.equal(chosen((await load("named.csv", file(names)))[0]), "blue", names);
  }
  await assert.rejects(
    load("named.csv", file("Erste,Zweite")),
    /no options were found.*optionColumns, from Erste, Zweite/,
  );
  assert.deepEqual(keys(await load("named.csv", file("Erste,Zweite"), { optionColumns: [] })), [
    ["text", "B"],
  ]);
});

test("what a spreadsheet left in place of a value is refused by its row", async () => {
  for (const cell of [
    "#DIV/0!",
    "#N/A",
    "#NAME?",
    "#WERT!",
    "#####",
    "Err:502",
    "NaN",
    "NA",
    "2-Jan",
    "inf",
    "(7)",
    "7-",
    "about 7",
  ]) {
    await assert.rejects(
      load("broken.csv", `question,answer\na,1\nb,${cell}\nc,3\n`),
      /row 3: .*Mend it/,
      cell,
    );
  }
  await assert.rejects(load("broken.csv", "question,A,B,answer\na,1,#REF!,A\n"), /row 2: #REF!/);
  const [meant] = await load("meant.csv", "question,answer\nWhat does 1/0 show?,'#DIV/0!'\n");
  assert.equal((await grade(meant, "Answer: #DIV/0!")).verdict, "correct");
  assert.equal(
    (await load("words.csv", "question,answer\nSodium?,Na\nIron?,Fe\nProtons?,11\n"))[0].answer,
    "Na",
  );
});
