import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readRun } from "../../dist/experiment/index.js";
import { scratch } from "./setup.mjs";

const url = (path) => JSON.stringify(new URL(path, import.meta.url).href);
const PRELUDE = `
  import { analyseStudy, runStudy } from ${url("../../dist/experiment/index.js")};
  import { scriptedModel } from ${url("../helpers/scripted-model.mjs")};
  import { TENSE, toyStudy } from ${url("setup.mjs")};
  const [out] = process.argv.slice(1);
  const study = toyStudy({ contrasts: [TENSE] });
  const reply = (text, { seed }) => text + "x".repeat(2000 + (seed % 100));`;

/** Runs code in a process whose heap is too small to hold the trials. */
function inSmallHeap(t, megabytes, out, code) {
  const report = `console.log(Math.round(process.uptime()), "s,", process.resourceUsage().maxRSS >> 10, "MB resident")`;
  const args = [
    `--max-old-space-size=${megabytes}`,
    "--input-type=module",
    "-e",
    `${PRELUDE}; ${code}; ${report}`,
    out,
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  t.diagnostic(`In a heap of ${megabytes} MB: ${stdout.trim()}`);
}

test("100,000 trials are run, graded and analysed in a heap far smaller than they are", (t) => {
  const out = scratch(t);
  const options = `{ model: scriptedModel(reply, { record: false }), out, config: { items: 5000, repeats: 10 } }`;
  inSmallHeap(t, 96, out, `await runStudy(study, ${options})`);
  assert.ok(statSync(join(out, "toy", "trials.jsonl")).size > 200e6);
  inSmallHeap(t, 48, out, `await analyseStudy(study, out + "/toy", { regrade: true })`);
  const [{ manifest, claims }] = readRun(out);
  assert.equal(manifest.counts.ok, 100_000);
  // "tense" is one letter longer than "calm", and a pair shares its seed.
  assert.deepEqual([claims[0].estimate.value, claims[0].estimate.n], [1, 5000]);
});

const smallDisk = (folder) => ["--dev-bind", "/", "/", "--size", "262144", "--tmpfs", folder];
const noSmallDisk = spawnSync("bwrap", [...smallDisk("/tmp"), "true"]).status !== 0 && "needs bubblewrap";

test("on a disk that really fills, the run stops and then carries on", { skip: noSmallDisk }, (t) => {
  const out = scratch(t);
  const child = fileURLToPath(new URL("child.mjs", import.meta.url));
  const script = `
    head -c 220000 /dev/zero > "$0/ballast"
    "$@"; echo "exit $?"
    rm "$0/ballast"
    "$@"; echo "exit $?"
    echo "ids $(cut -c 8-27 "$0/toy/trials.jsonl" | sort -u | wc -l) lines $(wc -l < "$0/toy/trials.jsonl")"`;
  const run = [process.execPath, child, JSON.stringify({ out, config: { items: 150 } })];
  const { stdout, stderr } = spawnSync("bwrap", [...smallDisk(out), "sh", "-c", script, out, ...run], {
    encoding: "utf8",
  });
  assert.match(stderr, /Cannot write .*trials\.jsonl: ENOSPC/);
  assert.deepEqual(stdout.match(/^(exit|ids).*/gm), ["exit 1", "exit 0", "ids 300 lines 300"]);
  assert.ok(stdout.match(/^call/gm).length <= 304, "only the trials under way are run twice");
});
