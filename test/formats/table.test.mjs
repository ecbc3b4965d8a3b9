import assert from "node:assert/strict";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { readTable } from "../../dist/formats/table/index.js";
import { scratchFolder } from "../helpers/loopback.mjs";

const FIXTURES = fileURLToPath(new URL("../fixtures/tables", import.meta.url));
const text = { type: "text" };
const TEXT = { text };
const RATED = { text, label: text, score: { type: "number" } };

function read(t, name, content, columns, options) {
  const path = join(scratchFolder(t), name);
  writeFileSync(path, content);
  return readTable(path, { columns, ...options });
}
const valuesOf = ({ rows }) => rows.map(({ values }) => values);
const textsOf = ({ rows }) => rows.map(({ values }) => values.text);

for (const name of readdirSync(FIXTURES).filter((name) => name.startsWith("pandas"))) {
  test(`${name} gives the frame that was saved`, async () => {
    const list = { type: "list" };
    const columns = {
      ...RATED,
      score: { type: "number", optional: true },
      ok: { type: "boolean" },
      choices: list,
      ids: list,
    };
    assert.deepEqual(valuesOf(await readTable(join(FIXTURES, name), { columns })), [
      {
        text: "Café closed, again.",
        label: "01",
        score: 1234.5,
        ok: true,
        choices: ["it's", "b"],
        ids: [1, 2],
      },
      { text: 'She said "no"; twice', label: "NA", score: -0.25, ok: false, choices: ["c"], ids: [3] },
      { text: "It's two\nlines", label: "10", ok: true, choices: [], ids: [4, 5, 6] },
    ]);
  });
}

const ROWS = [
  { text: "Déjà vu, again", label: "01", score: 1234.5 },
  { text: 'A 5" nail', label: "2", score: -0.25 },
];
const BODY = '"Déjà vu, again",01,1234.5\n"A 5"" nail",2,-0.25\n';
const CLEAN = `text,label,score\n${BODY}`;
const SAME = {
  "a byte-order mark before a quoted name": `\uFEFF"text",label,score\n${BODY}`,
  "UTF-16, big-endian": iconv.encode(CLEAN, "utf-16be", { addBOM: true }),
  "UTF-16 with no mark": iconv.encode(CLEAN, "utf-16le"),
  "Windows-1252": iconv.encode(CLEAN, "windows-1252"),
  "accents as macOS stores them": CLEAN.normalize("NFD"),
  CRLF: CLEAN.replaceAll("\n", "\r\n"),
  CR: CLEAN.replaceAll("\n", "\r"),
  "semicolons and decimal commas": 'text;label;score\nDéjà vu, again;01;1.234,5\nA 5" nail;2;−0,25',
  "a sep= line": 'sep=:\ntext:label:score\nDéjà vu, again:01:1,234.5\nA 5" nail:2:-.25',
  "header case and spaces": ` Text ,LABEL,Score\u00a0\n${BODY}`,
  "spaces after commas": 'text, label, score\n"Déjà vu, again" , "01", 1234.5\n "A 5"" nail", 2, -0.25',
  "backslash escapes": CLEAN.replace('""', '\\"'),
  "a title and blank rows": `Ratings,,\nExported,today\n\n${CLEAN.replaceAll("\n", "\n,,\n")}  \n`,
  "trailing commas": CLEAN.replaceAll("\n", ",\n"),
  "a repeated header": CLEAN.replace('"A', 'text,label,score\n"A'),
  "a totals row": `${CLEAN}Total,,1234.25\n`,
  "a code fence": `\`\`\`csv\n${CLEAN}\`\`\`\n`,
  "a Markdown table":
    '| text | label | score |\n|---|---|--:|\n| Déjà vu, again | 01 | 1234.5 |\n| A 5" nail | 2 | -0.25 |',
  "JSON with a comment and a last comma": `[ // rated\n${ROWS.map((row) => JSON.stringify(row))},]`,
  "JSON inside an object": JSON.stringify({ version: 1, tags: ["a"], examples: ROWS }),
  "JSON Lines": ROWS.map((row) => `${JSON.stringify(row)}\r\n\r\n`).join(""),
};
for (const [name, content] of Object.entries(SAME)) {
  test(`a file with ${name} reads like the clean one`, async (t) => {
    assert.deepEqual(
      valuesOf(await read(t, name.includes("JSON") ? "a.json" : "a.CSV", content, RATED)),
      ROWS,
    );
  });
}

const SENTENCES = ["Well, that went badly.", '"Never," she said; then she left', "It cost 1,000 euros"];
const LISTS = {
  "header.csv": `Text\n${SENTENCES.join("\n")}`,
  "comments.csv": `# Exported today\n# Wave 1\ntext\n${SENTENCES.join("\n")}`,
  "quoted.csv": stringify([["text"], ...SENTENCES.map((sentence) => [sentence])]),
  "bare.csv": SENTENCES.join("\n"),
  "lines.txt": `${SENTENCES.join(" \r\n\r\n")}\r\n`,
  "header.txt": `text\n${SENTENCES.join("\n")}`,
  "strings.json": JSON.stringify(SENTENCES),
  "columns.json": JSON.stringify({ text: SENTENCES }),
  "unquoted.tsv": `id\ttext\n${SENTENCES.map((sentence, i) => `${i}\t${sentence}`).join("\n")}`,
};
for (const [name, content] of Object.entries(LISTS)) {
  test(`sentences in ${name} keep their commas and quotes`, async (t) => {
    assert.deepEqual(textsOf(await read(t, name, content, TEXT)), SENTENCES);
  });
}

test("an open quote in a file with no quoting swallows no rows", async (t) => {
  const texts = ['"Come in', "It rained", 'He said "go" twice'];
  assert.deepEqual(textsOf(await read(t, "a.tsv", `text\tn\n${texts.join("\t1\n")}\t1`, TEXT)), texts);
  assert.deepEqual(textsOf(await read(t, "a.csv", `text\n${texts.join("\n")}`, TEXT)), texts);
});

test("a line of plain text is never taken for a header", async (t) => {
  const texts = ["Call me, text, or write", "text", "Bye"];
  assert.deepEqual(textsOf(await read(t, "a.txt", texts.join("\n"), TEXT)), texts);
});

test("whatever a CSV writer quotes comes back", async (t) => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab ,;|"\n\t\\') }).map((part) => `${part}x`);
  const rows = fc.array(fc.record({ text: cell, label: cell }), { minLength: 1 });
  const columns = { text: { ...text, verbatim: true }, label: { ...text, verbatim: true } };
  const property = fc.asyncProperty(rows, fc.constantFrom(",", ";", "\t"), async (records, delimiter) => {
    const table = await read(t, "a.csv", stringify(records, { header: true, delimiter }), columns);
    assert.deepEqual(
      valuesOf(table),
      records.map((record) => ({ ...record })),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("rows carry a spreadsheet's numbers, the other columns, and what was skipped", async (t) => {
  const columns = { text: { ...text, aliases: ["Tweet body"] }, ids: { type: "list", optional: true } };
  const table = await read(t, "a.csv", 'Wave 1\n\nid,tweet_body\n007,"a\nb"\n\n008,c\n', columns);
  assert.deepEqual(table.found, { text: "tweet_body" });
  assert.deepEqual(table.rows, [
    { row: 4, values: { text: "a\nb" }, others: { id: "007" } },
    { row: 6, values: { text: "c" }, others: { id: "008" } },
  ]);
  assert.match(table.notes.join(), /above the header in row 3/);
});

test("options name the columns, the header, the decimal mark and the encoding", async (t) => {
  assert.deepEqual(textsOf(await read(t, "a.csv", "text,Body\nno,yes", TEXT, { names: { text: "body" } })), [
    "yes",
  ]);
  const options = { header: ["text", "label", "score"], decimal: ",", encoding: "windows-1251" };
  const table = await read(t, "a.csv", iconv.encode("Привет;01;1.234", "windows-1251"), RATED, options);
  assert.deepEqual(valuesOf(table), [{ text: "Привет", label: "01", score: 1234 }]);
});

test("other cells settle what 1,234 means", async (t) => {
  const scores = async (content) =>
    valuesOf(await read(t, "a.csv", content, { n: RATED.score })).map(({ n }) => n);
  assert.deepEqual(await scores("n;m\n1,234;a\n0,5;b"), [1.234, 0.5]);
  assert.deepEqual(await scores("n;m\n1,234;a\n0.5;b"), [1234, 0.5]);
  assert.deepEqual(await scores("n,m\n1.234,a"), [1.234]);
});

test("JSON keeps spaces and long ids, and nested values can be named", async (t) => {
  const line = '{"id": 12345678901234567890, "text": " a\\n", "choices": {"text": ["x"]}, "n": NaN}';
  const columns = { id: text, text, options: { type: "list", aliases: ["choices.text"] } };
  assert.deepEqual(valuesOf(await read(t, "a.jsonl", line, columns)), [
    { id: "12345678901234567890", text: " a\n", options: ["x"] },
  ]);
});

test("a workbook with two sheets that fit needs one named", async () => {
  const path = join(FIXTURES, "two-sheets.xlsx");
  await assert.rejects(readTable(path, { columns: TEXT }), /"Pilot", "Main" all fit/);
  assert.deepEqual(textsOf(await readTable(path, { columns: TEXT, sheet: "pilot" })), ["0.3", "2024-03-01"]);
  await assert.rejects(
    readTable(path, { columns: TEXT, sheet: "x" }),
    /no sheet "x". It has "Pilot", "Main"/,
  );
});

const cut = (name) => readFileSync(join(FIXTURES, name)).subarray(0, 200);
const REFUSED = [
  [
    "grouped.csv",
    "text;label;score\na;b;1,234",
    RATED,
    /row 2, column "score": "1,234" could be 1234 or 1.234/,
  ],
  ["point.csv", "text;label;score\na;b;1.234", RATED, /"1.234" could be 1.234 or 1234/],
  ["word.csv", `${CLEAN}a,b,0x10`, RATED, /row 4, column "score": "0x10" is not a number/],
  ["gap.csv", `${CLEAN},b,1`, RATED, /row 4, column "text": a value is needed/],
  ["comma.csv", "id,text\n1,Well, no", TEXT, /row 2: " no" lies beyond the header's last column/],
  ["cells.csv", 'text\n"a","b"', TEXT, /row 2: this row has several cells/],
  ["open.csv", 'id,text\n1,a\n2,"b\n3,c', TEXT, /row 3: a quote is opened and not closed/],
  ["swallow.csv", 'id,text\n1,"b\n2,say "hi" now\n3,c', TEXT, /row 2: a quote is opened and not closed/],
  ["twice.csv", "text,text\na,b", TEXT, /columns 1 and 2 are both called "text"/],
  ["other.csv", "body,kind\nhi,text\nho,image", TEXT, /no column "text". It has "body", "kind"/],
  ["labelled.csv", "I liked it,pos\nIt was dull,neg", TEXT, /no column "text".*header option/],
  ["word-list.csv", "sentence\nHello", TEXT, /no column "text". It has "sentence"/],
  ["header.csv", "text,label\n", TEXT, /a header but no rows/],
  ["empty.csv", "\uFEFF\n", TEXT, /it is empty/],
  ["russian.csv", iconv.encode("text\nПривет", "windows-1251"), TEXT, /line 2: the encoding/],
  ["japanese.csv", iconv.encode("text\nこんにちは", "shift_jis"), TEXT, /line 2: the encoding/],
  ["mac.csv", iconv.encode("text\ncafé", "macintosh"), TEXT, /line 2: the encoding/],
  ["mixed.csv", Buffer.concat([Buffer.from("text\né\n"), Buffer.from([0xe9])]), TEXT, /line 3: the encoding/],
  ["torn.jsonl", '{"text": "a"}\n\n{"text": "b', TEXT, /line 3: this is not valid JSON/],
  ["broken.json", '[\n{"text": "a"}\n{"text": "b"}]', TEXT, /line 3: this is not valid JSON/],
  ["nested.json", '[{"text": "a"}, {"text": ["b"]}]', TEXT, /item 2, column "text": .* not text/],
  ["uneven.json", '{"text": ["a", "b"], "n": [1]}', TEXT, /text has 2 values, but n has 1/],
  ["list.csv", "ids\n1 2", { ids: { type: "list" } }, /row 2, column "ids": "1 2" is not a list/],
  ["page.csv", "<!DOCTYPE html><p>Sign in", TEXT, /a web page/],
  ["old.xls", Buffer.from("d0cf11e0a1b11ae1", "hex"), TEXT, /an old .xls workbook/],
  ["cut.xlsx", cut("pandas.xlsx"), TEXT, /not a readable xlsx workbook/],
  ["cut.parquet", cut("pandas-zstd.parquet"), TEXT, /not a readable Parquet file/],
];
for (const [name, content, columns, message] of REFUSED) {
  test(`${name} is refused with its cause`, async (t) => {
    await assert.rejects(read(t, name, content, columns), (error) => {
      assert.equal(error.name, "UsageError");
      assert.ok(error.message.includes(name));
      assert.match(error.message, message);
      return true;
    });
  });
}

test("a missing file, and files past the limits, are refused", async (t) => {
  const path = join(scratchFolder(t), "big.csv");
  await assert.rejects(readTable(path, { columns: TEXT }), /big.csv: there is no such file/);
  await assert.rejects(
    readTable(join(FIXTURES, "stray-cell.xlsx"), { columns: TEXT }),
    /at XFD50000 a sheet passes/,
  );
  writeFileSync(path, "text\n");
  truncateSync(path, 251e6);
  await assert.rejects(readTable(path, { columns: TEXT }), /it is 251 MB; the limit is 250 MB/);
  await assert.rejects(read(t, "a.txt", "a\n".repeat(1_000_001), TEXT), /limit of 1,000,000 rows/);
});
