// Real servers for full tests: llama-server and ollama, on PATH or named by LLAMA_SERVER and OLLAMA.
// AFFECT_LAB_GGUF and AFFECT_LAB_SMALL_GGUF name the files that bench/to_gguf.py makes of
// ibm-granite/granite-4.0-350m and HuggingFaceTB/SmolLM2-135M-Instruct.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { scratchFolder } from "./loopback.mjs";

const { LLAMA_SERVER = "llama-server", OLLAMA = "ollama" } = process.env;

/** Why a program cannot be tested with the file that a variable names, if it cannot. */
export function missing(program, variable) {
  const command = { "llama.cpp": LLAMA_SERVER, ollama: OLLAMA }[program];
  if (!process.env[variable]) return `${variable} is not set`;
  return spawnSync(command, ["--help"]).status !== 0 && `${command} was not found`;
}
export const skip = missing("llama.cpp", "AFFECT_LAB_GGUF");

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

async function start(t, command, args, health, env) {
  const server = spawn(command, args, { stdio: "ignore", env });
  t.after(() => server.kill());
  while (!(await fetch(health).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode ?? server.signalCode, null, `${command} stopped`);
    await delay(200);
  }
}

/** Starts one on a free loopback port, for the length of the test, and returns its address. */
export async function llamaServer(t, flags = [], gguf = process.env.AFFECT_LAB_GGUF) {
  const port = await freePort();
  const usual = `--host 127.0.0.1 --port ${port} -c 512 -np 1 -t 1 --no-warmup`.split(" ");
  const url = `http://127.0.0.1:${port}`;
  await start(t, LLAMA_SERVER, ["-m", gguf, ...usual, ...flags], `${url}/health`);
  return url;
}

/** The same for Ollama, with a home of its own in which `gguf` is the model "small". */
export async function ollamaServer(t, gguf) {
  const [home, host] = [scratchFolder(t), `127.0.0.1:${await freePort()}`];
  const own = {
    OLLAMA_HOST: host,
    OLLAMA_MODELS: join(home, "models"),
    OLLAMA_CONTEXT_LENGTH: "512",
    OLLAMA_NO_CLOUD: "1",
  };
  const env = { ...process.env, HOME: home, USERPROFILE: home, ...own };
  await start(t, OLLAMA, ["serve"], `http://${host}/api/version`, env);
  // A default that would make every sample greedy, if it survived.
  writeFileSync(
    join(home, "Modelfile"),
    `FROM "${resolve(gguf)}"\nPARAMETER num_thread 1\nPARAMETER top_k 1\n`,
  );
  execFileSync(OLLAMA, ["create", "small", "-f", join(home, "Modelfile")], { env, stdio: "ignore" });
  return `http://${host}`;
}
