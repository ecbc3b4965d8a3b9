import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Label } from "../../stats/check";
import { blockOf } from "../blocks";
import { readFeatures } from "./features";
import { nearDuplicates } from "./near-duplicates";
import { trainProbe } from "./train";
import { FOLDS, type Probe, type ProbeFeatures, type ProbeOptions, probeSchema } from "./types";

/** The same probe at several hooks. */
export interface ProbeSweep {
  probes: Probe[];
  /** The first with the highest held-out score. Being picked by that score flatters it: `test` it anew. */
  best: Probe;
  /** For each hook, the held-out score with its interval, and the control's score. */
  rows: { hook: string; block: number; value: number; low: number; high: number; control?: number }[];
}

/** Trains a probe on each hook's features, all on the same folds. */
export async function sweepProbes(
  layers: readonly ProbeFeatures[],
  labels: ArrayLike<Label>,
  given?: ProbeOptions,
): Promise<ProbeSweep> {
  const { onProgress, ...options } = parseOptions("sweepProbes", probeSchema, given);
  if (!Array.isArray(layers) || !layers.length || !layers.every((layer) => layer?.source))
    throw new UsageError("sweepProbes takes the features of one hook or more, as probeFeatures gives them.");
  options.groups ??= nearDuplicates(readFeatures(layers[0]).rows, options.folds ?? FOLDS, options);
  const probes: Probe[] = [];
  const report = () =>
    onProgress?.({ task: "Training probes", done: probes.length, total: layers.length, unit: "hooks" });
  report();
  for (const layer of layers) {
    probes.push(await trainProbe(layer, labels, options));
    report();
  }
  const rows = probes.map(({ heldOut: { value, low, high }, control }, i) => {
    const { hook } = layers[i].source;
    return { hook, block: blockOf(hook), value, low, high, ...(control && { control: control.value }) };
  });
  const best = probes.reduce((a, b) => (b.heldOut.value > a.heldOut.value ? b : a));
  return { probes, best, rows };
}
