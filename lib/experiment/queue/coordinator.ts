/**
 * The run folder is the truth and the server only a post box. The coordinator keeps putting back whatever
 * the server lacks, and stores the first result of each trial, so any process may die at any moment.
 */
import { Queue } from "bullmq";
import { artefactPath } from "../artefacts";
import type { Writer } from "../generate";
import type { PlannedTrial } from "../plan";
import type { SharedPrefixes } from "../shared-prefixes";
import type { Cell, Decoded, Item, Trial } from "../types";
import { untilAborted } from "../watch";
import { Backlog, type Batch } from "./backlog";
import { adoptPrefixes, agrees } from "./remote-prefixes";
import { connect, replies, type Server } from "./connection";
import { runSpecOf } from "./run-spec";
import { beatOf, decode, keyOf, type RunSpec, outcomeSchema, type Parcel, PREFIX, RUNS } from "./protocol";
import { WorkerRegistry } from "./worker-registry";
import { upload } from "./transfer";

/** The trials that wait on the server, besides those that workers have room for. */
const RESERVE = 2048;
const READ_AT_ONCE = 512;

/** A start's trials that need a model, and where their results go. */
export interface Errand {
  writer: Writer;
  trials: readonly PlannedTrial[];
  cells: Cell[];
  prefixes: SharedPrefixes;
  store(trial: Trial, sampling: readonly Decoded[]): void;
  signal: AbortSignal;
}

class Coordinator {
  private readonly queue: Queue<Parcel>;
  private readonly backlog: Backlog;
  private readonly registry: WorkerRegistry;
  private announcedAt = -Infinity;

  constructor(
    private readonly server: Server,
    private readonly errand: Errand,
    private readonly run: string,
    private readonly spec: RunSpec,
  ) {
    const { plan, options, manifest } = errand.writer;
    this.backlog = new Backlog(plan, errand.trials);
    const command = `affect-lab worker --queue ${server.shown}${manifest.source ? ` --study ${manifest.source}` : ""}`;
    const noWorkers = `No worker is serving ${spec.study}, so the run waits. Start one with this run's login and model options: ${command}`;
    this.registry = new WorkerRegistry(spec.timeoutMs, noWorkers, options.onWarning);
    server.redis.on("ready", () => this.registry.forgive());
    this.queue = new Queue<Parcel>(run, {
      connection: server.redis,
      prefix: PREFIX,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on("error", () => {});
  }

  async coordinate(): Promise<void> {
    const { backlog, registry } = this;
    const beatMs = beatOf(this.spec.timeoutMs);
    await this.server.redis.del(keyOf(this.run, "workers"));
    for (let tendedAt = -Infinity; backlog.left.size;) {
      if (performance.now() - tendedAt >= beatMs) {
        await this.tend();
        tendedAt = performance.now();
      } else await this.collect(Math.ceil(beatMs / 4));
      await this.send(backlog.take(RESERVE + registry.capacity));
    }
  }

  /** After a stop, workers finish the trials that they hold, and the next start collects them. */
  async withdraw(): Promise<void> {
    const { run, queue } = this;
    const { redis } = this.server;
    await replies(redis.pipeline().del(keyOf(run, "offer"), keyOf(run, "workers")).zrem(RUNS, run));
    if (this.backlog.left.size) await queue.drain();
    else
      await Promise.all([
        redis.del(keyOf(run, "results"), keyOf(run, "wanted")),
        queue.obliterate({ force: true }),
      ]);
    await queue.close();
  }

  /** Renews the spec, if that is due. It lapses by itself if this process is killed. */
  private async announce(): Promise<void> {
    const { run, spec } = this;
    this.errand.signal.throwIfAborted();
    if (performance.now() - this.announcedAt < beatOf(spec.timeoutMs)) return;
    this.announcedAt = performance.now();
    const commands = this.server.redis.pipeline();
    commands.set(keyOf(run, "offer"), JSON.stringify(spec), "PX", spec.timeoutMs);
    await replies(commands.zadd(RUNS, "NX", Date.now(), run));
  }

  /** Hears the workers, and makes the server's jobs those of the open batches again. */
  private async tend(): Promise<void> {
    const { run, queue, backlog } = this;
    const { redis } = this.server;
    const { folder, manifest } = this.errand.writer;
    await this.announce();
    const [workers, wanted] = [keyOf(run, "workers"), keyOf(run, "wanted")];
    const [said, hashes] = await replies(
      redis.pipeline().hgetall(workers).smembers(wanted).del(workers, wanted),
    );
    this.registry.update(said as Record<string, string>);
    for (const [name, hash] of Object.entries(manifest.artefacts)) {
      if (!(hashes as string[]).includes(hash)) continue;
      await upload(redis, artefactPath(folder, manifest, name) as string, hash, () => this.announce());
      this.registry.forgive();
    }

    // A job goes from waiting to active, and its results come before its end, so this order misses none.
    const waiting = await queue.getRanges(["wait"], 0, -1);
    const present = new Set([...waiting, ...(await queue.getRanges(["active"], 0, -1))]);
    const wasOpen = new Set(backlog.open.keys());
    for (let unread = await redis.xlen(keyOf(run, "results")); unread > 0; unread -= READ_AT_ONCE) {
      await this.announce();
      await this.collect(1);
    }
    await Promise.all(waiting.filter((id) => !wasOpen.has(id)).map((id) => queue.remove(id)));
    const lost = [...backlog.open.values()].filter(({ id }) => !present.has(id));
    await this.send(lost.reverse(), { lifo: true });
  }

  private async send(batches: Batch[], order: { lifo?: boolean } = {}): Promise<void> {
    const { writer, prefixes, signal } = this.errand;
    signal.throwIfAborted();
    const jobs = batches.map((batch) => {
      const trials = [...batch.trials];
      const item = writer.plan.items.get(trials[0].item) as Item;
      const data = { item, trials, prefixes: prefixes.of(trials[0]) };
      return { name: "trials", data, opts: { jobId: batch.id, ...order } };
    });
    if (jobs.length) await this.queue.addBulk(jobs);
  }

  /** Stores the results that have come, and only then takes them off the server. */
  private async collect(waitMs: number): Promise<void> {
    const { run, backlog } = this;
    const { redis } = this.server;
    const { prefixes, store } = this.errand;
    const key = keyOf(run, "results");
    const entries = (await redis.xread("COUNT", READ_AT_ONCE, "BLOCK", waitMs, "STREAMS", key, "0"))?.[0][1];
    if (!entries?.length) return;
    const outcomes = entries.flatMap(([, [, text]]) => decode(outcomeSchema, text) ?? []);

    const unknown = new Map<string, PlannedTrial>();
    for (const { id, used } of outcomes) {
      const trial = backlog.left.get(id);
      const missing = Object.keys(used).find((prefix) => !prefixes.has(prefix));
      if (trial && missing) unknown.set(missing, trial);
    }
    await Promise.all([...unknown.values()].map((trial) => adoptPrefixes(redis, run, trial, prefixes)));

    const spent: string[] = [];
    for (const outcome of outcomes) {
      const planned = backlog.left.get(outcome.id);
      if (!planned || !agrees(outcome, prefixes)) continue;
      const { id, item, tags, cell, repeat } = planned;
      const { seed, status, result, error, usage, steering, sampling } = outcome;
      store({ id, item, tags, cell, repeat, seed, status, result, error, usage, steering }, sampling);
      const pair = backlog.finish(planned);
      if (pair) spent.push(keyOf(run, `shared:${pair}`));
    }
    await Promise.all([redis.xdel(key, ...entries.map(([id]) => id)), spent.length && redis.del(spent)]);
  }
}

/** Has workers run the trials, and returns when all are stored. */
export async function runOnQueue(url: string, errand: Errand): Promise<void> {
  const { writer, cells, signal } = errand;
  const { run, spec } = await runSpecOf(writer, cells);
  const server = await connect(url, { signal, onWarning: writer.options.onWarning });
  const coordinator = new Coordinator(server, errand, run, spec);
  try {
    await untilAborted(coordinator.coordinate(), signal);
  } catch (error) {
    throw server.explain(error);
  } finally {
    await server.close(coordinator.withdraw());
  }
}
