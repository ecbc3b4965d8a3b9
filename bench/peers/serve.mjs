import { createInterface } from "node:readline";

/** A peer's side of the protocol in ../peer-process.mjs: announces itself, then answers a job a line. */
export async function serve(description, run) {
  console.log(JSON.stringify({ description }));
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await run(JSON.parse(line))));
  }
}
