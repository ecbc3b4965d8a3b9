import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { messageOf, UsageError } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { DEFAULT_CONCURRENCY } from "../options";
import type { Study } from "../types";
import { untilAborted } from "../watch";
import { awayFor, connect } from "./connection";
import { identityOf } from "./identity";
import { acceptRunSpec } from "./run-spec";
import { decode, keyOf, runSpecSchema, PROTOCOL, RUNS } from "./protocol";
import { type Engagement, type Post, Refusal, serve, tell } from "./serve";

const POLL_MS = 250;

export interface WorkerOptions extends JobOptions {
  model: Model;
  /** The only code that this worker runs. A run picks one by its name. */
  studies: readonly Study[];
  /** How many trials are under way at once; 64 by default. */
  concurrency?: number;
  /** Returns after this long without a run to serve, or rejects after as long without the server; never by default. */
  idleSeconds?: number;
  /** Hears when it begins and ends a run. */
  onStatus?: (message: string) => void;
}

/** The specs on the server by their runs' ids, oldest first. */
async function readRunSpecs(redis: Redis): Promise<Map<string, string>> {
  const specs = new Map<string, string>();
  for (const run of await redis.zrange(RUNS, "0", "-1")) {
    const text = await redis.get(keyOf(run, "offer"));
    if (text) specs.set(run, text);
    else await redis.zrem(RUNS, run);
  }
  return specs;
}

/** Throws a `Refusal` unless the worker has the spec's study, and everything else the same. */
async function engage(run: string, text: string, identities: Map<Study, unknown>): Promise<Engagement> {
  const spec = decode(runSpecSchema, text);
  if (!spec) {
    const { protocol = 0 } = decode(z.object({ protocol: z.number() }), text) ?? {};
    if (protocol <= PROTOCOL) throw new Refusal("Its offer on the server cannot be read.");
    throw new Refusal(
      `It has queue format ${protocol}, but the worker reads ${PROTOCOL}. Update affect-lab.`,
    );
  }
  const study = [...identities.keys()].find(({ name }) => name === spec.study);
  if (!study) throw new Refusal(`The worker has no study ${spec.study}. Give it the file with --study.`);
  try {
    return { run, spec, study, settings: await acceptRunSpec(spec, study, identities.get(study)) };
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
}

/** Serves the runs on a queue, one at a time, until it is stopped or has been idle for long enough. */
export async function runWorker(url: string, options: WorkerOptions): Promise<void> {
  const { model, studies, concurrency = DEFAULT_CONCURRENCY, idleSeconds = Infinity } = options;
  const { onProgress, onStatus, onWarning } = options;
  await model.connect?.(options.signal);
  const identities = new Map(studies.map((study) => [study, identityOf(study, model.info)]));
  const server = await connect(url, options);
  const { redis } = server;
  const signal = AbortSignal.any([options.signal ?? [], awayFor(server, idleSeconds)].flat());
  const post: Post = { redis, name: `${hostname()}-${process.pid}`, model, concurrency, onProgress, signal };
  const refused = new Map<string, string>();
  let [lastRefusal, served] = ["", false];
  let current: string | undefined;
  let idleSince = performance.now();

  async function attend(run: string, text: string): Promise<void> {
    try {
      const engagement = await engage(run, text, identities);
      const { name } = engagement.study;
      onStatus?.(`Serving ${name}.`);
      current = run;
      const done = await serve(post, engagement);
      onStatus?.(`Ran ${done.toLocaleString("en-US")} trials of ${name}. Waiting for a run.`);
      [served, idleSince] = [true, performance.now()];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.set(run, (lastRefusal = error.message));
      onWarning?.(`Refusing a run: ${error.message}`);
    }
    current = undefined;
  }

  /** The oldest run that has not been refused. A run that is offered anew is considered anew. */
  async function nextRunSpec(): Promise<[string, string] | undefined> {
    const specs = await readRunSpecs(redis);
    for (const [run, why] of refused) {
      if (specs.has(run)) await tell(post, run, { state: "refusing", why });
      else refused.delete(run);
    }
    return [...specs].find(([run]) => !refused.has(run));
  }

  let why: string | undefined;
  try {
    onStatus?.(`The worker ${post.name} has ${model.info.id}, and waits for a run on ${server.shown}.`);
    for (;;) {
      const found = await untilAborted(nextRunSpec(), signal);
      if (found) await attend(...found);
      else if (performance.now() - idleSince >= idleSeconds * 1000) break;
      else await sleep(POLL_MS, undefined, { signal });
    }
  } catch (error) {
    signal.throwIfAborted();
    const explained = server.explain(error);
    why = messageOf(explained);
    throw explained;
  } finally {
    await server.close(current ? tell(post, current, { state: "left", why }) : undefined);
  }
  if (lastRefusal && !served) throw new UsageError(`The worker refused every run on offer: ${lastRefusal}`);
}
