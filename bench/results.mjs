/** Turns timed runs, as `runs[workload][engine] = [result]`, into the benchmark's table. */
import { median } from "simple-statistics";
import { printTable } from "./common.mjs";

export const PEERS = ["pytorch", "llamacpp"];

/** How many times faster than each peer we mean to be. A peer runs the workloads that have a goal for it. */
export const GOALS = {
  single: { pytorch: 4, llamacpp: 1.2 },
  sweep: { pytorch: 3, llamacpp: 3 },
  episodes: { pytorch: 3 },
  capture: { pytorch: 1.75 },
};

const medianSeconds = (results) => (results ? median(results.map(({ seconds }) => seconds)) : null);

function withSpread(results) {
  if (!results) return "";
  const seconds = results.map((result) => result.seconds);
  const spread = ` (${Math.min(...seconds).toFixed(2)} to ${Math.max(...seconds).toFixed(2)})`;
  return median(seconds).toFixed(2) + (seconds.length > 1 ? spread : "");
}

function againstGoal(engines, peer, goal) {
  if (!engines[peer]) return "";
  const ratio = medianSeconds(engines[peer]) / medianSeconds(engines.ours);
  return `${ratio.toFixed(2)}× (goal ${goal}×, ${ratio >= goal ? "met" : "missed"})`;
}

/** The evidence that the engines did the same work, a line for each. */
function evidence(workload, engine, results) {
  const [{ agreement, means = {} }] = results;
  const parts = [
    `${[...new Set(results.map(({ tokens }) => tokens))].join(" or ")} tokens`,
    ...(agreement === undefined ? [] : [`picks our token at ${(100 * agreement).toFixed(0)}% of steps`]),
    ...Object.entries(means).map(([name, value]) => `mean ${name} ${value.toPrecision(4)}`),
  ];
  return `${workload}, ${engine}: ${parts.join(", ")}`;
}

export function printResults(runs) {
  for (const [workload, engines] of Object.entries(runs)) {
    for (const [engine, results] of Object.entries(engines)) console.log(evidence(workload, engine, results));
  }
  console.log("\nSeconds, as the median (least to most):\n");
  printTable(
    ["workload", "ours", "PyTorch", "llama.cpp", "against PyTorch", "against llama.cpp"],
    Object.entries(runs).map(([workload, engines]) => [
      workload,
      ...["ours", ...PEERS].map((engine) => withSpread(engines[engine])),
      ...PEERS.map((peer) => againstGoal(engines, peer, GOALS[workload][peer])),
    ]),
  );
}

/** Our speed as a share of the machine's limit. `leastSeconds` takes a workload's name. */
export function printLimits(runs, { products, bytes }, leastSeconds) {
  const billions = (rate) => (rate / 1e9).toPrecision(3);
  console.log(
    `\nThe machine does ${billions(products)} billion 8-bit multiplications and reads ${billions(bytes)} GB of weights a second:\n`,
  );
  printTable(
    ["workload", "least seconds", "our share of the limit"],
    Object.entries(runs).map(([workload, { ours }]) => {
      const least = leastSeconds(workload);
      return [workload, least.toFixed(2), `${((100 * least) / medianSeconds(ours)).toFixed(0)}%`];
    }),
  );
}

/** Median seconds by workload and engine; null where an engine did not run. */
export function medians(runs) {
  const byEngine = (engines) => ["ours", ...PEERS].map((engine) => [engine, medianSeconds(engines[engine])]);
  return Object.fromEntries(
    Object.entries(runs).map(([name, engines]) => [name, Object.fromEntries(byEngine(engines))]),
  );
}
