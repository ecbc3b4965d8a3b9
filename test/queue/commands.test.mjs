import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { readAddress } from "../../dist/experiment/queue/address.js";
import { checkQueue } from "../../dist/experiment/queue/index.js";
import { fromRoot, readLines, scratch } from "../experiment/setup.mjs";
import { setEnvironment } from "../helpers/loopback.mjs";
import { tinyPath } from "../helpers/tiny-models.mjs";
import { command, options, serverFor, storedIn, until } from "./setup.mjs";

const STUDY = fromRoot("test/queue/gated-study.mjs");
const MODEL = ["--model", tinyPath("llama"), "--threads", "1", "--device", "cpu"];
const PASSWORD = "s3cret/p@ss";
const withPassword = (url, password = PASSWORD) => url.replace("//", `//:${encodeURIComponent(password)}@`);

test("a URL gives the server and the login, and a malformed one is never quoted", (t) => {
  setEnvironment(t, { AFFECT_LAB_QUEUE_PASSWORD: undefined });
  const { login, secure, shown } = readAddress("rediss://lab:a%2Fb@[::1]:7000/2");
  assert.deepEqual(login, { host: "::1", port: 7000, db: 2, username: "lab", password: "a/b" });
  assert.deepEqual([secure, shown], [true, "rediss://[::1]:7000/2"]);
  const slips = [":s3cret/x", "lab:12/s3cret", "lab:12#s3cret", "lab:12?s3cret", ":s3cret%", "s3cret"];
  for (const url of [...slips.map((part) => `redis://${part}@host`), "http://:s3cret@host", "s3cret", ""]) {
    assert.throws(
      () => readAddress(url),
      (error) => error.name === "UsageError" && !inspect(error).includes("s3cret"),
    );
  }
});

test("a wrong login or database is told without the password", options, async (t) => {
  const { url } = await serverFor(t, { requirepass: PASSWORD });
  const cases = [
    [url, /refused the login: NOAUTH/],
    [withPassword(url, "s3cret but wrong"), /refused the login: WRONGPASS/],
    [`${withPassword(url)}/99`, /refused the login: .*DB index/],
  ];
  for (const [given, cause] of cases) {
    await assert.rejects(checkQueue(given), (error) => {
      assert.match(error.message, cause);
      return !inspect(error, { depth: null }).includes("s3cret");
    });
  }
});

test("an unreachable server is told in one line, before a model is loaded", options, async (t) => {
  const server = await serverFor(t);
  await server.kill();
  const [out, url] = [join(scratch(t), "run"), withPassword(server.url)];
  const cases = [
    [["run", "e-steer", "--out", out, "--queue", url], 1, /Cannot reach the queue at redis:.*ECONNREFUSED/],
    [["worker", "--queue", url], 1, /Cannot reach the queue/],
    [["run", url], 2, /There is no study redis:\/\/\*\*\*@/],
    [["run", "e-steer", `--qeue=${url}`], 2, /unknown option/],
  ];
  for (const [args, code, cause] of cases) {
    const running = command(t, [...args, "--model", join(out, "absent")]);
    assert.deepEqual(
      [await running.ended, running.output.trim().split("\n").length],
      [code, 1],
      running.output,
    );
    assert.match(running.output, cause);
    assert.doesNotMatch(running.output, /s3cret/);
  }
  assert.ok(!existsSync(out));
});

const signals = { ...options, skip: options.skip || (process.platform === "win32" && "it sends signals") };
test("Ctrl-C on either side loses nothing, and the password is written nowhere", signals, async (t) => {
  const server = await serverFor(t, { requirepass: PASSWORD });
  const [out, gate] = [scratch(t), join(scratch(t), "gate")];
  const env = { GATE: gate, AFFECT_LAB_DEBUG: "1" };
  const coordinator = () =>
    command(t, ["run", STUDY, "--out", out, "--queue", withPassword(server.url), ...MODEL], { env });
  const worker = () =>
    command(t, ["worker", "--study", STUDY, "--queue", server.url, ...MODEL], {
      env: { ...env, AFFECT_LAB_QUEUE_PASSWORD: PASSWORD },
    });
  writeFileSync(gate, "10");
  const all = [coordinator(), worker()];
  await until(() => storedIn(out, "gated") === 30);
  assert.equal(await all[1].kill("SIGINT"), 130);
  assert.match(all[1].output, /Stopped. The trials that were under way go to other workers/);
  await server.kill();
  await all[0].says(/is not answering/);
  assert.equal(await all[0].kill("SIGINT"), 130);
  assert.match(all[0].output, /Stopped. Finished trials are stored/);

  await server.start();
  const before = readLines(out, "gated", "trials.jsonl");
  writeFileSync(gate, "80");
  all.push(coordinator(), worker());
  assert.equal(await all[2].ended, 0, all[2].output);
  await all[3].says(/Ran 210 trials/);
  assert.deepEqual(readLines(out, "gated", "trials.jsonl").slice(0, 30), before);
  const files = readdirSync(out, { recursive: true }).map((name) => join(out, name));
  const texts = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "latin1"));
  for (const text of [...texts, ...all.map(({ output }) => output)]) assert.ok(!text.includes("s3cret"));
});

test("without a queue, a run loads neither BullMQ nor a Redis client", (t) => {
  const script = `
    const [index, study, model, out] = process.argv.slice(1);
    require(index).run(study, { model, out, onProgress() {} }).then(({ manifest }) => {
      const loaded = Object.keys(require.cache).filter((path) => /bullmq|ioredis|experiment.queue/.test(path));
      console.log(manifest.counts.ok, loaded);
    });`;
  const args = [fromRoot("dist/index.js"), STUDY, tinyPath("llama"), scratch(t)];
  assert.match(execFileSync(process.execPath, ["-e", script, ...args], { encoding: "utf8" }), /^240 \[\]$/m);
});
