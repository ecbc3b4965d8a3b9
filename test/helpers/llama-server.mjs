// A real llama-server (on PATH, or named by LLAMA_SERVER). AFFECT_LAB_GGUF names the file that
// bench/to_gguf.py makes of ibm-granite/granite-4.0-350m.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";

const { LLAMA_SERVER = "llama-server", AFFECT_LAB_GGUF } = process.env;
export const skip =
  (!AFFECT_LAB_GGUF && "AFFECT_LAB_GGUF is not set") ||
  (spawnSync(LLAMA_SERVER, ["--version"]).status !== 0 && `${LLAMA_SERVER} was not found`);

/** Starts one on a free loopback port, for the length of the test, and returns its address. */
export async function llamaServer(t, flags = []) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const usual = `--host 127.0.0.1 --port ${port} -c 512 -np 1 -t 1 --no-warmup`.split(" ");
  const server = spawn(LLAMA_SERVER, ["-m", AFFECT_LAB_GGUF, ...usual, ...flags], { stdio: "ignore" });
  t.after(() => server.kill());
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode ?? server.signalCode, null, "llama-server stopped");
    await delay(200);
  }
  return url;
}
