import { createInterface } from "node:readline";

/** A peer's side of the protocol in ../peer-process.mjs: announces itself, then answers a job a line. */
export async function serve(description, run) {
  const say = (answer) =>
    console.log(JSON.stringify({ ...answer, peakBytes: process.resourceUsage().maxRSS * 1024 }));
  say({ description });
  for await (const line of createInterface({ input: process.stdin })) {
    say(await run(JSON.parse(line)));
  }
}
