import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readRun, runStudy } from "../../dist/experiment/index.js";
import { lockFolder } from "../../dist/experiment/lock.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { byId, echo, readLines, scratch, TENSE, toyStudy } from "./setup.mjs";

const CHILD = fileURLToPath(new URL("child.mjs", import.meta.url));
const config = { items: 3, repeats: 30 };
const posix = { skip: process.platform === "win32" && "needs POSIX signals and limits" };
const locksIn = (out) => readdirSync(join(out, "toy")).filter((name) => name.endsWith(".lock"));

/** Starts the child, and resolves once it has called the model `calls` times. */
async function startUntil(t, calls, options) {
  const child = spawn(process.execPath, [CHILD, JSON.stringify({ config, ...options })]);
  t.after(() => child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.on("data", (data) => (stderr += data));
  const ended = once(child, "close").then(([code]) => ({ code, stderr }));
  let seen = 0;
  await new Promise((resolve, reject) => {
    createInterface(child.stdout).on(
      "line",
      (line) => line.startsWith("call") && ++seen === calls && resolve(),
    );
    ended.then(() => reject(new Error(`The child ended early: ${stderr}`)));
  });
  return { child, ended };
}

/** Finishes the child's run, and checks it against one that was never stopped. */
async function assertCarriesOn(t, out) {
  const before = [];
  for await (const trial of readRun(out)[0].trials()) before.push(trial);
  assert.ok(before.length > 0 && before.length < 180, `${before.length} trials were stored`);
  assert.equal(readRun(out)[0].manifest.counts.ok, before.length);
  const args = [CHILD, JSON.stringify({ out, config })];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  const lines = stdout.trim().split("\n");
  assert.equal(lines.length, 180 - before.length, "nothing is fitted or generated twice");
  assert.ok(before.every(({ result }) => !lines.includes(`call ${result.text}`)));

  const whole = scratch(t);
  await runStudy(toyStudy({ contrasts: [TENSE] }), { model: scriptedModel(echo), out: whole, config });
  const [resumed, expected] = [out, whole].map((run) => byId(readLines(run, "toy", "trials.jsonl")));
  assert.deepEqual(resumed, expected);
  assert.equal(
    new Set(resumed.map(({ result }) => result.text)).size,
    180,
    "repeats do not collapse into one",
  );
  for (const file of ["claims.json", "tables/conditions.csv", "tables/contrasts.csv"]) {
    assert.equal(
      readFileSync(join(out, "toy", file), "utf8"),
      readFileSync(join(whole, "toy", file), "utf8"),
    );
  }
  assert.deepEqual(locksIn(out), []);
}

test("after SIGKILL the same command carries on at once", async (t) => {
  const out = scratch(t);
  const { child, ended } = await startUntil(t, 40, { out, hangAfter: 150 });
  child.kill("SIGKILL");
  await ended;
  assert.equal(locksIn(out).length, 1);
  assert.ok(readLines(out, "toy", "trials.jsonl").length >= 36, "only the four under way are lost");
  assert.match(readRun(out)[0].notes[0], /stopped before its trials were analysed/);
  await assertCarriesOn(t, out);
});

test("a second writer is refused, and Ctrl-C stops the first cleanly", posix, async (t) => {
  const out = scratch(t);
  const { child, ended } = await startUntil(t, 24, { out, hangAfter: 20 });
  await assert.rejects(runStudy(toyStudy(), { model: scriptedModel(), out, config }), {
    name: "UsageError",
    message: new RegExp(`Another run is writing to .*process ${child.pid}`),
  });
  child.kill("SIGINT");
  const { code, stderr } = await ended;
  assert.equal(code, 130);
  assert.match(stderr, /Stopped\./);
  assert.deepEqual(locksIn(out), []);
  assert.deepEqual(readRun(out)[0].manifest.counts, { ok: 20, failed: 0, notTestable: 0 });
  await assertCarriesOn(t, out);
});

test("a write that the system cuts short ends the run, which then carries on", posix, async (t) => {
  const out = scratch(t);
  // A limit on file size fails as a full disk does: part of a line is written, then an error comes.
  const args = [
    "-c",
    'ulimit -f 16 && exec "$@"',
    "sh",
    process.execPath,
    CHILD,
    JSON.stringify({ out, config }),
  ];
  const { status, stderr } = spawnSync("sh", args, { encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /Cannot write .*trials\.jsonl: EFBIG.*Stored trials are safe/);
  await assertCarriesOn(t, out);
});

test("of writers that start together, one gets the folder", async (t) => {
  const folder = scratch(t);
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => lockFolder(folder)));
  const held = outcomes.filter(({ status }) => status === "fulfilled");
  assert.equal(held.length, 1);
  held[0].value.release();
  assert.deepEqual(readdirSync(folder), []);
});

test("another machine's lock holds until its heartbeat stops", async (t) => {
  const folder = scratch(t);
  const foreign = join(folder, "writer-00000000-7-1-abcd.lock");
  writeFileSync(foreign, "");
  await assert.rejects(lockFolder(folder), /process 7 on another machine/);
  const past = new Date(Date.now() - 120_000);
  utimesSync(foreign, past, past);
  (await lockFolder(folder)).release();
  assert.deepEqual(readdirSync(folder), []);
});

test(
  "a lock is dead if another process has its id now",
  { skip: process.platform !== "linux" },
  async (t) => {
    const folder = scratch(t);
    const first = await lockFolder(folder);
    const [, machine, pid, start] = readdirSync(folder)[0].split("-");
    first.release();
    assert.throws(() => first.check(), /lock .* is gone/);
    writeFileSync(join(folder, `writer-${machine}-${pid}-${start - 1}-abcd.lock`), "");
    (await lockFolder(folder)).release();
    assert.deepEqual(readdirSync(folder), []);
  },
);
