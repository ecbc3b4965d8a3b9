/**
 * Shared prefixes across machines. Two workers may compute the same one, and 8-bit texts may then differ, so the
 * first on the server is the one that both use. Since the server may forget it, each trial also says which
 * it used, and the coordinator stores only trials that agree with `shared.jsonl`.
 */
import type { Redis } from "ioredis";
import { hashValue } from "../../formats/hash";
import type { PlannedTrial } from "../plan";
import type { SharedPrefix, SharedPrefixes } from "../shared-prefixes";
import { replies } from "./connection";
import { KEEP_MS, keyOf, type Outcome, pairOf, type Parcel } from "./protocol";

type Compute = () => Promise<SharedPrefix>;

/** A worker's way to prefixes, in one run. */
export class RemotePrefixes {
  private readonly underWay = new Map<string, Promise<SharedPrefix>>();

  constructor(
    private readonly redis: Redis,
    private readonly run: string,
    private readonly signal: AbortSignal,
  ) {}

  /** For a trial of this parcel. It enters what the trial takes in `used`. */
  forTrial({ trials, prefixes }: Parcel, used: Outcome["used"]): Pick<SharedPrefixes, "get"> {
    return {
      get: async (id, compute) => {
        let found = prefixes.find((known) => known.id === id);
        if (!found) {
          if (!this.underWay.has(id)) {
            const agreed = this.agree(keyOf(this.run, `shared:${pairOf(trials[0])}`), id, compute);
            this.underWay.set(
              id,
              agreed.finally(() => this.underWay.delete(id)),
            );
          }
          prefixes.push((found = await (this.underWay.get(id) as Promise<SharedPrefix>)));
        }
        used[id] = hashValue(found.value);
        return structuredClone(found.value);
      },
    };
  }

  private async agree(key: string, id: string, compute: Compute): Promise<SharedPrefix> {
    const known = await this.redis.hget(key, id);
    if (known) return JSON.parse(known) as SharedPrefix;
    const own = JSON.stringify(await compute());
    // What ends after a stop may have been cut short by it.
    this.signal.throwIfAborted();
    const commands = this.redis.pipeline().hsetnx(key, id, own).hget(key, id).pexpire(key, KEEP_MS);
    return JSON.parse(((await replies(commands))[1] as string | null) ?? own) as SharedPrefix;
  }
}

/** Stores the prefixes that the server has for a trial's item and repeat, unless they fork from ours. */
export async function adoptPrefixes(
  redis: Redis,
  run: string,
  trial: PlannedTrial,
  stored: SharedPrefixes,
): Promise<void> {
  const key = keyOf(run, `shared:${pairOf(trial)}`);
  const offered = Object.values(await redis.hgetall(key)).map((text) => JSON.parse(text) as SharedPrefix);
  const known = offered.filter(({ id }) => stored.has(id));
  // One prefix may build on another, so they are taken together or not at all.
  if (known.some(({ id, value }) => hashValue(stored.read(id).value) !== hashValue(value))) {
    await redis.del(key);
    return;
  }
  for (const prefix of offered) if (!stored.has(prefix.id)) stored.add(prefix);
}

/** Whether a trial used the very prefixes that are stored. */
export function agrees({ used }: Outcome, stored: SharedPrefixes): boolean {
  return Object.entries(used).every(
    ([id, hash]) => stored.has(id) && hashValue(stored.read(id).value) === hash,
  );
}
