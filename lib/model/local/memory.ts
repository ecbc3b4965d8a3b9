import { totalmem } from "node:os";
import { pageBytes } from "./engine/cache";
import { stateBytes } from "./engine/lanes";
import type { EngineSettings } from "./engine/protocol";
import { attentionBlocks } from "./families/architecture";
import { PAGE_TOKENS } from "./graph/attention";
import { type Target, weightBytes } from "./graph/target";

/** The cache's share of the machine's memory when no budget is given. It fills only as far as needed. */
const CACHE_SHARE = 1 / 6;
/** The longest buffer that Node 20 allows. */
const MAX_BLOCK_BYTES = 2 ** 32;

/** On a GPU the cache takes its whole size at once, in memory whose size we cannot ask. */
const GPU_CACHE_BYTES = 1e9;

/** The share of the cache's room for a recurrent model's states, which are as large as hundreds of tokens. */
const STATE_SHARE = 3 / 4;
/** A running sequence has a state going into a step and one coming out, and is allowed two snapshots. */
const STATES_EACH = { running: 2, snapshots: 2 };

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toPrecision(3)} GB`;

/** The machine's memory, or the container's if that is less. */
function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

export interface MemoryOptions {
  id: string;
  batchSize: number;
  memoryBudget?: number;
}

/** Refuses a model whose weights do not fit, and shares out the rest of the memory. */
export function planMemory(
  target: Omit<Target, "revision">,
  { id, batchSize, memoryBudget }: MemoryOptions,
): Pick<EngineSettings, "batchSize" | "cachePages" | "snapshots"> {
  const { model, precision } = target;
  const limit = Math.min(machineMemory(), memoryBudget ?? Infinity);
  const weights = weightBytes(target);
  const page = pageBytes(model);
  if (weights + page > limit) {
    const smaller = (["q8", "q4"] as const).find(
      (precision) => weightBytes({ ...target, precision }) + page <= limit,
    );
    throw new Error(
      `${id} is too large for memory: its weights need ${gigabytes(weights)} at precision ${precision}, and ` +
        `${limit === memoryBudget ? "the memory budget is" : "this machine has"} ${gigabytes(limit)}. ` +
        (smaller ? `Precision ${smaller} would fit.` : "Use a smaller model, or a server (--base-url)."),
    );
  }
  const room = memoryBudget ? limit - weights : Math.min(limit * CACHE_SHARE, (limit - weights) / 2);
  // Recurrent states stay in main memory, so only the pages count against a GPU's.
  const mostBytes = Math.min(
    MAX_BLOCK_BYTES * attentionBlocks(model).length,
    target.gpu && !memoryBudget ? GPU_CACHE_BYTES : Infinity,
  );
  const pagesIn = (bytes: number): number => {
    const fitting = Math.floor(Math.min(bytes, mostBytes) / page);
    return Math.max(1, Math.min(fitting, batchSize * Math.ceil(model.context / PAGE_TOKENS)));
  };
  if (!model.recurrence) return { batchSize, cachePages: pagesIn(room) };

  const each = (STATES_EACH.running + STATES_EACH.snapshots) * stateBytes(model);
  const sequences = Math.max(1, Math.floor((room * STATE_SHARE) / each));
  return {
    batchSize: Math.min(batchSize, sequences),
    cachePages: pagesIn(room * (1 - STATE_SHARE)),
    snapshots: STATES_EACH.snapshots * Math.min(sequences, Math.max(batchSize, 16)),
  };
}
