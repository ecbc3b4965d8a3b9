/** The whole state of a training run in one safetensors file, from which it carries on to the same result. */
import { existsSync } from "node:fs";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { SafetensorsFile, writeSafetensors } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import type { Moments } from "./optimiser";
import type { Workspace } from "./workspace";

const [KIND, VERSION] = ["sae-checkpoint", 1];
const INTERVAL_MS = 60_000;

/** What a run knows besides its weights and momenta. Its random draws are made again from the seed. */
interface TrainingState extends Moments {
  /** For each latent, the step at which it last fired. */
  lastFired: number[];
  /** Summed over the current epoch so far. */
  squaredError: number;
}

function arraysOf(space: Workspace): [string, Float32Array][] {
  return (["weights", "momenta"] as const).flatMap((part) =>
    Object.entries(space[part]).map(([name, data]): [string, Float32Array] => [`${part}.${name}`, data]),
  );
}

function saveCheckpoint(path: string, key: string, space: Workspace, state: TrainingState): void {
  const arrays = arraysOf(space);
  const tensors = Object.fromEntries(arrays.map(([name, data]) => [name, { shape: [data.length], data }]));
  const text = JSON.stringify(state);
  writeSafetensors(path, tensors, {
    ...stamp(KIND, VERSION),
    key,
    state: text,
    hash: hashValue([arrays, text]),
  });
}

function loadCheckpoint(path: string, key: string, space: Workspace): TrainingState {
  const file = new SafetensorsFile(path);
  try {
    const { metadata } = file;
    checkStamp(path, metadata, KIND, VERSION);
    if (metadata.key !== key) {
      throw new UsageError(
        `${path} is from a run with other activations or settings. Delete it, or name another.`,
      );
    }
    const arrays = arraysOf(space);
    for (const [name, data] of arrays) data.set(file.read(name).data.subarray(0, data.length));
    if (metadata.hash !== hashValue([arrays, metadata.state])) {
      throw new Error(`${path} is damaged: it does not match its hash. Delete it to train from the start.`);
    }
    return JSON.parse(metadata.state) as TrainingState;
  } finally {
    file.close();
  }
}

/**
 * The state to train from: that of the file, which then fills the workspace too, or else a fresh one. `run` is
 * all that the result depends on. `keep` saves the state, if a minute has passed or if told to do so now.
 */
export function openCheckpoint(
  path: string | undefined,
  run: unknown,
  space: Workspace,
): { state: TrainingState; keep(when: { now?: boolean }): void } {
  const fresh = {
    step: 0,
    squares: {},
    lastFired: new Array<number>(space.latents).fill(0),
    squaredError: 0,
  };
  if (path === undefined) return { state: fresh, keep() {} };
  const key = hashValue(run);
  // At once, so that a path that cannot be written fails before any work is done.
  if (!existsSync(path)) saveCheckpoint(path, key, space, fresh);
  const state = loadCheckpoint(path, key, space);
  let savedAt = Date.now();
  return {
    state,
    keep({ now }) {
      if (!now && Date.now() - savedAt < INTERVAL_MS) return;
      saveCheckpoint(path, key, space, state);
      savedAt = Date.now();
    },
  };
}
