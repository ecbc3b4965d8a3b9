import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { runWorker } from "../../dist/experiment/queue/index.js";
import { fromRoot } from "../experiment/setup.mjs";
import { queueServer, skipWithoutServer } from "../helpers/queue-server.mjs";
// For a cache of this process's own, where workers keep artefacts.
import "../helpers/tiny-models.mjs";

/** For a test that needs a server. */
export const options = { skip: skipWithoutServer, timeout: 600_000 };

/** A server for the length of a test, with a client of the test's own as `redis`. */
export async function serverFor(t, settings = {}) {
  const server = await queueServer(settings);
  const client = { password: settings.requirepass, maxRetriesPerRequest: null };
  const redis = new Redis(server.url, client).on("error", () => {});
  t.after(() => {
    redis.disconnect();
    return server.remove();
  });
  return { ...server, redis };
}

export async function until(holds, what = () => String(holds)) {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(25)) {
    if (Date.now() > deadline) assert.fail(`Gave up waiting for ${what()}`);
  }
}

/** The number of whole lines in the trials of a study's folder. */
export function storedIn(...folder) {
  const path = join(...folder, "trials.jsonl");
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").length - 1 : 0;
}

/** A worker in this process. `ended` gives its error, if it had one. */
export function workerFor(t, url, given) {
  const controller = new AbortController();
  const said = [];
  const hear = (message) => said.push(message);
  const ended = runWorker(url, {
    signal: controller.signal,
    onStatus: hear,
    onWarning: hear,
    ...given,
  }).catch((error) => error);
  const stop = () => (controller.abort(), ended);
  t.after(stop);
  return { said, ended, stop };
}

/** The command line in a process of its own. */
export function command(t, args, { bin = fromRoot("bin/affect-lab.js"), env, cwd } = {}) {
  const child = spawn(process.execPath, [bin, ...args], { cwd, env: { ...process.env, ...env } });
  const running = {
    output: "",
    ended: once(child, "close").then(([code]) => code),
    kill: (signal = "SIGKILL") => (child.kill(signal), running.ended),
    says: (pattern) =>
      until(
        () => pattern.test(running.output),
        () => `${pattern} in:\n${running.output}`,
      ),
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (running.output += text));
  t.after(() => running.kill());
  return running;
}
