// Talks to bin/kernel.cjs as Jupyter does: https://jupyter-client.readthedocs.io/en/stable/messaging.html
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { installKernel } from "../../dist/view/notebook/install.js";
import { scratchFolder } from "../helpers/view-runs.mjs";

const zmq = createRequire(createRequire(import.meta.url).resolve("tslab"))("zeromq");
const folder = scratchFolder();
const key = randomUUID();

async function freePorts(names) {
  const servers = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server, i) => [`${names[i]}_port`, server.address().port]);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return Object.fromEntries(ports);
}

const ports = await freePorts(["shell", "control", "iopub", "stdin", "hb"]);
const connection = join(folder, "connection.json");
writeFileSync(connection, JSON.stringify({ ...ports, ip: "127.0.0.1", transport: "tcp", key }));
const { argv } = JSON.parse(readFileSync(join(installKernel(folder), "kernel.json"), "utf8"));
const [node, ...args] = argv.map((part) => part.replace("{connection_file}", connection));
const kernel = spawn(node, args, { cwd: folder, stdio: "ignore" });

const sockets = {
  shell: new zmq.Dealer({ linger: 0 }),
  control: new zmq.Dealer({ linger: 0 }),
  iopub: new zmq.Subscriber({ linger: 0, receiveHighWaterMark: 0 }),
};
sockets.iopub.subscribe();
for (const [name, socket] of Object.entries(sockets))
  socket.connect(`tcp://127.0.0.1:${ports[`${name}_port`]}`);
after(() => {
  kernel.kill("SIGKILL");
  Object.values(sockets).forEach((socket) => socket.close());
});

/** What the kernel has published, by the id of the request that caused it. */
const published = new Map();
void (async () => {
  for await (const frames of sockets.iopub) {
    const [, parent, , content] = frames.slice(-4).map((frame) => JSON.parse(frame));
    published.get(parent.msg_id)?.push(content);
  }
})();

async function send(socket, type, content = {}) {
  const header = { msg_id: randomUUID(), msg_type: type, session: "test", version: "5.3" };
  const parts = [header, {}, {}, content].map((part) => JSON.stringify(part));
  published.set(header.msg_id, []);
  await socket.send(["<IDS|MSG>", createHmac("sha256", key).update(parts.join("")).digest("hex"), ...parts]);
  return published.get(header.msg_id);
}

async function until(condition) {
  for (const start = Date.now(); !condition(); await sleep(20)) {
    assert.ok(kernel.exitCode === null && kernel.signalCode === null, "the kernel died");
    assert.ok(Date.now() - start < 120_000, "the kernel did not answer");
  }
}

const isIdle = (messages) => messages.some((content) => content.execution_state === "idle");
const textOf = (messages) => messages.map(({ text = "" }) => text).join("");

async function execute(code) {
  const messages = await send(sockets.shell, "execute_request", { code });
  await until(() => isIdle(messages));
  return textOf(messages);
}

// What is published before a subscriber has joined is lost, so ask until an answer comes.
const hellos = [];
while (!hellos.some(isIdle)) {
  assert.ok(hellos.length < 500 && kernel.exitCode === null, "the kernel did not start");
  hellos.push(await send(sockets.shell, "kernel_info_request"));
  await sleep(250);
}

test("a burst of 5,000 lines arrives whole", async () => {
  const text = await execute("for (let i = 0; i < 5000; i++) console.log(String(i));");
  assert.equal(text, Array.from({ length: 5000 }, (_, i) => `${i}\n`).join(""));
});

const INTERRUPTS = {
  ...(process.platform !== "win32" && { signal: () => kernel.kill("SIGINT") }),
  message: () => send(sockets.control, "interrupt_request"),
};

for (const [name, interrupt] of Object.entries(INTERRUPTS)) {
  test(`an interrupt by ${name} aborts the cell's job and keeps the variables`, async () => {
    await execute('import { cellJob } from "affect-lab"; const state = { steps: 0, stopped: false };');
    const code = `
      const { onProgress, signal } = cellJob();
      while (!signal.aborted) {
        onProgress({ task: "Waiting", done: state.steps++, total: 1e5, unit: "steps" });
        await new Promise((resume) => setTimeout(resume, 20));
      }
      state.stopped = true;`;
    const messages = await send(sockets.shell, "execute_request", { code });
    await until(() => messages.some(({ data }) => /about .* left/.test(data?.["text/plain"])));
    await interrupt();
    await until(() => isIdle(messages));
    assert.doesNotMatch(textOf(messages), /unknown msg_type/);
    // tslab turns requests away for 200 ms after an error.
    await sleep(500);
    assert.equal(await execute("`${state.stopped} ${cellJob().signal.aborted}`"), "true false\n");
  });
}
