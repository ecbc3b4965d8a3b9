import { once } from "node:events";
import { join } from "node:path";
import { hashValue } from "../../../formats/hash";
import type { JobOptions } from "../../../formats/progress";
import { startWorker } from "../../onnx/runtime";
import type { TextCodec } from "../../text";
import { linearsOf } from "../families/architecture";
import { graphFolder } from "../graph/graph-folder";
import { weightBytes } from "../graph/target";
import { calibrationIds } from "./calibration-text";
import type { BuildSettings } from "./worker";

/** Part of every cached graph's name. Raise it whenever graph/ or build/ makes something different. */
const GRAPH_VERSION = 5;

async function build(settings: BuildSettings, { onProgress, signal }: JobOptions): Promise<void> {
  const { model, precision } = settings.target;
  const total = linearsOf(model).length;
  const reach = (done: number) =>
    onProgress?.({ task: `Building the ${precision} graph`, done, total, unit: "steps" });
  reach(0);
  signal?.throwIfAborted();
  const worker = startWorker(join(__dirname, "worker.js"), settings).on("message", reach);
  const stop = () => worker.postMessage("stop");
  signal?.addEventListener("abort", stop);
  await once(worker, "exit").finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
}

/** The folder of the target's graphs, built now if the cache does not hold them whole. */
export function compile(
  settings: Omit<BuildSettings, "folder" | "ids">,
  codec: Promise<TextCodec>,
  job: JobOptions,
): Promise<string> {
  const { target } = settings;
  const name = `${target.precision}-${hashValue([GRAPH_VERSION, target]).slice(0, 24)}`;
  return graphFolder({ name, bytes: weightBytes(target) }, async (folder) => {
    const ids = target.precision === "f32" ? undefined : calibrationIds(await codec, target.model);
    await build({ ...settings, folder, ids }, job);
  });
}
