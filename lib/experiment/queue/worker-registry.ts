import { decode, presenceSchema } from "./protocol";

/** A run may wait this long for its first worker before the user is told. */
const PATIENCE_MS = 5_000;

/** A coordinator's knowledge of its workers, by its own clock. It warns once of each change for the worse. */
export class WorkerRegistry {
  private readonly serving = new Map<string, { concurrency: number; heardAt: number }>();
  private readonly told = new Set<string>();
  private servedAt = performance.now();
  private toldEmpty = false;

  constructor(
    private readonly timeoutMs: number,
    private readonly noWorkers: string,
    private readonly warn: (message: string) => void = () => {},
  ) {}

  /** How many trials the workers run at once. */
  get capacity(): number {
    return [...this.serving.values()].reduce((total, { concurrency }) => total + concurrency, 0);
  }

  /** After the server was away, silence is no worker's fault. */
  forgive(): void {
    this.servedAt = performance.now();
    for (const worker of this.serving.values()) worker.heardAt = this.servedAt;
  }

  /** Takes what workers have said since the last call, by their names. */
  update(said: Record<string, string>): void {
    const now = performance.now();
    for (const [name, text] of Object.entries(said)) {
      const presence = decode(presenceSchema, text);
      if (presence?.state === "serving") {
        this.serving.set(name, { concurrency: presence.concurrency, heardAt: now });
      } else if (presence) {
        this.serving.delete(name);
        const what = presence.state === "left" ? "has stopped" : "refuses this run";
        const message = `The worker ${name} ${what}: ${presence.why}`;
        if (presence.why && !this.told.has(message)) this.warn(message);
        this.told.add(message);
      }
    }
    for (const [name, { heardAt }] of this.serving) {
      if (now - heardAt <= this.timeoutMs) continue;
      this.serving.delete(name);
      this.warn(`The worker ${name} has gone silent. Its unfinished trials go to other workers.`);
    }
    if (this.serving.size) [this.servedAt, this.toldEmpty] = [now, false];
    else if (!this.toldEmpty && now - this.servedAt > Math.min(PATIENCE_MS, this.timeoutMs)) {
      this.toldEmpty = true;
      this.warn(this.noWorkers);
    }
  }
}
