/** The entry point of the thread that builds a graph. When it ends, all its memory goes back to the system. */
import { writeFileSync } from "node:fs";
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import type { AdapterSettings } from "../adapter/settings";
import { Checkpoint } from "../checkpoint";
import { linearsOf, nameOf, vectorsOf } from "../families/architecture";
import type { StoredLinear } from "../graph/encoding";
import { buildGraph } from "../graph/forward";
import { linear } from "../graph/linear";
import { encodingOf, graphFile, type Target } from "../graph/target";
import { load, WeightsFile } from "../graph/weights-file";
import { GRAIN_NAMES } from "../stages";
import { type Calibrated, calibrate } from "./calibration";
import { LinearStore } from "./linear-store";
import { streamMatrix } from "./matrix";

export interface BuildSettings {
  folder: string;
  target: Target;
  weightFiles: string[];
  adapter?: AdapterSettings;
  threads?: number;
  /** The tokens on which rounding is calibrated. Without them nothing is. */
  ids?: number[];
}

/** Posts the number of projections done. Any message that it receives stops it. */
async function build({ folder, target, weightFiles, adapter, threads, ids }: BuildSettings): Promise<void> {
  const { model } = target;
  const checkpoint = new Checkpoint(weightFiles, model, adapter);
  const file = new WeightsFile(folder);
  const store = new LinearStore(file, threads);
  try {
    const vectors = new Map(
      vectorsOf(model).map((source) => [source.name, file.add(checkpoint.vector(source))]),
    );
    const linears = new Map<string, StoredLinear>();
    const projections = ids
      ? calibrate(checkpoint, { model, ids, threads })
      : linearsOf(model).map((source): Calibrated => ({ source, matrix: streamMatrix(checkpoint, source) }));
    for await (const { source, matrix, samples } of projections) {
      if (receiveMessageOnPort(parentPort!)) return;
      linears.set(nameOf(source), await store.add(matrix, encodingOf(source, target), samples));
      parentPort!.postMessage(linears.size);
    }
    for (const grain of GRAIN_NAMES) {
      const bytes = buildGraph({
        ...target,
        grain,
        vector: (g, name) => load(g, vectors.get(name)!),
        project: (g, x, source) => linear(g, x, linears.get(nameOf(source))!),
      });
      writeFileSync(graphFile(folder, grain), bytes, { flush: true });
    }
  } finally {
    await store.close();
    checkpoint.close();
    file.close();
  }
}

// A failure reaches the parent as the thread's error.
void build(workerData as BuildSettings);
