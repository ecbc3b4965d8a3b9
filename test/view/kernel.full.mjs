import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import ts from "typescript";
import { connectKernel, isDone } from "../../dist/cli/workbench/kernel-client.js";
import { packagePath } from "../../dist/formats/paths.js";
import { installKernel } from "../../dist/view/notebook/install.js";
import { scratch, tinyPath } from "../helpers/tiny-models.mjs";

const { argv } = JSON.parse(readFileSync(join(installKernel(scratch), "kernel.json"), "utf8"));
const kernel = await connectKernel(argv, scratch);
after(() => kernel.close());

const printed = async (code) => (await kernel.execute(code)).text;
const textOf = ({ published }) => published.map(({ text = "" }) => text).join("");

async function ask(type, content) {
  const exchange = await kernel.send("shell", type, content);
  await kernel.until(() => isDone(exchange));
  return exchange.reply;
}

await printed(`import { cellJob, loadModel, type Reply, stats, toFrame } from "affect-lab";
  const model = await loadModel(${JSON.stringify(tinyPath("llama"))}, { device: "cpu" });
  const greedy = async () => (await model.generate({ text: "Once" }, { maxTokens: 8 })).ids.join();
  const before = await greedy();`);

test("a burst of 5,000 lines arrives whole", async () => {
  const text = await printed("for (let i = 0; i < 5000; i++) console.log(String(i));");
  assert.equal(text, Array.from({ length: 5000 }, (_, i) => `${i}\n`).join(""));
});

test("our API completes, explains itself and has type errors", async () => {
  const code = "model.generate('Hi', { maxT";
  assert.ok((await ask("complete_request", { code, cursor_pos: code.length })).matches.includes("maxTokens"));
  const { data } = await ask("inspect_request", { code: "loadModel", cursor_pos: 4, detail_level: 0 });
  assert.match(data["text/plain"], /Hugging Face hub/);
  assert.match(await printed("loadModel(7)"), /'number' is not assignable/);
});

test("a constant of an earlier cell is checked as it would be in one file", async () => {
  await printed("const found = await Promise.resolve({ n: 2 }).catch(() => {}); const word = 'a';");
  const code =
    "let other = word; other = 'b'; if (found) console.log([3].map((x) => x * found.n).join(), other);";
  assert.equal(await printed(code), "6 b\n");
  assert.match(await printed("word = 'c'"), /Cannot assign to 'word' because it is a constant/);
});

test("a cell whose only await is that of a loop runs", async () => {
  await printed("async function* letters() { for await (const letter of ['a', 'b']) yield letter; }");
  assert.equal(await printed("for await (const letter of letters()) console.log(letter);"), "a\nb\n");
});

test("a request for the history is answered", async () => {
  assert.deepEqual(await ask("history_request", {}), { status: "ok", history: [] });
});

const INTERRUPTS = {
  ...(process.platform !== "win32" && { signal: () => kernel.process.kill("SIGINT") }),
  message: () => kernel.send("control", "interrupt_request"),
};

/** Runs a cell, interrupts it a moment after it has printed "go", and checks that the model still answers. */
async function interrupted(code, interrupt = INTERRUPTS.message) {
  const exchange = await kernel.send("shell", "execute_request", { code });
  await kernel.until(() => textOf(exchange));
  await sleep(700);
  await interrupt();
  await kernel.until(() => isDone(exchange));
  // tslab turns requests away for 200 ms after an error.
  await sleep(500);
  assert.equal(textOf(exchange), "go\nInterrupted. What was declared so far is kept.\n");
  assert.equal(await printed("(await greedy()) === before"), "true\n");
  return exchange;
}

const PAUSE = "const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));";

for (const [name, interrupt] of Object.entries(INTERRUPTS)) {
  test(`an interrupt by ${name} passes catch, runs finally and keeps the model`, async () => {
    const code = `
      let stopped = false;
      const { onProgress, signal } = cellJob();
      console.log("go");
      try {
        for (let done = 0; ; done++) {
          onProgress({ task: "Writing", done, total: 1e5, unit: "replies" });
          try { await model.generate({ text: "Once" }, { maxTokens: 8 }); } catch {}
        }
      } finally {
        stopped = true;
      }`;
    const { published } = await interrupted(code, interrupt);
    assert.ok(published.some(({ data }) => data?.["text/html"].includes("<progress")));
    assert.equal(
      await printed("`${stopped} ${signal.aborted} ${cellJob().signal.aborted}`"),
      "true true false\n",
    );
  });
}

test("library calls stop with no signal given, or with the user's own, and one loaded in that cell stays", async () => {
  await interrupted(`
    const second = await loadModel(${JSON.stringify(tinyPath("llama"))}, { device: "cpu" });
    const ends = [];
    const again = (options) =>
      second.generate({ text: "Once" }, options).then(() => again(options), (error) => ends.push(error.name));
    console.log("go");
    await Promise.all([again({}), again({ signal: new AbortController().signal })]);`);
  assert.equal(await printed("ends.join()"), "AbortError,AbortError\n");
  await printed("let written = '';");
  const code = `const { raw } = await second.generate({ text: "Once" }, { maxTokens: 8, onText: (t) => (written += t) });
    raw.length > 0 && written === raw`;
  assert.equal(await printed(code), "true\n");
});

test("an interrupted cell overwrites no variable of a newer one", async () => {
  await printed(`${PAUSE} let assigned = "old", called = "old"; let release;
    const gate = new Promise<string>((resolve) => (release = resolve));`);
  await interrupted(`gate.then((text) => (called = text)); console.log("go");
    const reply = await gate; assigned = reply;`);
  await printed(`const reply = "new"; assigned = called = "new"; release("stale"); await pause(50);`);
  assert.equal(await printed("[reply, assigned, called].join()"), "new,new,new\n");
});

test("a loop whose awaits never wait is stopped", () => interrupted('console.log("go"); for (;;) await 0;'));

for (const [name, work] of Object.entries({
  "a loop that never awaits": "for (;;);",
  "a library call that never awaits": "for (;;) stats.meanInterval([1, 2, 3]);",
})) {
  test(`a signal stops ${name}, after an await too`, { skip: !INTERRUPTS.signal }, async () => {
    await interrupted(`const kept = await greedy(); console.log("go"); ${work}`, INTERRUPTS.signal);
    assert.equal(await printed("kept === before"), "true\n");
  });
}

test(
  "a signal is heard when it comes during work that a file woke",
  { skip: !INTERRUPTS.signal },
  async () => {
    await printed(`import { stat } from "node:fs/promises";
    async function work() { await stat("."); for (const end = Date.now() + 2500; Date.now() < end; ); }`);
    for (const wait of ["await work();", "try {} finally { await work(); }"])
      await interrupted(
        `console.log("go"); await pause(200); ${wait} console.log("next");`,
        INTERRUPTS.signal,
      );
  },
);

test("an interrupt ends an analysis, which does not run on", async () => {
  await printed(`import { referenceResults } from "affect-lab"; const ended = [];`);
  await interrupted(
    `console.log("go"); await referenceResults("e-steer").catch(({ name }) => ended.push(name));`,
  );
  assert.equal(await printed("await pause(1000); ended.join()"), "AbortError\n");
});

test("a cell that throws keeps what came before, and names the line", async () => {
  const text = await printed(`const early = 1; function fail(): number {
    throw new RangeError("planted"); }\n\nconst before = fail();`);
  assert.match(text, /^RangeError: planted\n {4}at cell \[\d+\], line 2\n {4}at cell \[\d+\], line 4\n$/);
  assert.equal(await printed("early + typeof before.toUpperCase()"), "1string\n");
});

test("cells are checked by the project's TypeScript and library", async () => {
  assert.equal((await ask("kernel_info_request", {})).language_info.version, ts.version);
  assert.equal(await printed("const floats = new Float32Array([2, 1]); floats.toSorted()[0]"), "1\n");
  assert.match(await printed("\nconst n: string = floats;"), /^2:7 - Type 'Float32Array<ArrayBuffer>'/);
  assert.match(await printed("floats = null;"), /^1:1 - Cannot assign to 'floats' because it is a constant/);
});

test("every kind of declaration reaches later cells", async () => {
  await printed(`import * as path from "node:path"; import { Message } from "affect-lab";
    export interface Row { n: number } type Pair = [Row, Row]; enum Mood { Calm } class Box { n = 3 }
    const { a, b: [c] } = { a: 1, b: [2] }; for (var i = 0; i < 4; i++);
    let count = 0; const bump = () => ++count; const five = 5`);
  const code = `count += 10; bump(); [count] = [count * 2]; let six = five; six = 6;
    const pair: Pair = [{ n: a }, { n: c }]; let last: Reply | Message;
    JSON.stringify([pair, { i, six }, Mood.Calm, new Box().n, bump(), path.posix.sep]) // done`;
  assert.equal(await printed(code), '[[{"n":1},{"n":2}],{"i":4,"six":6},0,3,23,"/"]\n');
  await printed("const twice = () => 2 * five;");
  await printed("const five = 50;");
  assert.equal(await printed("twice()"), "100\n");
});

test("the user's own files are imported, checked and read again when edited", async () => {
  const code = 'import { size } from "./own"; size';
  for (const [text, expected] of [
    ["1", /^1\n$/],
    ["2", /^2\n$/],
    ["'three'", /^own\.ts 1:14 - Type 'string'/],
  ]) {
    writeFileSync(join(scratch, "own.ts"), `export const size: number = ${text};`);
    assert.match(await printed(code), expected);
  }
  await printed("/** @module inline */ export const seven = 7;");
  const { published } = await kernel.execute(
    'import { seven } from "./inline"; import { display } from "tslab"; display.text(`${seven}`)',
  );
  assert.equal(published.find(({ data }) => data).data["text/plain"], "7");
});

test("a bare frame is a table, and a frame's error is short", async () => {
  const { published } = await kernel.execute("const frame = toFrame([{ a: 'x', b: 'y' }]); frame.head(1)");
  assert.match(published.find(({ data }) => data).data["text/html"], /<table/);
  assert.match(await printed("frame.iloc({ rows: [9] })"), /^Error: [^\n]{1,200}\n {4}at cell [^\n]+\n$/);
});

test("a model that its cell loads again is freed", async () => {
  const threads = async () => Number(await printed("(process.report.getReport() as any).workers.length"));
  const code = `import { show } from "affect-lab";
    const again = await loadModel(${JSON.stringify(tinyPath("llama"))}, { device: "cpu" });
    const ask = () => again.generate("Hi");`;
  await printed(code);
  await sleep(1000);
  const first = await threads();
  for (let i = 0; i < 2; i++) await printed(code);
  for (let tries = 0; tries < 20 && (await threads()) > first; tries++) await sleep(500);
  assert.ok(first > 0 && (await threads()) <= first);
  assert.equal(await printed("(await greedy()) === before"), "true\n");
});

test(
  "a kernel does not outlive a Jupyter that is killed",
  { skip: process.platform !== "linux" },
  async () => {
    const script = `require(process.argv[1]).connectKernel(${JSON.stringify(argv)}, ".")
    .then((kernel) => console.log(String(kernel.process.pid)));`;
    const client = packagePath("dist", "cli", "workbench", "kernel-client.js");
    const jupyter = spawn(process.execPath, ["-e", script, client], {
      env: { ...process.env, TMPDIR: scratch },
    });
    const pid = Number((await once(jupyter.stdout, "data"))[0]);
    const isAlive = () => {
      try {
        return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
      } catch {
        return false;
      }
    };
    assert.ok(isAlive());
    jupyter.kill("SIGKILL");
    await kernel.until(() => !isAlive());
  },
);
