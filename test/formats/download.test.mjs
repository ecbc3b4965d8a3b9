import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { download } from "../../dist/formats/download.js";
import { scratchFolder, sendBytes, serve } from "../helpers/loopback.mjs";

const BYTES = randomBytes(30_000);
const sha256 = createHash("sha256").update(BYTES).digest("hex");
const whole = (request, response) => sendBytes(request, response, BYTES);

async function setUp(t, handle = whole) {
  const folder = scratchFolder(t);
  const path = join(folder, "weights.bin");
  const server = await serve(t, handle);
  return {
    ...server,
    path,
    partial: `${path}.affect-lab.incomplete`,
    left: () => readdirSync(folder),
    run: (options) => download(server.url, path, { sha256, retryDelayMs: 1, ...options }),
    assertDone() {
      assert.ok(readFileSync(path).equals(BYTES));
      assert.deepEqual(readdirSync(folder), ["weights.bin"]);
    },
  };
}

function inChild(url, path, env = process.env) {
  const module = fileURLToPath(new URL("../../dist/formats/download.js", import.meta.url));
  const code = "const [, m, url, path, sha256] = process.argv; require(m).download(url, path, { sha256 })";
  return spawn(process.execPath, ["-e", code, module, url, path, sha256], { stdio: "inherit", env });
}

test("a download reports progress, and is not repeated", async (t) => {
  const { run, assertDone, requests } = await setUp(t);
  const seen = [];
  await run({ onProgress: (progress) => seen.push(progress) });
  await run();
  assertDone();
  assert.equal(requests.length, 1);
  assert.deepEqual(seen.at(-1), {
    task: "Downloading weights.bin",
    done: 30_000,
    total: 30_000,
    unit: "bytes",
  });
});

test("a git hash is checked as `git hash-object` computes it", async (t) => {
  const { run, path } = await setUp(t, (_, response) => response.end("hello\n"));
  await run({ sha256: undefined, gitSha1: "ce013625030ba8dba906f756967f9e9ca394464a" });
  assert.equal(readFileSync(path, "utf8"), "hello\n");
});

test("dropped connections resume, for as long as they gain ground", async (t) => {
  const { run, assertDone, requests } = await setUp(t, (request, response) =>
    sendBytes(request, response, BYTES, { cut: 10_000 }),
  );
  await run({ retries: 1 });
  assertDone();
  assert.deepEqual(
    requests.map(({ headers }) => headers.range),
    [undefined, "bytes=10000-", "bytes=20000-"],
  );
});

test("a truncated download says so, leaves no file, and carries on next time", async (t) => {
  let broken = true;
  const { run, path, assertDone, requests } = await setUp(t, (request, response) =>
    broken ? sendBytes({ headers: {} }, response, BYTES, { cut: 9000 }) : whole(request, response),
  );
  await assert.rejects(run({ retries: 1 }), /weights.bin from 127.*truncated at 9000 of 30000 bytes/);
  assert.ok(!existsSync(path));
  broken = false;
  await run();
  assertDone();
  assert.equal(requests.at(-1).headers.range, "bytes=9000-");
});

const RECOVERIES = {
  "a server that ignores Range": (_, response) => response.end(BYTES),
  "a server that refuses Range": (request, response) =>
    request.headers.range ? response.writeHead(416).end() : whole(request, response),
  "a server that compresses anyway": (_, response) =>
    response.setHeader("content-encoding", "gzip").end(gzipSync(BYTES)),
  "the beginning of some other file": whole,
  "a silent server": (request, response, count) => count > 1 && whole(request, response),
  "a 503": (request, response, count) =>
    count > 2 ? whole(request, response) : response.writeHead(503).end(),
};
for (const [name, handle] of Object.entries(RECOVERIES)) {
  test(`a resumed download survives ${name}`, async (t) => {
    const { run, partial, assertDone } = await setUp(t, handle);
    writeFileSync(partial, "stale");
    await run({ stallMs: 500 });
    assertDone();
  });
}

test("wrong bytes, too many bytes and a 404 leave nothing behind", async (t) => {
  const wrong = await setUp(t, (_, response) => response.end("<html>Sign in</html>"));
  await assert.rejects(wrong.run(), new RegExp(`wrong hash: expected ${sha256}`));
  const long = await setUp(t);
  await assert.rejects(long.run({ size: 100 }), /more than the expected 100 bytes/);
  const missing = await setUp(t, (_, response) => response.writeHead(404).end());
  await assert.rejects(missing.run(), /answered 404/);
  assert.equal(missing.requests.length, 1);
  assert.deepEqual([wrong.left(), long.left(), missing.left()], [[], [], []]);
});

test("a file too large for the disk is refused before any request", async (t) => {
  const { run, requests } = await setUp(t);
  await assert.rejects(run({ size: 1e18 }), /disk is too full for weights.bin: it needs/);
  assert.equal(requests.length, 0);
});

test("a disk that fills up is named as the cause", { skip: !existsSync("/dev/full") }, async (t) => {
  const { run, partial, left } = await setUp(t);
  symlinkSync("/dev/full", partial);
  await assert.rejects(run(), /The disk is full: no room for weights.bin/);
  assert.deepEqual(left(), []);
});

test("an abort stops at once and frees the file for the next try", async (t) => {
  const { run, assertDone } = await setUp(t, (request, response, count) =>
    count > 1 ? whole(request, response) : response.write(BYTES.subarray(0, 500)),
  );
  const controller = new AbortController();
  const onProgress = ({ done }) => done && controller.abort(new Error("enough"));
  await assert.rejects(run({ signal: controller.signal, onProgress }), /^Error: enough$/);
  await run();
  assertDone();
});

test("a second process waits for the first, and fetches nothing", async (t) => {
  const { url, path, run, server, requests, assertDone } = await setUp(t, () => {});
  const exit = once(inChild(url, path), "exit");
  const [, response] = await once(server, "request");
  await run({
    onProgress: ({ task }) => /^Waiting/.test(task) && !response.headersSent && response.end(BYTES),
  });
  assert.deepEqual(await exit, [0, null]);
  assertDone();
  assert.equal(requests.length, 1);
});

test("a killed process's download is taken over", async (t) => {
  const { url, path, partial, run, requests, assertDone } = await setUp(t, (request, response, count) =>
    count > 1 ? whole(request, response) : response.write(BYTES.subarray(0, 500)),
  );
  const child = inChild(url, path);
  while (!statSync(partial, { throwIfNoEntry: false })?.size) await delay(20);
  child.kill("SIGKILL");
  await once(child, "exit");
  // Ages the lock, in place of a wait of ten seconds.
  utimesSync(`${path}.lock`, 1, 1);
  await run();
  assertDone();
  assert.equal(requests[1].headers.range, "bytes=500-");
});

test("HTTP_PROXY is honoured", async (t) => {
  const { server, path, assertDone } = await setUp(t);
  const { port } = server.address();
  const proxy = await serve(t, whole);
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1"))
      .on("error", () => {})
      .pipe(socket);
  });
  // The test's own server, spelled so that it is not exempt as loopback.
  const host = `[::ffff:7f00:1]:${port}`;
  const env = { ...process.env, http_proxy: proxy.url, HTTP_PROXY: proxy.url, no_proxy: "", NO_PROXY: "" };
  assert.deepEqual(await once(inChild(`http://${host}/`, path, env), "exit"), [0, null]);
  assertDone();
  assert.deepEqual(tunnels, [host]);
});
