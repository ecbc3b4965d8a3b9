import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, beforeEach, test } from "node:test";
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { fetchSet, listSets, loadTask, loadTexts } from "../../dist/tasks/index.js";
import { setFile } from "../../dist/tasks/sets/fetch.js";
import { skipWithoutData } from "../helpers/public-sets.mjs";

const publicData = process.env.AFFECT_LAB_DATA;
const root = mkdtempSync(join(tmpdir(), "set downloads "));
const served = new Map();
let requests, mirror;
const server = createServer(({ url }, response) => {
  requests++;
  response.writeHead(served.has(url) ? 200 : 404).end(served.get(url));
});

before(async () => {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  mirror = `http://127.0.0.1:${server.address().port}`;
});
beforeEach(() => {
  delete process.env.AFFECT_LAB_DATA;
  process.env.AFFECT_LAB_CACHE = mkdtempSync(join(root, "cache"));
  served.clear();
  requests = 0;
});
after(() => {
  server.close();
  rmSync(root, { recursive: true });
});

const CONTENT = '{"level": "easy"}\n';
const set = { name: "toy", repository: "owner/repository", commit: "abc" };
const plain = {
  name: "toy.jsonl",
  path: "data/toy",
  sha256: createHash("sha256").update(CONTENT).digest("hex"),
};
const ADDRESS = "/owner/repository/abc/data/toy";
const SOURCES = [
  [plain, CONTENT],
  [{ ...plain, convert: "gunzip" }, gzipSync(CONTENT)],
  [{ ...plain, convert: "easy-lines" }, `{"level": "hard"}\n${CONTENT}`],
];

test("a file is fetched from its pinned address once, and again if the cached copy is damaged", async () => {
  for (const [file, source] of SOURCES) {
    served.set(ADDRESS, source);
    requests = 0;
    const path = await setFile(set, file, { mirror });
    assert.equal(readFileSync(await setFile(set, file, { mirror }), "utf8"), CONTENT);
    assert.equal(requests, 1);
    writeFileSync(path, "damaged");
  }
});

test("a source that has changed or gone is refused, and nothing is kept", async () => {
  const changed = '{"level": "easy", "new": 1}\n';
  for (const [file] of SOURCES) {
    served.set(ADDRESS, file.convert === "gunzip" ? gzipSync(changed) : changed);
    await assert.rejects(setFile(set, file, { mirror }), /Could not get toy.*wrong hash/);
    served.clear();
    await assert.rejects(setFile(set, file, { mirror }), /404.*set AFFECT_LAB_DATA/);
    assert.deepEqual(readdirSync(join(process.env.AFFECT_LAB_CACHE, "data", "toy")), []);
  }
});

test("AFFECT_LAB_DATA is read in place of downloading, and checked too", async () => {
  const folder = (process.env.AFFECT_LAB_DATA = join(root, "my data"));
  const path = join(folder, "toy", "toy.jsonl");
  await assert.rejects(setFile(set, plain, { mirror }), /toy\.jsonl does not exist/);
  mkdirSync(join(folder, "toy"), { recursive: true });
  writeFileSync(path, "other");
  await assert.rejects(setFile(set, plain, { mirror }), /wrong hash/);
  writeFileSync(path, CONTENT);
  assert.equal(await setFile(set, plain, { mirror }), path);
  assert.equal(requests, 0);
});

test("every set is pinned and credited, and wrong names are explained before any download", async () => {
  for (const { name, commit, licence, credit, files } of listSets()) {
    assert.ok(/^[0-9a-f]{40}$/.test(commit) && licence && credit, name);
    assert.ok(
      files.every(({ sha256 }) => /^[0-9a-f]{64}$/.test(sha256)),
      name,
    );
  }
  await assert.rejects(loadTask("bbh/chess", { mirror }), /no part "chess". It has: boolean_expressions/);
  await assert.rejects(loadTask("xstest", { mirror }), /read it with loadTexts/);
  await assert.rejects(loadTexts("gsm8k", { mirror }), /read it with loadTask/);
  assert.equal(requests, 0);
});

/** Sources in the upstream layout, by path, rebuilt from the finished file with rows added to be left out. */
function rebuildSources({ convert, path }, content) {
  if (!convert) return { [path]: content };
  if (convert === "gunzip") return { [path]: gzipSync(content) };
  if (convert.endsWith("-lines")) return { [path]: `${content}{"level": "hard", "category": "maths"}\n` };
  const rows = String(content)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  if (convert === "first-44-prompts") {
    const prompts = [...rows, { prompt: "One more" }].flatMap(({ prompt }) => Array(5).fill([prompt, ""]));
    return { [path]: stringify([["prompt", "completion"], ...prompts]) };
  }
  const sections = ({ opening, next }) => [
    ["section", "text"],
    [1, opening],
    [2, next],
    [3, "The end."],
  ];
  const csv = (row) => stringify(sections(row), { quoted_string: true });
  return Object.fromEntries(rows.map((row) => [`${path}/${row.origin}/${row.story}-story.csv`, csv(row)]));
}

test(
  "every public file can be made from sources in the upstream layout",
  { skip: skipWithoutData },
  async () => {
    for (const each of listSets()) {
      for (const file of each.files) {
        const { repository = each.repository, commit = each.commit } = file;
        const sources = rebuildSources(file, readFileSync(join(publicData, each.name, file.name)));
        for (const [path, source] of Object.entries(sources))
          served.set(`/${repository}/${commit}/${path}`, source);
        const [path] = await fetchSet(`${each.name}/${file.part}`, { mirror });
        assert.ok(existsSync(path) && path.startsWith(root), path);
      }
    }
  },
);
