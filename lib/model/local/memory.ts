import { totalmem } from "node:os";
import { pageBytes } from "./engine/cache";
import { stateBytes } from "./engine/lanes";
import type { EngineSettings } from "./engine/protocol";
import { attentionBlocks } from "./families/architecture";
import { PAGE_TOKENS } from "./graph/attention";
import { linearBytes, type Target, weightBytes } from "./graph/target";

/** The cache's share of the machine's memory when no budget is given. It fills only as far as needed. */
const CACHE_SHARE = 1 / 6;
/** The longest buffer that Node 20 allows. */
const MAX_BLOCK_BYTES = 2 ** 32;

/** Node, ONNX Runtime, the tokenizer and a step's working memory. */
const RUNTIME_BYTES = 0.4e9;

/** What a step needs on a GPU, beside the weights and the cache. */
export const GPU_WORKING_BYTES = 1e9;
/** A GPU's cache takes its whole size at once: this share of what is left on the card, or this much if that is unknown. */
const GPU_CACHE = { share: 1 / 2, bytes: 1e9 };
/** Drivers bind no more than 2 GB at once, and some only half of that. */
const MAX_GPU_BLOCK_BYTES = 2 ** 30;

/** The share of the cache's room for a recurrent model's states, which are as large as hundreds of tokens. */
const STATE_SHARE = 3 / 4;
/** A running sequence has a state going into a step and one coming out, and is allowed two snapshots. */
const STATES_EACH = { running: 2, snapshots: 2 };

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toPrecision(3)} GB`;

/** The machine's memory, or the container's if that is less. */
function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

type Layout = Omit<Target, "revision">;

/** The most memory that loading takes. Each matrix is there twice while ONNX Runtime repacks it. */
export function peakBytes(target: Layout): number {
  return weightBytes(target) + linearBytes(target).reduce((a, b) => Math.max(a, b)) + RUNTIME_BYTES;
}

export interface MemoryOptions {
  id: string;
  batchSize: number;
  memoryBudget?: number;
  /** The bytes that are free on the GPU, if one is used and that is known. */
  gpuMemory?: number;
}

function checkFits(target: Layout, { id, memoryBudget, gpuMemory }: MemoryOptions): void {
  const page = pageBytes(target.model);
  const limits: [has: string, bytes: number | undefined, needed: (target: Layout) => number][] = [
    ["this machine has", machineMemory(), peakBytes],
    ["the memory budget is", memoryBudget, (target) => weightBytes(target) + page],
    ["the GPU has", gpuMemory, (target) => weightBytes(target) + GPU_WORKING_BYTES + page],
  ];
  const passed = (target: Layout) => limits.find(([, bytes = Infinity, needed]) => needed(target) > bytes);
  const limit = passed(target);
  if (!limit) return;
  const [has, bytes, needed] = limit;
  const smaller = (["q8", "q4"] as const).find((precision) => !passed({ ...target, precision }));
  throw new Error(
    `${id} is too large for memory: it needs ${gigabytes(needed(target))} at precision ${target.precision}, ` +
      `and ${has} ${gigabytes(bytes!)}. ` +
      (smaller ? `Precision ${smaller} would fit.` : "Use a smaller model, or a server (--base-url)."),
  );
}

/** Refuses a model that does not fit, and shares out the rest of the memory. */
export function planMemory(
  target: Layout,
  options: MemoryOptions,
): Pick<EngineSettings, "batchSize" | "cachePages" | "snapshots"> {
  checkFits(target, options);
  const { batchSize, memoryBudget, gpuMemory } = options;
  const { model, gpu, halfCache } = target;
  const limit = Math.min(machineMemory(), memoryBudget ?? Infinity);
  const weights = weightBytes(target);
  const page = pageBytes(model) / (halfCache ? 2 : 1);
  const room = memoryBudget
    ? limit - weights
    : Math.min(limit * CACHE_SHARE, (limit - peakBytes(target)) / 2);
  const onCard = gpuMemory ? (gpuMemory - weights - GPU_WORKING_BYTES) * GPU_CACHE.share : GPU_CACHE.bytes;
  const mostBytes = (gpu ? MAX_GPU_BLOCK_BYTES : MAX_BLOCK_BYTES) * attentionBlocks(model).length;
  const pagesIn = (bytes: number): number => {
    const fitting = Math.floor(Math.min(gpu && !memoryBudget ? onCard : bytes, mostBytes) / page);
    return Math.max(1, Math.min(fitting, batchSize * Math.ceil(model.context / PAGE_TOKENS)));
  };
  if (!model.recurrence) return { batchSize, cachePages: pagesIn(room) };

  // Recurrent states stay in main memory, even beside a GPU.
  const each = (STATES_EACH.running + STATES_EACH.snapshots) * stateBytes(model);
  const sequences = Math.max(1, Math.floor((room * STATE_SHARE) / each));
  return {
    batchSize: Math.min(batchSize, sequences),
    cachePages: pagesIn(room * (1 - STATE_SHARE)),
    snapshots: STATES_EACH.snapshots * Math.min(sequences, Math.max(batchSize, 16)),
  };
}
