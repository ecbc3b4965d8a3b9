/** Where to steer a model for which no search has been made. */
import type { JobOptions } from "../../formats/progress";
import type { Capture, Model } from "../../model/types";
import { sum } from "../../stats/describe";
import { blockOutputs } from "../blocks";
import type { Contrast } from "./contrasts";
import { mapValues } from "./dials";
import { meanDifference } from "./rank";
import { type Gauge, type TrialPrompt, tryOut } from "./swing";
import type { Screening } from "./types";

const DEPTHS = [0.35, 0.5, 0.62, 0.75];
const STRENGTHS = [0.25, 0.45];
const PROMPTS = 8;

/** The hooks that `chooseBlock` tries, and so needs captured. */
export function candidateHooks(model: Model): string[] {
  const outputs = blockOutputs(model);
  return [...new Set(DEPTHS.map((depth) => outputs[Math.floor(depth * outputs.length)]))];
}

/** Tries mean differences at several depths, which needs no SAE, and takes the block that comes nearest the goals. */
export async function chooseBlock<Name extends string>(
  model: Model,
  gauge: Gauge<Name>,
  { captured, prompts }: { captured: Record<Name, Contrast<Capture>>; prompts: readonly TrialPrompt[] },
  job: JobOptions,
): Promise<{ hook: string; screening: Screening<Name> }> {
  const { id, revision } = model.info;
  const [hooks, names] = [candidateHooks(model), Object.keys(captured) as Name[]];
  const candidates = hooks.flatMap((hook) =>
    names.flatMap((name) => {
      const direction = meanDifference(captured[name], hook);
      return STRENGTHS.map((strength) => ({ source: { model: id, revision, hook }, direction, strength }));
    }),
  );
  const tried = await tryOut(model, gauge, candidates, prompts.slice(0, PROMPTS), {
    ...job,
    task: "Choosing a block: steering",
  });
  const screening = hooks.map((hook) => ({
    hook,
    swings: mapValues(captured, (_, name) =>
      Math.max(
        0,
        ...tried.splice(0, STRENGTHS.length).map(({ swing, fluent }) => (fluent ? swing[name] : 0)),
      ),
    ),
  }));
  const merits = screening.map(({ swings }) => sum(names.map((name) => swings[name] / gauge.goals[name])));
  return { hook: hooks[merits.lastIndexOf(Math.max(...merits))], screening };
}
