// Starts the kernel that Jupyter starts, and talks to it as Jupyter does, with no Python.
// The protocol: https://jupyter-client.readthedocs.io/en/stable/messaging.html
import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const require = createRequire(import.meta.url);
const { Dealer, Subscriber } = createRequire(require.resolve("tslab"))("zeromq");

const [HOST, DELIMITER] = ["127.0.0.1", "<IDS|MSG>"];

async function freePorts(channels) {
  const servers = channels.map(() => createServer().listen(0, HOST));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server, i) => [`${channels[i]}_port`, server.address().port]);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return Object.fromEntries(ports);
}

function framesOf(key, id, type, content) {
  const header = { msg_id: id, msg_type: type, session: "notebooks", username: "", version: "5.3" };
  const parts = [header, {}, {}, content].map((part) => JSON.stringify(part));
  return [DELIMITER, createHmac("sha256", key).update(parts.join("")).digest("hex"), ...parts];
}

/**
 * A kernel in `folder`. `onOutput(type, content)` gets all that it publishes. `execute(code)` gives the cell's
 * status once all its output has arrived, and rejects if the kernel ends.
 */
export async function startKernel(folder, env, onOutput) {
  const ports = await freePorts(["shell", "iopub", "stdin", "control", "hb"]);
  const [key, scratch] = [randomUUID(), mkdtempSync(join(tmpdir(), "affect-lab-kernel-"))];
  const file = join(scratch, "connection.json");
  writeFileSync(file, JSON.stringify({ transport: "tcp", ip: HOST, key, ...ports }));
  const child = spawn(process.execPath, [require.resolve("../bin/kernel.cjs"), file], {
    cwd: folder,
    env: { ...process.env, JPY_PARENT_PID: String(process.pid), ...env },
    stdio: ["ignore", "inherit", "inherit"],
  });
  const ended = once(child, "exit").then(([code, signal]) => {
    throw new Error(`The kernel ended early (${signal ?? `exit code ${code}`}).`);
  });
  ended.catch(() => {});

  const [shell, iopub] = [new Dealer({ linger: 0 }), new Subscriber({ linger: 0, receiveHighWaterMark: 0 })];
  iopub.subscribe();
  const publishing = new Promise((resolve) => iopub.events.on("handshake", resolve));
  const waiting = new Map();
  for (const [socket, port] of [
    [shell, ports.shell_port],
    [iopub, ports.iopub_port],
  ]) {
    socket.connect(`tcp://${HOST}:${port}`);
    void (async () => {
      for await (const frames of socket) {
        const [header, parent, , content] = frames.slice(-4).map((frame) => JSON.parse(frame));
        const request = waiting.get(parent.msg_id);
        if (socket === shell) request?.replied(content);
        else if (content.execution_state === "idle") request?.idle();
        else onOutput(header.msg_type, content);
      }
    })();
  }

  async function request(type, content) {
    const [id, events] = [randomUUID(), {}];
    const both = ["replied", "idle"].map((name) => new Promise((resolve) => (events[name] = resolve)));
    waiting.set(id, events);
    await shell.send(framesOf(key, id, type, content));
    return (await Promise.race([Promise.all(both), ended]))[0];
  }

  let heard = false;
  return {
    async execute(code) {
      // tslab fails on a request that comes before it has a socket to publish on.
      await Promise.race([publishing, ended]);
      // What is published before the subscription takes hold is lost, so ask until an answer comes.
      while (!heard && !shell.closed)
        heard = await Promise.race([request("kernel_info_request", {}), sleep(500)]);
      const { status } = await request("execute_request", { code, silent: false });
      // Gives a promise that the cell did not await its turn to be rejected.
      await sleep(20);
      await request("kernel_info_request", {});
      return status;
    },
    close() {
      child.kill("SIGKILL");
      shell.close();
      iopub.close();
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
