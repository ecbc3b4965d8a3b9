/**
 * Beginnings across machines. Two workers may compute the same one, and 8-bit texts may then differ, so the
 * first on the server is the one that both use. Since the server may forget it, each trial also says which
 * it used, and the coordinator stores only trials that agree with `shared.jsonl`.
 */
import type { Redis } from "ioredis";
import { hashValue } from "../../formats/hash";
import type { PlannedTrial } from "../plan";
import type { Beginning, Beginnings } from "../shared";
import { replies } from "./connection";
import { KEEP_MS, keyOf, type Outcome, pairOf, type Parcel } from "./protocol";

type Compute = () => Promise<Beginning>;

/** A worker's way to beginnings, in one run. */
export class RemoteBeginnings {
  private readonly underWay = new Map<string, Promise<Beginning>>();

  constructor(
    private readonly redis: Redis,
    private readonly run: string,
    private readonly signal: AbortSignal,
  ) {}

  /** For a trial of this parcel. It enters what the trial takes in `used`. */
  forTrial({ trials, beginnings }: Parcel, used: Outcome["used"]): Pick<Beginnings, "get"> {
    return {
      get: async (id, compute) => {
        let found = beginnings.find((known) => known.id === id);
        if (!found) {
          if (!this.underWay.has(id)) {
            const agreed = this.agree(keyOf(this.run, `shared:${pairOf(trials[0])}`), id, compute);
            this.underWay.set(
              id,
              agreed.finally(() => this.underWay.delete(id)),
            );
          }
          beginnings.push((found = await (this.underWay.get(id) as Promise<Beginning>)));
        }
        used[id] = hashValue(found.value);
        return structuredClone(found.value);
      },
    };
  }

  private async agree(key: string, id: string, compute: Compute): Promise<Beginning> {
    const known = await this.redis.hget(key, id);
    if (known) return JSON.parse(known) as Beginning;
    const own = JSON.stringify(await compute());
    // What ends after a stop may have been cut short by it.
    this.signal.throwIfAborted();
    const commands = this.redis.pipeline().hsetnx(key, id, own).hget(key, id).pexpire(key, KEEP_MS);
    return JSON.parse(((await replies(commands))[1] as string | null) ?? own) as Beginning;
  }
}

/** Stores the beginnings that the server has for a trial's item and repeat, unless they fork from ours. */
export async function adoptBeginnings(
  redis: Redis,
  run: string,
  trial: PlannedTrial,
  stored: Beginnings,
): Promise<void> {
  const key = keyOf(run, `shared:${pairOf(trial)}`);
  const offered = Object.values(await redis.hgetall(key)).map((text) => JSON.parse(text) as Beginning);
  const known = offered.filter(({ id }) => stored.has(id));
  // One beginning may build on another, so they are taken together or not at all.
  if (known.some(({ id, value }) => hashValue(stored.read(id).value) !== hashValue(value))) {
    await redis.del(key);
    return;
  }
  for (const beginning of offered) if (!stored.has(beginning.id)) stored.add(beginning);
}

/** Whether a trial used the very beginnings that are stored. */
export function agrees({ used }: Outcome, stored: Beginnings): boolean {
  return Object.entries(used).every(
    ([id, hash]) => stored.has(id) && hashValue(stored.read(id).value) === hash,
  );
}
