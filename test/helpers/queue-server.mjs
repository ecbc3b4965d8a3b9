import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The first of these that is on the PATH. */
export const PROGRAM = ["valkey-server", "redis-server"].find(
  (name) => !spawnSync(name, ["--version"]).error,
);

/** The `skip` option of a test that needs a server. */
export const skipWithoutServer = !PROGRAM && "neither valkey-server nor redis-server is installed";

/** A server of our own on a free loopback port. It forgets everything when killed, unless `settings` say not to. */
export async function queueServer(settings = {}) {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const dir = mkdtempSync(join(tmpdir(), "affect-lab-queue-"));
  const all = { bind: "127.0.0.1", port, dir, save: "", appendonly: "no", ...settings };
  const args = Object.entries(all).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let child;
  const server = {
    port,
    url: `redis://127.0.0.1:${port}`,
    start: () =>
      new Promise((resolve, reject) => {
        let log = "";
        child = spawn(PROGRAM, args, { stdio: ["ignore", "pipe", "inherit"] });
        child.stdout.on("data", (text) => /ready to accept/i.test((log += text)) && resolve());
        child.on("error", reject).on("exit", () => reject(new Error(`${PROGRAM} ended:\n${log}`)));
      }),
    async kill() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    async remove() {
      await server.kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
