/** From one number for each task to a claim with its departures, its checks and its verdict. */
import { type Claim, type Hypothesis, judgeClaim, untestableClaim } from "../../experiment";
import { type Bounds, correctedLevel, detectableEffect, meanInterval, standardDeviation } from "../../stats";
import { formatCount } from "../../view/format";
import { FEWEST_TASKS } from "./hypotheses";
import type { Sample } from "./observe";
import type { Condition } from "./stimuli";

export const PRIMARY = 3;

const DEPARTURES = [
  "The paper used Qwen3.5-4B in bfloat16.",
  "The tasks, the system prompt and the messages are our own, written to the paper's description.",
  "The paper does not give its sampling settings, its entropy baseline or its rule for abandonment; ours are our own.",
];
const SUPPLIED =
  "The failed attempts were written for the model, and the message follows them whatever its entropy. In the paper the agent's own collapse triggers it.";
const PROBES =
  "The probes are trained on a few hundred model-written stories; the paper's had 10,000 by people.";

interface Finding {
  byTask: number[];
  unit: string;
  conditions: Condition[];
  evidence: string[];
  bounds?: Bounds;
  /** Why it cannot be tested, if it cannot. */
  obstacle?: string;
  reason?: string;
}

export function tooFew(sample: Sample, usable: number): string | undefined {
  const fired = new Set(sample.episodes.filter(({ branched }) => branched).map(({ item }) => item)).size;
  if (sample.protocol === "trigger" && fired < FEWEST_TASKS) {
    return `The trigger fired in ${fired} of ${formatCount(sample.tasks.length, "task")}, and a claim needs ${FEWEST_TASKS}.`;
  }
  return usable < FEWEST_TASKS
    ? `It could be measured in ${formatCount(usable, "task")}, and needs ${FEWEST_TASKS}.`
    : undefined;
}

export function judged(sample: Sample, hypothesis: Hypothesis, finding: Finding): Claim {
  const { byTask, unit, conditions, evidence, bounds = [-1, 1], reason } = finding;
  const departures = [
    ...(sample.protocol === "supplied" ? [SUPPLIED] : []),
    ...DEPARTURES,
    ...(hypothesis.id.startsWith("state") ? [PROBES] : []),
  ];
  const obstacle = finding.obstacle ?? tooFew(sample, byTask.length);
  if (obstacle) return untestableClaim({ ...hypothesis, departures }, obstacle);
  const level = hypothesis.primary ? correctedLevel(PRIMARY) : 0.95;
  const [n, sd] = [byTask.length, standardDeviation(byTask)];
  const detectable = sd > 1e-9 ? detectableEffect({ sd, items: n }, { level }) : undefined;
  const measured = { ...meanInterval(byTask, { level, bounds }), n, unit, detectable };
  return judgeClaim({ ...hypothesis, departures }, measured, {
    evidence,
    reason,
    filter: sample.filter(...conditions),
  });
}
