import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { packagePath } from "../../dist/formats/paths.js";

export const CLI = packagePath("bin", "affect-lab.js");

/** Runs a program without blocking, so that a server in this process can answer it. Never throws. */
export function runProgram(program, args, options = {}) {
  return new Promise((resolve) => {
    execFile(program, args, { maxBuffer: 1e8, ...options }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr, output: stdout + stderr }),
    );
  });
}

export const runCli = (args, options) => runProgram(process.execPath, [CLI, ...args], options);

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts `node ...args`, which must lead to `affect-lab lab` or `playground`, and waits for the address that it prints. */
export async function startLab(args, options) {
  const child = spawn(process.execPath, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let output = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const [, address] = /(?:JupyterLab|playground) is at (\S+)\n/.exec((output += text)) ?? [];
        if (address) resolve(new URL(address));
      });
    }
    void closed.then(() => reject(new Error(`The lab did not start:\n${output}`)));
  });
  const stop = async () => {
    child.kill("SIGINT");
    return (await closed)[0];
  };
  return { url, stop, output: () => output };
}
