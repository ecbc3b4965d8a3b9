import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { messageOf } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { WatchedModel } from "../sampling";
import type { Study } from "../types";
import { untilAborted } from "../watch";
import { briefly, replies } from "./connection";
import { beatOf, keyOf, type RunSpec, type Presence } from "./protocol";
import { WorkerSession } from "./worker-session";
import { download } from "./transfer";

const PRESENCE_MS = 60_000;

/** A connected worker. */
export interface Post extends JobOptions {
  redis: Redis;
  name: string;
  model: Model;
  concurrency: number;
}

/** A run that a worker has accepted. */
export interface Engagement {
  run: string;
  spec: RunSpec;
  study: Study;
  settings: Record<string, unknown>;
}

/** This worker cannot serve this run, though it may serve another. */
export class Refusal extends Error {}

/** Tells a run's coordinator how this worker stands. */
export async function tell({ redis, name }: Post, run: string, presence: Presence): Promise<void> {
  const key = keyOf(run, "workers");
  await replies(redis.pipeline().hset(key, name, JSON.stringify(presence)).pexpire(key, PRESENCE_MS));
}

/** The study's own preparation, with the coordinator's artefacts. A worker never fits one. */
async function prepare(post: Post, engagement: Engagement, signal: AbortSignal): Promise<unknown> {
  const { redis, model, onProgress } = post;
  const { run, spec, study, settings } = engagement;
  const artefact = async (name: string) => {
    if (Object.hasOwn(spec.artefacts, name)) return download(redis, run, spec.artefacts[name], signal);
    throw new Error(`It asks for the artefact ${name}, which the coordinator has not fitted.`);
  };
  try {
    return await study.prepare?.({ model, settings, cells: spec.cells, artefact, onProgress, signal });
  } catch (error) {
    signal.throwIfAborted();
    throw new Refusal(`Its preparation failed: ${messageOf(error)}`);
  }
}

/** Serves a run for as long as it is on offer, and gives the number of trials that it handed in. */
export async function serve(post: Post, engagement: Engagement): Promise<number> {
  const { redis, model, concurrency } = post;
  const { run, spec, study, settings } = engagement;
  const { timeoutMs } = spec;
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const withdrawn = new Error("The run is no longer on offer.");
  let offered = true;
  let session: WorkerSession | undefined;

  async function beat(): Promise<void> {
    for (;;) {
      if (offered) await tell(post, run, { state: "serving", concurrency });
      await sleep(beatOf(timeoutMs), undefined, { signal });
      await session?.renew();
      offered = Boolean(await redis.exists(keyOf(run, "offer")));
      signal.throwIfAborted();
      if (!offered && !session) throw withdrawn;
    }
  }

  async function work(): Promise<number> {
    const prepared = await prepare(post, engagement, signal);
    signal.throwIfAborted();
    const stage = { study, settings, prepared, watched: new WatchedModel(model, signal) };
    session = new WorkerSession(redis, stage, { run, timeoutMs, concurrency, stop });
    await session.work(() => offered);
    return session.done;
  }

  try {
    beat().catch((error) => stop.abort(error));
    return await untilAborted(untilAborted(work(), signal), post.signal);
  } catch (error) {
    if (error === withdrawn) return 0;
    throw error;
  } finally {
    stop.abort();
    await briefly(redis, session?.close());
  }
}
