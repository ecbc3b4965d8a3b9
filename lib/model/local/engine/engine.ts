import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../../formats/errors";
import { ON_GPU } from "../../onnx/runtime";
import { Checkpoint } from "../checkpoint";
import { attentionBlocks } from "../families/architecture";
import { cpuCache, pageBytes } from "./cache";
import { gpuCache } from "./gpu-cache";
import { Network } from "./network";
import { PageTable } from "./pages";
import type { EngineSettings, Event, Job } from "./protocol";
import { Scheduler } from "./scheduler";
import { type Chunk, confirmed, Sequence } from "./sequence";
import { Snapshots } from "./snapshots";
import { type Machinery, runStep } from "./step";

/** Finished prefixes may always take this much; more only if the load itself has needed more. */
const IDLE_CACHE_BYTES = 256e6;

/** Runs jobs in batches, step by step, and reports what comes of them. */
export class Engine {
  private readonly sequences = new Map<number, Sequence>();
  private readonly scheduler: Scheduler;
  private readonly stopped: Sequence[] = [];
  private working?: Promise<void>;

  private constructor(
    private readonly machinery: Machinery,
    private readonly table: PageTable,
    batchSize: number,
    private readonly emit: (event: Event) => void,
  ) {
    this.scheduler = new Scheduler(table, batchSize, machinery.gpu);
  }

  static async open(settings: EngineSettings, emit: (event: Event) => void): Promise<Engine> {
    const { model, gpu, halfCache: half = false } = settings.target;
    const checkpoint = new Checkpoint(settings.weightFiles, model, settings.adapter);
    try {
      const network = new Network(settings);
      await network.open();
      const snapshots = model.recurrence && new Snapshots(settings.snapshots ?? 1);
      const table = new PageTable(settings.cachePages + 1, IDLE_CACHE_BYTES / pageBytes(model), snapshots);
      const shape = { ...model, blocks: attentionBlocks(model).length, pages: table.capacity, half };
      const cache = gpu ? await gpuCache(shape, ON_GPU) : cpuCache(model, table.capacity);
      return new Engine({ model, gpu, checkpoint, network, cache }, table, settings.batchSize, emit);
    } catch (error) {
      checkpoint.close();
      throw error;
    }
  }

  start(id: number, job: Job): void {
    const sequence = new Sequence(id, job, this.machinery.model);
    this.sequences.set(id, sequence);
    this.scheduler.add(sequence);
    this.working ??= this.work();
  }

  /** Ends a job before the next step. */
  stop(id: number): void {
    const sequence = this.sequences.get(id);
    if (sequence) this.stopped.push(sequence);
  }

  clear(): void {
    this.table.clear();
  }

  async close(): Promise<void> {
    for (const id of this.sequences.keys()) this.stop(id);
    await this.working;
    await this.machinery.cache.close();
    await this.machinery.network.close();
    this.machinery.checkpoint.close();
  }

  private async work(): Promise<void> {
    for (;;) {
      // Lets in the commands that arrived during the last step.
      await setImmediate();
      for (const sequence of this.stopped.splice(0)) this.finish(sequence);
      const chunks = this.scheduler.next();
      if (!chunks.length) break;
      await this.step(chunks);
    }
    this.working = undefined;
  }

  private async step(chunks: Chunk[]): Promise<void> {
    const lengths = chunks.map(({ sequence }) => sequence.ids.length);
    try {
      await runStep(chunks, this.machinery);
    } catch (error) {
      for (const { sequence } of chunks) sequence.outcome = new Error(messageOf(error));
    }
    for (const [index, chunk] of chunks.entries()) {
      const { sequence } = chunk;
      if (!(sequence.outcome instanceof Error)) sequence.advance(confirmed(chunk), this.table);
      for (const token of sequence.ids.slice(lengths[index]))
        this.emit({ type: "token", id: sequence.id, token });
      if (sequence.outcome || !sequence.pending) this.finish(sequence);
    }
  }

  private finish(sequence: Sequence): void {
    const { id, outcome } = sequence;
    if (!this.sequences.delete(id)) return;
    this.scheduler.remove(sequence);
    if (outcome instanceof Error) this.emit({ type: "failed", id, message: outcome.message });
    else this.emit({ type: "done", id, result: sequence.result() });
  }
}
