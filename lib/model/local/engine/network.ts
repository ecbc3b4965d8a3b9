import { type InferenceSession, ON_GPU, openSession, ort, type OrtTensor } from "../../onnx/runtime";
import { graphFile } from "../graph/target";
import { type Extra, EXTRAS } from "../graph/forward";
import { canCut, type Grain, GRAIN_NAMES, stageCount } from "../stages";
import type { EngineSettings } from "./protocol";

/** After this many steps on a finer graph than they need, the faster one is loaded again. */
const PATIENCE = 256;

/** The loaded graph, run from one cut to another. */
export class Network {
  private session?: InferenceSession;
  private grain: Grain = "block";
  private needlessSteps = 0;
  private patience = PATIENCE;
  private readonly on = new (ort().Tensor)("bool", [true], []);
  private readonly off = new (ort().Tensor)("bool", [false], []);

  constructor(private readonly settings: EngineSettings) {}

  async open(): Promise<InferenceSession> {
    const { folder, threads, target } = this.settings;
    return (this.session ??= await openSession(graphFile(folder, this.grain), {
      // The graph is built as it should run. Optimising it only slows the load.
      graphOptimizationLevel: "disabled",
      // Shapes change at every step, so a plan for each would only pile up.
      enableMemPattern: false,
      ...(target.gpu ? { ...ON_GPU, preferredOutputLocation: { new_cache: "gpu-buffer" } } : {}),
      threads,
    }));
  }

  /** Readies a graph that can stop at these cuts, for the next step. */
  async prepare(cuts: readonly number[]): Promise<void> {
    const serves = (grain: Grain) => cuts.every((cut) => canCut(grain, cut));
    const fastest = GRAIN_NAMES.find(serves)!;
    this.needlessSteps = fastest === this.grain ? 0 : this.needlessSteps + 1;
    if (serves(this.grain) && this.needlessSteps < this.patience) return;
    await this.close();
    // Work that keeps coming back to the finer graph waits longer each time, so that it is not spent on loading.
    if (serves(this.grain)) this.patience *= 2;
    [this.grain, this.needlessSteps] = [fastest, 0];
  }

  /** Runs stages `from` up to `to`. */
  async run(
    { from, to, extras }: { from: number; to: number; extras: readonly Extra[] },
    inputs: Record<string, OrtTensor>,
    outputs: string[],
  ): Promise<Record<string, OrtTensor>> {
    const feeds = { ...inputs };
    let next = 0;
    const set = (runs: boolean) => (feeds[`run_${next++}`] = runs ? this.on : this.off);
    for (let stage = 0; stage < stageCount(this.settings.target.model); stage++) {
      if (canCut(this.grain, stage)) set(stage >= from && stage < to);
    }
    for (const extra of EXTRAS) set(extras.includes(extra));
    const session = await this.open();
    if (!this.settings.target.gpu) return session.run(feeds, outputs);
    // The binding matches outputs with their preferred places by position, so on a GPU all are fetched.
    const results = await session.run(feeds);
    if (!outputs.includes("new_cache")) results.new_cache.dispose();
    return Object.fromEntries(outputs.map((name) => [name, results[name]]));
  }

  async close(): Promise<void> {
    await this.session?.release();
    this.session = undefined;
  }
}
