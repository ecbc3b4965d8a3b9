import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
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

await printed(`import { cellJob, loadModel } from "affect-lab";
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

async function assertInterrupted(exchange) {
  await kernel.until(() => isDone(exchange));
  // tslab turns requests away for 200 ms after an error.
  await sleep(500);
  assert.equal(textOf(exchange), "Interrupted. The variables of earlier cells are kept.\n");
  assert.equal(await printed("(await greedy()) === before"), "true\n");
}

for (const [name, interrupt] of Object.entries(INTERRUPTS)) {
  test(`an interrupt by ${name} aborts the cell's job and keeps the model`, async () => {
    await printed("const state = { steps: 0, stopped: false };");
    const code = `
      const { onProgress, signal } = cellJob();
      try {
        for (;;) {
          onProgress({ task: "Writing", done: state.steps++, total: 1e5, unit: "replies" });
          await model.generate({ text: "Once" }, { maxTokens: 8, signal });
        }
      } finally {
        state.stopped = true;
      }`;
    const exchange = await kernel.send("shell", "execute_request", { code });
    await kernel.until(() => exchange.published.filter(({ data }) => data).length > 2);
    await interrupt();
    await assertInterrupted(exchange);
    assert.equal(await printed("`${state.stopped} ${cellJob().signal.aborted}`"), "true false\n");
  });
}

test("a signal stops a loop that never awaits", { skip: !INTERRUPTS.signal }, async () => {
  const exchange = await kernel.send("shell", "execute_request", { code: 'console.log(""); for (;;);' });
  await kernel.until(() => textOf(exchange));
  exchange.published.length = 0;
  INTERRUPTS.signal();
  await assertInterrupted(exchange);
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
