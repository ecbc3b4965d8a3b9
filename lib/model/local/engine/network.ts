import { type InferenceSession, ON_GPU, openSession, ort, type OrtTensor } from "../../onnx/runtime";
import type { Grain } from "../graph/block";
import { graphFile } from "../graph/target";
import { type Extra, EXTRAS } from "../graph/forward";
import { stageCount, STAGES_PER_BLOCK } from "../hooks";
import type { EngineSettings } from "./protocol";

/** The loaded graph, run from one cut to another. */
export class Network {
  private session?: InferenceSession;
  private grain: Grain = "block";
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

  /** Runs stages `from` up to `to`. The first cut inside a block loads the finer graph, for good. */
  async run(
    { from, to, extras }: { from: number; to: number; extras: readonly Extra[] },
    inputs: Record<string, OrtTensor>,
    outputs: string[],
  ): Promise<Record<string, OrtTensor>> {
    if (this.grain === "block" && (from % STAGES_PER_BLOCK || to % STAGES_PER_BLOCK)) {
      await this.close();
      this.grain = "stage";
    }
    const feeds = { ...inputs };
    const stride = this.grain === "block" ? STAGES_PER_BLOCK : 1;
    let next = 0;
    const set = (runs: boolean) => (feeds[`run_${next++}`] = runs ? this.on : this.off);
    for (let stage = 0; stage < stageCount(this.settings.target.model); stage += stride) {
      set(stage >= from && stage < to);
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
