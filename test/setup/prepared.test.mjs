import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { claimFolder, gather } from "../../dist/cli/workbench/prepare.js";
import { writeFileAtomic } from "../../dist/formats/atomic.js";
import { cachePath } from "../../dist/formats/paths.js";
import { PREPARED_FILE, usesOf } from "../../dist/formats/prepared.js";
import { openRepository } from "../../dist/model/hub/index.js";
import { loadModel } from "../../dist/model/index.js";
import { runCli } from "../helpers/command.mjs";
import { scratchFolder } from "../helpers/loopback.mjs";
import { COMMIT, mockHub } from "../helpers/mock-hub.mjs";
import { tinyPath } from "../helpers/tiny-models.mjs";

async function write() {
  const model = await loadModel("lab/tiny", { device: "cpu", threads: 1 });
  const { ids } = await model.generate({ text: "Once" }, { maxTokens: 8 }).finally(() => model.close());
  return ids;
}

const listing = (folder) => readdirSync(folder, { recursive: true, withFileTypes: true });

/** Prepares a folder and copies it to a student, who has no cache. The hub then fails every request. */
async function student(t) {
  const hub = await mockHub(t);
  const names = readdirSync(tinyPath("llama"));
  hub.files = Object.fromEntries(names.map((name) => [name, readFileSync(tinyPath("llama", name))]));
  const [teachers, folder] = [scratchFolder(t), join(scratchFolder(t), "the class")];
  let written;
  claimFolder(teachers);
  const uses = await usesOf(async () => {
    written = await write();
    writeFileAtomic(cachePath("dials", "one"), "a file");
    writeFileAtomic(join(cachePath("features/two"), "sae", "weights"), "in a folder");
    cachePath("dials", "never written");
  });
  await gather(teachers, uses, {});
  cpSync(teachers, folder, { recursive: true, verbatimSymlinks: true });
  for (const gone of [teachers, hub.home]) rmSync(gone, { recursive: true });
  hub.requests.length = 0;
  hub.fault = (_request, response) => response.writeHead(403).end();
  process.env.AFFECT_LAB_PREPARED = folder;
  return { hub, folder, written, weights: join(folder, "models", "lab--tiny-1111111", "model.safetensors") };
}

test("a copied folder gives the same model and fits, with no request, no link and no write", async (t) => {
  const { hub, folder, written } = await student(t);
  const before = listing(folder);
  assert.deepEqual(await write(), written);
  assert.equal((await openRepository("lab/tiny", { revision: COMMIT })).commit, COMMIT);
  assert.equal(readFileSync(cachePath("dials/one"), "utf8"), "a file");
  assert.equal(readFileSync(join(cachePath("features", "two"), "sae", "weights"), "utf8"), "in a folder");
  assert.ok(cachePath("dials", "new").startsWith(hub.home));
  assert.deepEqual(hub.requests, []);
  assert.deepEqual(listing(folder), before);
  assert.ok(
    !before.some((entry) => entry.isSymbolicLink() || ["graphs", "expected.json"].includes(entry.name)),
  );
  await assert.rejects(openRepository("lab/other"), /refused config\.json/);
});

test("it is found from a notebook's folder inside it, and can be prepared again in place", async (t) => {
  const { folder, written } = await student(t);
  delete process.env.AFFECT_LAB_PREPARED;
  const cwd = process.cwd();
  mkdirSync(join(folder, "notebooks"));
  process.chdir(join(folder, "notebooks"));
  try {
    claimFolder(folder);
    await gather(folder, await usesOf(write), {});
    assert.deepEqual(await write(), written);
  } finally {
    process.chdir(cwd);
  }
});

test("a copy that was cut short, or comes from a newer version, is refused by name", async (t) => {
  const { folder, weights } = await student(t);
  truncateSync(weights, 1000);
  await assert.rejects(write(), /model\.safetensors is truncated or damaged/);
  rmSync(weights);
  await assert.rejects(write(), /model\.safetensors is missing/);
  writeFileSync(join(folder, PREPARED_FILE), '{ "version": 2 }');
  await assert.rejects(write(), /prepared by a newer affect-lab/);
  rmSync(join(folder, PREPARED_FILE));
  await assert.rejects(write(), /AFFECT_LAB_PREPARED is set, but/);
});

test("prepare puts nothing over a user's own files, and checks its request first", async (t) => {
  const cwd = scratchFolder(t);
  mkdirSync(join(cwd, "models"));
  assert.match((await runCli(["prepare", "--to", "."], { cwd })).stderr, /already has models/);
  assert.match((await runCli(["prepare", "--to", "x", "--set", "absent"], { cwd })).stderr, /no public set/);
  assert.match((await runCli(["prepare", "--to", "x", "--model", "models"], { cwd })).stderr, /not a hub id/);
  assert.ok(!existsSync(join(cwd, PREPARED_FILE)) && !existsSync(join(cwd, "x")));
});
