import { join } from "node:path";
import type { Worker } from "node:worker_threads";
import { startWorker } from "../../onnx/runtime";
import type { Command, EngineSettings, Event, Job, Result } from "./protocol";

export interface RunOptions {
  signal?: AbortSignal;
  /** Receives each token of a reply. Returning true ends the reply there. */
  onToken?: (token: number) => boolean;
}

interface Call extends RunOptions {
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** The caller's end of an engine thread. An idle engine does not keep the process alive. */
export class EngineClient {
  private readonly calls = new Map<number, Call>();
  /** One listener serves each signal, however many thousand calls share it. */
  private readonly watched = new WeakSet<AbortSignal>();
  private readonly exited: Promise<unknown>;
  private nextId = 0;
  private ended?: Error;

  private constructor(private readonly worker: Worker) {
    this.exited = new Promise((resolve) => worker.once("exit", resolve));
    worker.on("message", (event: Event) => this.receive(event));
    worker.on("error", (error: Error) =>
      this.end(new Error(`The engine stopped: ${error.message}`, { cause: error })),
    );
  }

  static async open(settings: EngineSettings, signal?: AbortSignal): Promise<EngineClient> {
    signal?.throwIfAborted();
    const worker = startWorker(join(__dirname, "worker.js"), settings);
    const client = new EngineClient(worker);
    try {
      await new Promise<void>((resolve, reject) => {
        worker.once("error", reject).on("message", (event: Event) => {
          if (event.type === "ready") resolve();
          else if (event.type === "failed" && event.id === undefined) reject(new Error(event.message));
        });
      });
      signal?.throwIfAborted();
    } catch (error) {
      await client.close();
      throw signal?.aborted ? signal.reason : error;
    }
    worker.unref();
    return client;
  }

  run(job: Job, options: RunOptions): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      options.signal?.throwIfAborted();
      if (options.signal) this.watch(options.signal);
      const id = this.nextId++;
      this.send({ type: "start", id, job });
      this.calls.set(id, { ...options, resolve, reject });
      this.worker.ref();
    });
  }

  clear(): void {
    this.send({ type: "clear" });
  }

  async close(): Promise<void> {
    this.end(new Error("The model has been closed"));
    this.worker.ref();
    this.send({ type: "close" });
    await this.exited;
  }

  closeWhenIdle(): void {
    if (this.calls.size) setTimeout(() => this.closeWhenIdle(), 1000).unref();
    else if (!this.ended) void this.close();
  }

  private send(command: Command): void {
    this.worker.postMessage(command);
  }

  private watch(signal: AbortSignal): void {
    if (this.watched.has(signal)) return;
    this.watched.add(signal);
    signal.addEventListener("abort", () => {
      for (const [id, call] of this.calls) if (call.signal === signal) this.abandon(id, signal.reason);
    });
  }

  private abandon(id: number, reason: unknown): void {
    this.send({ type: "stop", id });
    this.take(id)?.reject(reason);
  }

  private take(id: number): Call | undefined {
    const call = this.calls.get(id);
    this.calls.delete(id);
    if (call && !this.calls.size) this.worker.unref();
    return call;
  }

  private receive(event: Event): void {
    if (event.type === "done") this.take(event.id)?.resolve(event.result);
    else if (event.type === "failed" && event.id !== undefined)
      this.take(event.id)?.reject(new Error(event.message));
    else if (event.type === "token") this.receiveToken(event.id, event.token);
  }

  private receiveToken(id: number, token: number): void {
    const call = this.calls.get(id);
    try {
      if (!call?.onToken?.(token)) return;
      call.onToken = undefined;
      this.send({ type: "stop", id });
    } catch (error) {
      this.abandon(id, error);
    }
  }

  private end(error: Error): void {
    this.ended ??= error;
    for (const id of this.calls.keys()) this.take(id)?.reject(error);
  }
}
