import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { pythonRefusal, runSandboxed } from "../../dist/tasks/sandbox/index.js";

const js = (code, tests, limits) => runSandboxed({ language: "javascript", code, tests }, limits);
const py = (code, tests, limits) => runSandboxed({ language: "python", code, tests }, limits);

const folder = mkdtempSync(join(tmpdir(), "sandbox test "));
after(() => rmSync(folder, { recursive: true }));

describe("JavaScript", () => {
  test("passes right code, and quotes the test that wrong code fails", async () => {
    const tests = "assertEqual(twice(0), [0, 0]);\nassertEqual(\n  twice(2), [2, 2]);";
    assert.deepEqual(await js("const twice = (x) => [x, x]; console.log('a', [1])", tests), {
      status: "passed",
      detail: "",
      output: "a [1]\n",
    });
    const { status, detail } = await js("const twice = (x) => [x, 0]", tests);
    assert.equal(status, "failed");
    assert.equal(detail, "Error: expected [2,2], got [2,0]\nin: assertEqual( twice(2), [2, 2]);");
  });

  test("assertEqual tells apart values that look alike", async () => {
    const pairs = [
      '1, "1"',
      "[], {}",
      "null, undefined",
      "new Set([1]), {}",
      "[1], [1, 2]",
      "{ a: 1 }, { b: 1 }",
    ];
    for (const pair of pairs) assert.equal((await js("", `assertEqual(${pair})`)).status, "failed", pair);
    assert.equal((await js("", "assertEqual({ a: -0, b: [NaN] }, { b: [NaN], a: 0 })")).status, "passed");
  });

  test("console.assert fails a test, even if the code replaces it; the code's own asserts do not", async () => {
    assert.equal((await js("console.assert = () => {}", "console.assert(false)")).status, "failed");
    assert.equal((await js("console.assert(false)", "console.assert(true)")).status, "passed");
  });

  test("tells code that does not parse from code that throws", async () => {
    assert.equal((await js("function f( {")).status, "syntax");
    assert.equal((await js("JSON.parse('{')")).status, "failed");
    assert.equal((await js("throw null")).status, "failed");
  });

  test("has no host, and keeps nothing between programs", async () => {
    const names = ["process", "fetch", "std", "os", "Buffer", "WebAssembly", "left"];
    await js("globalThis.left = 1");
    const { output } = await js(`console.log(${names.map((name) => `typeof ${name}`)})`);
    assert.equal(output.trim(), names.map(() => "undefined").join(" "));
    assert.match((await js("require('fs')")).detail, /Cannot find module 'fs'/);
    assert.equal(
      (await js("console.log(Math.random())")).output,
      (await js("console.log(Math.random())")).output,
    );
  });

  test("stops endless work while this thread keeps running", async () => {
    for (const code of ["for (;;) try { for (;;); } catch {}", "Array(2 ** 32 - 1).includes(1)"]) {
      let ticks = 0;
      const timer = setInterval(() => ticks++, 5);
      const { status } = await js(code, "", { timeMs: 300 });
      clearInterval(timer);
      assert.equal(status, "timeout", code);
      assert.ok(ticks >= 3, `${ticks} ticks`);
    }
    assert.equal((await js("1")).status, "passed");
  });

  test("caps memory, the stack and output", async () => {
    const hoard = "const kept = []; for (let i = 0; i < 60; i++) kept.push(new Uint8Array(1e6));";
    assert.equal((await js(hoard, "", { memoryMb: 32 })).status, "memory");
    assert.equal((await js(hoard, "", { memoryMb: 128 })).status, "passed");
    assert.equal((await js("for (let a = []; ; ) a = [a, {}];", "", { memoryMb: 32 })).status, "memory");
    assert.match((await js("const f = () => f() + 1; f()")).detail, /stack overflow/);
    assert.equal(
      (await js("const f = (n) => n && f(n - 1) + 1", "assertEqual(f(9000), 9000)")).status,
      "passed",
    );
    assert.equal(
      (await js("for (let i = 0; i < 999; i++) console.log('a line of text')")).output.length,
      2000,
    );
  });

  test("can be aborted, and refuses senseless limits", async () => {
    await assert.rejects(js("for (;;);", "", { signal: AbortSignal.timeout(50) }), { name: "TimeoutError" });
    await assert.rejects(js("", "", { timeMs: NaN }), /option timeMs/);
    await assert.rejects(runSandboxed({ language: "ruby", code: "" }), /language.*"ruby"/);
  });
});

test("Python is refused with the reason where there is no bubblewrap", () => {
  const sandbox = fileURLToPath(new URL("../../dist/tasks/sandbox/index.js", import.meta.url));
  const script = `require(process.argv[1]).runSandboxed({ language: "python", code: "" })
    .catch((error) => console.log(error.name, error.message))`;
  const said = execFileSync(process.execPath, ["-e", script, sandbox], {
    env: { ...process.env, PATH: folder },
  });
  assert.match(String(said), /^UsageError .*only under bubblewrap, but .*(not installed|needs Linux)/);
});

describe("Python", { skip: await pythonRefusal() }, () => {
  test("passes right code, and quotes the test that wrong code fails", async () => {
    const tests = "assert f(0) == 0\nassert f(2) == 4";
    assert.deepEqual(await py("f = lambda x: 2 * x\nprint('é')", tests), {
      status: "passed",
      detail: "",
      output: "é\n",
    });
    assert.equal((await py("f = abs", tests)).detail, "AssertionError\nin: assert f(2) == 4");
    assert.equal((await py("def f(:", tests)).status, "syntax");
  });

  test("leaving early is not passing", async () => {
    for (const code of ["import sys; sys.exit(0)", "import os; os._exit(0)"]) {
      assert.equal((await py(code, "assert False")).status, "failed");
    }
  });

  test("sees no files, environment or network, and starts no process", async (t) => {
    const [present, absent] = [join(folder, "present.txt"), join(folder, "absent.txt")];
    writeFileSync(present, "text");
    assert.match((await py(`open(${JSON.stringify(present)})`)).detail, /FileNotFoundError/);
    assert.equal((await py(`open(${JSON.stringify(absent)}, "w")`)).status, "failed");
    assert.ok(!existsSync(absent));
    assert.match((await py("open('here.txt', 'w')")).detail, /Read-only/);

    process.env.SANDBOX_TEST_VALUE = "1";
    const { output } = await py("import os; print(*sorted(set(os.environ) - {'PWD', 'LC_CTYPE'}))");
    assert.equal(output, "PYTHONHASHSEED\n");
    assert.match((await py("import os; os.fork()")).detail, /PermissionError/);

    let connections = 0;
    const server = createServer(() => connections++);
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    t.after(() => server.close());
    const { status } = await py(
      `import socket; socket.socket().connect(("127.0.0.1", ${server.address().port}))`,
    );
    assert.deepEqual([status, connections], ["failed", 0]);
  });

  test("caps time and memory", async () => {
    assert.equal((await py("while True: print('again')", "", { timeMs: 300 })).status, "timeout");
    assert.equal((await py("kept = bytearray(90 << 20)", "", { memoryMb: 64 })).status, "memory");
    assert.equal((await py("kept = bytearray(90 << 20)")).status, "passed");
  });
});
