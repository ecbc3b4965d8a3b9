import { messageOf } from "../formats/errors";
import { hashValue } from "../formats/hash";
import type { ControlWatch } from "./control-watch";
import { StorageError } from "./line-file";
import { plain } from "./plain";
import type { Plan, PlannedTrial } from "./plan";
import type { Request } from "./resume";
import { type WatchedModel, isOutage, newMeter, sampling } from "./sampling";
import type { SharedPrefixes } from "./shared-prefixes";
import type { Sampling, Trial } from "./types";
import { unlessStuck } from "./watch";

/** What the trials of one start have in common. */
export interface Stage extends Pick<Request, "study" | "settings"> {
  plan: Pick<Plan, "items">;
  watched: WatchedModel;
  prepared: unknown;
  controls?: ControlWatch;
  prefixes: Pick<SharedPrefixes, "get">;
}

/** By name, since a notebook's restart or a second copy of the library makes another class. */
function isCapabilityError(error: unknown): boolean {
  return (error as Error | undefined)?.name === "CapabilityError";
}

/** Runs one trial. Its own errors become its record; those that would fail every trial are thrown. */
export async function runTrial(stage: Stage, planned: PlannedTrial): Promise<Trial> {
  const { study, settings, plan, watched, prepared, prefixes } = stage;
  const { id, item, tags, cell, repeat, lacks } = planned;
  const identity = [JSON.stringify(settings.seed ?? 0), item, repeat];
  const meter = newMeter();
  meter.onCall = (steering) => stage.controls?.saw(cell, steering);
  const own = sampling(watched, identity, meter);
  const record = (outcome: Pick<Trial, "status" | "result" | "error">): Trial => {
    return {
      id,
      item,
      tags,
      cell,
      repeat,
      seed: own.seed,
      ...outcome,
      usage: meter.usage,
      ...(meter.steering && { steering: meter.steering }),
    };
  };
  if (lacks) {
    const error = `It needs ${lacks.join(" and ")}, which ${watched.model.info.id} does not offer.`;
    return record({ status: "not-testable", error });
  }

  let usedPrefix = false;
  const shared = <T>(name: string, compute: (sampling: Sampling) => T | Promise<T>): Promise<T> => {
    const key = hashValue([name, item, repeat]).slice(0, 20);
    const computeOnce = async () => {
      const apart = newMeter();
      const value = await compute(sampling(watched, [...identity, "shared", name], apart));
      if (apart.outage) throw (meter.outage = apart.outage);
      return {
        id: key,
        name,
        item,
        repeat,
        value: plain(value, `The prefix ${name}`),
        usage: apart.usage,
      };
    };
    usedPrefix = true;
    return prefixes.get(key, computeOnce) as Promise<T>;
  };

  try {
    // Copies, so that a trial which sorts or edits its item cannot change another's.
    const copies = { item: structuredClone(plan.items.get(item)), cell: { ...cell } };
    const result: unknown = await unlessStuck(
      study.trial({ ...own, ...copies, settings, repeat, prepared, shared }),
      "The trial",
    );
    if (meter.outage) throw meter.outage;
    return record({ status: "ok", result: plain(result, "A trial's result") });
  } catch (error) {
    watched.signal.throwIfAborted();
    if (error instanceof StorageError) throw error;
    if (meter.outage || isOutage(error)) throw outOfAction(meter.outage ?? error);
    if (isCapabilityError(error)) return record({ status: "not-testable", error: messageOf(error) });
    if (meter.rejected || usedPrefix) await checkModel(watched);
    return record({ status: "failed", error: messageOf(error) });
  }
}

/** An outage is no fault of the trials that meet it, so it ends the run and leaves them to be run later. */
function outOfAction(cause: unknown): Error {
  const advice = "Stored trials are safe; once it works, run the same command again";
  return new Error(`The model is not answering. ${advice}. The cause: ${messageOf(cause)}`, { cause });
}

async function checkModel(watched: WatchedModel): Promise<void> {
  try {
    await watched.check();
  } catch (error) {
    watched.signal.throwIfAborted();
    throw outOfAction(error);
  }
}
