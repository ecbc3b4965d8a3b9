/** Where to steer a model for which no search has been made. */
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { sum } from "../../stats/describe";
import { blockOutputs } from "../blocks";
import type { VadReader } from "../reader";
import { captureContrasts, writtenContrast } from "./contrasts";
import { byDimension } from "./dials";
import { meanDifference } from "./rank";
import type { ContrastPair, TonePrompt } from "./stimuli";
import { GOAL_SWINGS, tryOut } from "./swing";
import { type Dimension, DIMENSIONS } from "./types";

/** For each hook that was tried, each dimension's best swing with fluent text, or 0 if there was none. */
export type Screening = { hook: string; swings: Record<Dimension, number> }[];

const DEPTHS = [0.35, 0.5, 0.62, 0.75];
const STRENGTHS = [0.25, 0.45];
const [PAIRS, PROMPTS] = [24, 8];

/** Tries mean differences at several depths, which needs no SAE, and takes the block that comes nearest our goals. */
export async function chooseBlock(
  model: Model,
  reader: VadReader,
  { pairs, prompts }: { pairs: Record<Dimension, ContrastPair[]>; prompts: readonly TonePrompt[] },
  job: JobOptions,
): Promise<{ hook: string; screening: Screening }> {
  const { id, revision } = model.info;
  const outputs = blockOutputs(model);
  const hooks = [...new Set(DEPTHS.map((depth) => outputs[Math.floor(depth * outputs.length)]))];
  const some = byDimension((dimension) => pairs[dimension].slice(0, PAIRS).map(writtenContrast));
  const captures = await captureContrasts(model, Object.values(some).flat(), hooks, {
    ...job,
    task: "Choosing a block: capturing",
  });
  const captured = byDimension((dimension) => captures.splice(0, some[dimension].length));

  const candidates = hooks.flatMap((hook) =>
    DIMENSIONS.flatMap((dimension) => {
      const direction = meanDifference(captured[dimension], hook);
      return STRENGTHS.map((strength) => ({ source: { model: id, revision, hook }, direction, strength }));
    }),
  );
  const tried = await tryOut(model, reader, candidates, prompts.slice(0, PROMPTS), {
    ...job,
    task: "Choosing a block: steering",
  });
  const screening = hooks.map((hook) => ({
    hook,
    swings: byDimension((dimension) =>
      Math.max(
        0,
        ...tried.splice(0, STRENGTHS.length).map(({ swing, fluent }) => (fluent ? swing[dimension] : 0)),
      ),
    ),
  }));
  const merits = screening.map(({ swings }) =>
    sum(DIMENSIONS.map((name) => swings[name] / GOAL_SWINGS[name])),
  );
  return { hook: hooks[merits.lastIndexOf(Math.max(...merits))], screening };
}
