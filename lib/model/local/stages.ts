import type { Architecture } from "./families/architecture";

/** The stages of a block, in order. The forward pass can be cut between any two. */
export const STAGES = ["qkv", "mix", "attention-out", "post-norm", "up", "activate", "down"] as const;
export type Stage = (typeof STAGES)[number];

export const STAGES_PER_BLOCK = STAGES.length;

/** How many stages have run once this one has. */
export const cutAfter = (block: number, stage: Stage): number =>
  block * STAGES_PER_BLOCK + STAGES.indexOf(stage) + 1;

/** The number of stages in a whole forward pass. */
export const stageCount = (model: Architecture): number => model.blocks.length * STAGES_PER_BLOCK;

/** A model's graphs, the fastest first, each with the stages of a block that have a switch before them. */
export const GRAINS = {
  block: ["qkv"],
  stage: ["qkv", "attention-out", "up"],
  fine: STAGES,
} satisfies Record<string, readonly Stage[]>;
export type Grain = keyof typeof GRAINS;

export const GRAIN_NAMES = Object.keys(GRAINS) as Grain[];

/** Whether this graph can stop after `cut` stages. */
export const canCut = (grain: Grain, cut: number): boolean =>
  (GRAINS[grain] as readonly Stage[]).includes(STAGES[cut % STAGES_PER_BLOCK]);
