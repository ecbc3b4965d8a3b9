import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { runStudy } from "../../dist/experiment/index.js";
import { download } from "../../dist/experiment/queue/transfer.js";
import { sha256 } from "../../dist/formats/hash.js";
import { cachePath } from "../../dist/formats/paths.js";
import { byId, echo, fromRoot, itemsOf, readLines, scratch, TENSE, toyStudy } from "../experiment/setup.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { options, serverFor, storedIn, until, workerFor } from "./setup.mjs";

const trialsIn = (out) => byId(readLines(out, "toy", "trials.jsonl"));

/** A server, and ways to start a coordinator and workers on it. */
async function setUp(t, study, settings) {
  const server = await serverFor(t, settings);
  const [out, warnings, model] = [scratch(t), [], scriptedModel()];
  const asked = { model, out, queue: server.url, onWarning: (message) => warnings.push(message) };
  return {
    ...{ server, out, warnings, model },
    run: (more) => runStudy(study, { ...asked, signal: t.signal, ...more }),
    worker: (model, more) => workerFor(t, server.url, { model, studies: [study], ...more }),
  };
}

test(
  "trials, failures and tables equal a single process's, and the server is left clean",
  options,
  async (t) => {
    const study = toyStudy({
      contrasts: [TENSE],
      design: () => [
        { factors: { mood: ["calm", "tense"] }, items: itemsOf(1100) },
        { factors: { mood: ["steered"] }, items: itemsOf(2), needs: ["unheard-of"] },
      ],
    });
    const reply = (text, given) => (text === "tense 7" ? Promise.reject(new Error("No")) : echo(text, given));
    const { server, out, model, run, worker } = await setUp(t, study);
    const models = [scriptedModel(reply), scriptedModel(reply)];
    const workers = models.map((model) => worker(model));
    const queued = await run();
    const alone = scratch(t);
    const expected = await runStudy(study, { model: scriptedModel(reply), out: alone });
    const lines = (folder) =>
      readFileSync(join(folder, "toy", "trials.jsonl"), "utf8")
        .split("\n")
        .sort();
    assert.deepEqual(lines(out), lines(alone));
    assert.deepEqual(queued.tables, expected.tables);
    assert.deepEqual(queued.manifest.counts, { ok: 2199, failed: 1, notTestable: 2 });
    assert.equal(model.calls.length, 0);
    // One more call tells the failure from an outage.
    assert.equal(models[0].calls.length + models[1].calls.length, 2201);
    await Promise.all(workers.map(({ stop }) => stop()));
    for (const key of await server.redis.keys("*")) assert.notEqual(await server.redis.pttl(key), -1, key);

    worker(scriptedModel(echo));
    assert.deepEqual((await run({ retryFailed: true })).manifest.counts, {
      ok: 2200,
      failed: 0,
      notTestable: 2,
    });
  },
);

test("a worker fills its batch, and gives its trials back at once when it is stopped", options, async (t) => {
  const { out, run, worker } = await setUp(t, toyStudy());
  const stuck = scriptedModel(() => new Promise(() => {}));
  const first = worker(stuck);
  const running = run({ config: { items: 50 }, queueTimeout: 3600 });
  await until(() => stuck.calls.length >= 64);
  const other = scriptedModel(echo);
  worker(other);
  await until(() => storedIn(out, "toy") === 36);
  assert.equal(stuck.calls.length, 64);
  await first.stop();
  assert.equal((await running).manifest.counts.ok, 100);
  assert.equal(other.calls.length, 100);
});

test("a trial that outlasts the timeout stays with its living worker", options, async (t) => {
  const { run, worker } = await setUp(t, toyStudy());
  const slow = scriptedModel(() => sleep(5000, "late"));
  worker(slow);
  await run({ queueTimeout: 3 });
  assert.equal(slow.calls.length, 8);
});

test(
  "what workers finish after the coordinator has stopped is stored by its next start",
  options,
  async (t) => {
    const { out, run, worker } = await setUp(
      t,
      toyStudy({ prepare: ({ artefact }) => artefact("a", () => {}) }),
    );
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const model = scriptedModel(() => released);
    const { said, stop } = worker(model);
    const interrupt = new AbortController();
    const running = run({ signal: interrupt.signal });
    await until(() => model.calls.length === 8);
    interrupt.abort(new Error("Interrupted"));
    await assert.rejects(running, /Interrupted/);
    release("late");
    await until(() => said.some((line) => line.startsWith("Ran 8 trials")));
    await stop();
    assert.equal(storedIn(out, "toy"), 0);
    assert.equal((await run()).manifest.counts.ok, 8);
  },
);

/** Like an 8-bit model in another batch, it never writes the same beginning twice. */
const fickle = (trial) =>
  toyStudy({
    design: () => ({
      factors: { level: Array.from({ length: 32 }, (_, level) => level) },
      items: itemsOf(1),
    }),
    grade: undefined,
    async trial(context) {
      const first = await context.shared("first", ({ model }) => model.generate("first"));
      await trial?.(context);
      return first.text;
    },
  });

function assertOneBeginning(out) {
  const [beginning, ...others] = readLines(out, "toy", "shared.jsonl");
  assert.deepEqual(others, []);
  const texts = trialsIn(out).map(({ result }) => result);
  assert.deepEqual(texts, Array(32).fill(beginning.value.text));
}

test("two workers that compute one beginning at once both use the first", options, async (t) => {
  let [begun, ran] = [0, 0];
  const { out, run, worker } = await setUp(
    t,
    fickle(() => ran++),
  );
  const reply = async () => {
    const text = `beginning ${++begun}`;
    await until(() => begun === 2);
    return text;
  };
  for (const model of [scriptedModel(reply), scriptedModel(reply)]) worker(model, { concurrency: 1 });
  await run();
  assertOneBeginning(out);
  assert.deepEqual([begun, ran], [2, 32]);
});

test("a trial on a beginning that the server forgot is run again on the stored one", options, async (t) => {
  let [begun, restarted, ran] = [0, false, 0];
  const study = fickle(async ({ cell }) => {
    ran++;
    if (cell.level === 15) await until(() => restarted);
  });
  const { server, out, run, worker } = await setUp(t, study);
  const model = scriptedModel(() => `beginning ${++begun}`);
  worker(model, { concurrency: 1 });
  const running = run();
  await until(() => storedIn(out, "toy") === 15);
  // The second half's job is still waiting, and was sent before any beginning was stored.
  await server.redis.del(await server.redis.keys("*:shared:*"));
  restarted = true;
  await running;
  assertOneBeginning(out);
  assert.deepEqual([begun, ran], [2, 48]);
});

test(
  "artefacts arrive whole, are fetched only if wanted, and are mended in the cache",
  options,
  async (t) => {
    const weights = randomBytes(2_500_000);
    let fits = 0;
    const study = toyStudy({
      prepare: ({ artefact }) =>
        artefact("weights", async (folder) => {
          fits++;
          await artefact("by-product", (other) => writeFileSync(join(other, "large"), "unused"));
          mkdirSync(join(folder, "a folder"));
          writeFileSync(join(folder, "a folder", "wéights.bin"), weights);
          writeFileSync(join(folder, "empty"), "");
        }),
      trial: ({ prepared }) => ({ text: sha256(readFileSync(join(prepared, "a folder", "wéights.bin"))) }),
    });
    const { server, out, run, worker } = await setUp(t, study);
    worker(scriptedModel());
    const hash = (await run()).manifest.artefacts.weights;
    assert.deepEqual(await server.redis.keys("*:artefact:*"), [`affect-lab:artefact:${hash}`]);
    assert.deepEqual(readdirSync(cachePath("artefacts", hash)).sort(), ["a folder", "empty"]);

    writeFileSync(cachePath("artefacts", hash, "a folder", "wéights.bin"), "damaged");
    await server.redis.hset(`affect-lab:artefact:${hash}`, "0/0", "damaged", "1/0", "damaged");
    await run({ config: { items: 5 } });
    assert.deepEqual(
      trialsIn(out).map(({ result }) => result.text),
      Array(10).fill(sha256(weights)),
    );
    assert.equal(fits, 1);

    const other = "0".repeat(64);
    for (const name of ["../outside", "/outside", "..\\outside", "C:outside"]) {
      await server.redis.hset(`affect-lab:artefact:${other}`, "index", JSON.stringify([{ name, pieces: 0 }]));
      await assert.rejects(download(server.redis, "run", other, t.signal), /cannot be written safely/);
    }
  },
);

test(
  "a worker whose model is out stops and says so, and its trials are not stored as failed",
  options,
  async (t) => {
    const { warnings, run, worker } = await setUp(t, toyStudy());
    const broken = worker(scriptedModel(() => Promise.reject(new Error("Out of memory"))));
    const running = run();
    assert.match((await broken.ended).message, /not answering.*Out of memory/);
    await until(() => warnings.some((line) => /has stopped: .*Out of memory/.test(line)));
    worker(scriptedModel(echo));
    assert.deepEqual((await running).manifest.counts, { ok: 8, failed: 0, notTestable: 0 });
  },
);

test(
  "a server that is full ends the run with the cause, and the next start finishes it",
  options,
  async (t) => {
    const { server, run, worker } = await setUp(t, toyStudy(), { maxmemory: 1 });
    await assert.rejects(run(), /refused a command: OOM.*Stored trials are safe/);
    await server.redis.config("SET", "maxmemory", 0);
    worker(scriptedModel(echo));
    assert.equal((await run()).manifest.counts.ok, 8);
  },
);

test("a worker that may not idle also ends when its server is gone for as long", options, async (t) => {
  const { server, run, worker } = await setUp(t, toyStudy());
  const stuck = scriptedModel(() => new Promise(() => {}));
  const interrupt = new AbortController();
  const running = assert.rejects(run({ signal: interrupt.signal }), /Interrupted/);
  await until(() => server.redis.exists("affect-lab:runs"));
  const { ended } = worker(stuck, { idleSeconds: 1 });
  await until(() => stuck.calls.length);
  await server.kill();
  assert.match((await ended).message, /has not answered for 1 s/);
  interrupt.abort(new Error("Interrupted"));
  await running;
});

test("the restricted user that docs/queue.md sets up can run a study", options, async (t) => {
  const study = {
    ...fickle(),
    prepare: ({ artefact }) => artefact("a", (to) => writeFileSync(join(to, "f"), "1")),
  };
  const { server, out, run } = await setUp(t, study);
  const [, user, rules] = /^user (lab) (.*)$/m.exec(readFileSync(fromRoot("docs/queue.md"), "utf8"));
  await server.redis.acl("SETUSER", user, ...rules.split(" "));
  const queue = server.url.replace("//", `//${user}:${/>(\S+)/.exec(rules)[1]}@`);
  workerFor(t, queue, { model: scriptedModel(), studies: [study] });
  await run({ queue });
  assertOneBeginning(out);
  assert.deepEqual(await server.redis.acl("LOG"), []);
});
