/** Talks to a kernel as Jupyter does: https://jupyter-client.readthedocs.io/en/stable/messaging.html */
import { type ChildProcess, spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

type Content = Record<string, unknown>;

/** One request. Its messages come in as the kernel sends them. */
export interface Exchange {
  /** The content of each, with its `msg_type`. */
  published: Content[];
  reply?: Content;
}

export interface KernelClient {
  process: ChildProcess;
  send(channel: "shell" | "control", type: string, content?: Content): Promise<Exchange>;
  /** Waits until a condition holds, and throws if the kernel dies or `seconds` (120 by default) pass. */
  until(condition: () => unknown, seconds?: number): Promise<void>;
  /** Runs a cell, and gives its status and what it printed and published. */
  execute(code: string, seconds?: number): Promise<{ status: unknown; text: string; published: Content[] }>;
  close(): Promise<void>;
}

/** Whether the kernel has sent all that it will for a request. */
export const isDone = ({ published, reply }: Exchange): boolean =>
  !!reply && published.some((content) => content.execution_state === "idle");

async function freePorts(names: string[]): Promise<Record<string, number>> {
  const servers = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server, i) => [`${names[i]}_port`, (server.address() as AddressInfo).port]);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return Object.fromEntries(ports);
}

/** Starts the kernel that a kernel.json's `argv` describes, in a folder, and waits until it answers. */
export async function connectKernel(argv: string[], cwd: string): Promise<KernelClient> {
  const zmq = createRequire(createRequire(__filename).resolve("tslab"))("zeromq");
  const key = randomUUID();
  const ports = await freePorts(["shell", "control", "iopub", "stdin", "hb"]);
  const scratch = mkdtempSync(join(tmpdir(), "affect-lab-kernel-"));
  const connection = join(scratch, "connection.json");
  writeFileSync(connection, JSON.stringify({ ...ports, ip: "127.0.0.1", transport: "tcp", key }));

  const [node, ...args] = argv.map((part) => (part === "{connection_file}" ? connection : part));
  const env = { ...process.env, JPY_PARENT_PID: String(process.pid) };
  const kernel = spawn(node, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  let complaint = "";
  let ended = false;
  kernel.stderr.on("data", (text) => (complaint += text));
  kernel.on("error", (error) => (complaint += error.message));
  const closed = new Promise((resolve) => kernel.on("close", resolve)).then(() => (ended = true));

  const exchanges = new Map<string, Exchange>();
  const sockets = {
    shell: new zmq.Dealer({ linger: 0 }),
    control: new zmq.Dealer({ linger: 0 }),
    iopub: new zmq.Subscriber({ linger: 0, receiveHighWaterMark: 0 }),
  };
  sockets.iopub.subscribe();
  let publishing = false;
  sockets.iopub.events.on("handshake", () => (publishing = true));
  const listening = Object.entries(sockets).map(async ([name, socket]) => {
    socket.connect(`tcp://127.0.0.1:${ports[`${name}_port`]}`);
    for await (const frames of socket as AsyncIterable<Buffer[]>) {
      const [{ msg_type }, parent, , content] = frames.slice(-4).map((frame) => JSON.parse(String(frame)));
      const exchange = exchanges.get(parent.msg_id);
      if (name === "iopub") exchange?.published.push({ ...content, msg_type });
      else if (exchange) exchange.reply = content;
    }
  });

  const client: KernelClient = {
    process: kernel,
    async send(channel, type, content = {}) {
      const header = { msg_id: randomUUID(), msg_type: type, session: "affect-lab", version: "5.3" };
      const parts = [header, {}, {}, content].map((part) => JSON.stringify(part));
      const exchange: Exchange = { published: [] };
      exchanges.set(header.msg_id, exchange);
      const signature = createHmac("sha256", key).update(parts.join("")).digest("hex");
      await sockets[channel].send(["<IDS|MSG>", signature, ...parts]);
      return exchange;
    },
    async until(condition, seconds = 120) {
      for (const start = Date.now(); !condition(); await sleep(20)) {
        if (ended) throw new Error(`The kernel ended. ${/^\w*Error.*/m.exec(complaint)?.[0] ?? complaint}`);
        if (Date.now() - start > 1000 * seconds)
          throw new Error(`The kernel did not answer within ${seconds} s.`);
      }
    },
    async execute(code, seconds) {
      const exchange = await client.send("shell", "execute_request", { code });
      await client.until(() => isDone(exchange), seconds);
      // Gives a promise that the cell did not await its turn to be rejected.
      const later = await client.send("shell", "kernel_info_request");
      await client.until(() => isDone(later), seconds);
      // tslab turns requests away for 200 ms after an error.
      if (exchange.reply!.status !== "ok") await sleep(400);
      return {
        status: exchange.reply!.status,
        published: exchange.published,
        text: exchange.published.map(({ text }) => text ?? "").join(""),
      };
    },
    async close() {
      kernel.kill("SIGKILL");
      Object.values(sockets).forEach((socket) => socket.close());
      await Promise.allSettled([closed, ...listening]);
      rmSync(scratch, { recursive: true, force: true });
    },
  };

  try {
    // tslab fails on a request that comes before it has a socket to publish on.
    await client.until(() => publishing);
    // What is published before a subscriber has joined is lost, so ask until all of an answer comes.
    for (let tries = 0; tries < 100; tries++) {
      const hello = await client.send("shell", "kernel_info_request");
      await client.until(() => hello.reply);
      await sleep(100);
      if (isDone(hello)) return client;
    }
    throw new Error("The kernel publishes no output.");
  } catch (error) {
    await client.close();
    throw error;
  }
}
