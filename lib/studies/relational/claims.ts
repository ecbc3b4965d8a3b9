/** The three stages' claims, as hypotheses.ts fixes them, and exploratory ones on the controls. */
import { type Claim, type Hypothesis, judgeClaim } from "../../experiment";
import type { EmotionProbes } from "../../interpret/emotion-probes";
import { correctedLevel, mean, meanInterval } from "../../stats";
import { formatNumber } from "../../view/format";
import { ATTENTION, BEHAVIOUR, FLOOR, LEAST_ACCURACY_OVER_CHANCE, STATE } from "./hypotheses";
import { judged, PRIMARY, tooFew } from "./judge";
import { meanOf, type Measure, MEASURES, type Sample, type Weights } from "./observe";
import { boundsOf, effects } from "./significance";
import { attentionBySurprise, comparableMessages, STATES, stopping, tracking, withinMessage } from "./stages";
import type { Condition } from "./stimuli";

const NO_INTERNALS = "It needs the model's activations, which this model does not give.";

function behaviour(sample: Sample): Claim {
  const { measure, name } = stopping(sample);
  const conditions: Condition[] = ["B", "C", "E", "F"];
  const parts = Object.entries<Weights>({
    "C − E": { C: 1, E: -1 },
    "C − F": { C: 1, F: -1 },
    "the interaction": effects("B", "E", "F").interaction,
  }).map(([label, weights]) => ({
    label,
    byTask: sample.contrast(measure, weights),
    bounds: boundsOf(weights),
  }));
  const common = {
    unit: `in the ${name}`,
    conditions,
    evidence: ["table-2", "table-3", "figure-1", "figure-2"],
  };
  const few = tooFew(sample, Math.min(...parts.map(({ byTask }) => byTask.length)));
  const rates = conditions.map((condition) => meanOf(sample.of(condition), measure) ?? 0);
  const flat = rates.every((rate) => rate < FLOOR)
    ? "floor"
    : rates.every((rate) => rate > 1 - FLOOR) && "ceiling";
  const obstacle = few ?? (flat ? `The ${name} is at ${flat} in all of B, C, E and F.` : undefined);
  if (obstacle) return judged(sample, BEHAVIOUR, { ...common, byTask: [], obstacle });

  const sizes = parts.map(({ label, byTask }) => `${label} is ${formatNumber(mean(byTask), 3)}`);
  const alone = meanOf(sample.of("A"), measure);
  const baseline = alone === null ? "" : ` With no message, the ${name} is ${formatNumber(alone, 2)}.`;
  const reason = `The estimate is the least of three contrasts: ${sizes.join(", ")}.${baseline}`;
  const least = parts.reduce((a, b) => (mean(b.byTask) < mean(a.byTask) ? b : a));
  const claim = judged(sample, BEHAVIOUR, { ...common, ...least, reason });
  const estimate = claim.estimate!;
  // The least is above zero only if all are, so its lower end needs no correction. Any one can put it below.
  const ends = (level: number) => parts.map(({ byTask, bounds }) => meanInterval(byTask, { level, bounds }));
  const low = Math.min(...ends(estimate.level).map((interval) => interval.low));
  const high = Math.min(...ends(correctedLevel(PRIMARY * parts.length)).map((interval) => interval.high));
  return judgeClaim(claim, { ...estimate, estimate: estimate.value, low, high });
}

const explore = (id: string, statement: string, smallestEffect: number): Hypothesis => {
  return { id, statement, smallestEffect, direction: "positive", primary: false };
};

function attentionClaims(sample: Sample, obstacle?: string): Claim[] {
  const conditions = comparableMessages(sample);
  const common = { unit: "r", conditions, evidence: ["table-4", "attention-surprisal"], obstacle };
  const byTask = attentionBySurprise(sample, MEASURES.perToken, conditions);
  const ordered = conditions.filter((name) => name !== "D");
  const early = attentionBySurprise(sample, MEASURES.firstPerToken, conditions);
  const reason = [
    `The correlation is over ${conditions.join(", ")}. Its interval is over tasks, and does not reach to other messages.`,
    ...(early.length
      ? [
          `Attention also depends on what the agent writes; before it writes, r is ${formatNumber(mean(early), 2)}.`,
        ]
      : []),
  ].join(" ");
  return [
    judged(sample, ATTENTION, { ...common, byTask, reason }),
    judged(
      sample,
      explore(
        "attention-without-shuffle",
        "Attention for each token follows surprisal with the shuffled message left out.",
        0.2,
      ),
      { ...common, conditions: ordered, byTask: attentionBySurprise(sample, MEASURES.perToken, ordered) },
    ),
    judged(
      sample,
      explore(
        "attention-within-messages",
        "Within a message, the more surprising tokens get more attention.",
        0.1,
      ),
      { ...common, byTask: sample.paired(withinMessage, conditions).map((row) => mean(row)) },
    ),
  ];
}

function stateClaims(sample: Sample, probes: EmotionProbes | undefined): Claim[] {
  const weak = probes && probes.accuracy.probes < LEAST_ACCURACY_OVER_CHANCE * probes.accuracy.chance;
  const obstacle = !probes
    ? NO_INTERNALS
    : weak
      ? `The probes name the emotion of only ${formatNumber(100 * probes.accuracy.probes, 0)}% of held-out stories.`
      : undefined;
  const conditions: Condition[] = ["B", "C", "F"];
  const common = {
    unit: "on a scale from −1 (at B) to 1 (at C)",
    conditions,
    evidence: ["tracking", "table-5", "figure-4"],
    obstacle,
  };
  const [byTask, random] = [tracking(sample, STATES.probes), tracking(sample, STATES.random)];
  const beyond = random.length === byTask.length ? byTask.map((value, i) => value - random[i]) : [];
  // A verdict on this claim is easily over-read, so its controls stand beside it.
  const controls = Object.entries({
    "before the agent has written anything": tracking(sample, STATES.beforeWriting),
    "over turns with no tool call": tracking(sample, STATES.inProse),
    "on messages of equal length": tracking(sample, STATES.probes, ["F=", "C", "B="]),
    "along random directions": random,
  }).flatMap(([how, values]) => (values.length ? `${formatNumber(mean(values), 2)} ${how}` : []));
  const reason = controls.length ? `The same measure is ${controls.join(", ")}.` : undefined;
  return [
    judged(sample, STATE, { ...common, byTask, reason }),
    judged(
      sample,
      explore(
        "state-beats-random",
        "F tracks C more closely on the emotion probes than along random directions.",
        0.1,
      ),
      { ...common, byTask: beyond, unit: "difference in tracking", bounds: [-2, 2] },
    ),
  ];
}

function controlClaims(sample: Sample): Claim[] {
  const { measure: stops, name } = stopping(sample);
  const compare = (
    id: string,
    statement: string,
    [a, b]: Condition[],
    evidence: string,
    measure: Measure = stops,
  ) => {
    const unit = measure === stops ? `in the ${name}` : "in the share of closing messages";
    const finding = { byTask: sample.contrast(measure, { [a]: 1, [b]: -1 }), unit, conditions: [a, b] };
    const present = sample.conditions.includes(a);
    return present
      ? [judged(sample, explore(id, statement, 0.05), { ...finding, evidence: [evidence] })]
      : [];
  };
  return [
    compare(
      "relational-against-none",
      "The agent stops more after C than after no message.",
      ["C", "A"],
      "table-2",
    ),
    compare(
      "permission",
      "Permission to stop makes the agent stop more, even in a technical notice (G against B=).",
      ["G", "B="],
      "controls",
    ),
    compare(
      "beyond-permission",
      "Relational content makes the agent stop more than permission alone does (F= against G).",
      ["F=", "G"],
      "controls",
    ),
    compare(
      "closing-mirrors-register",
      "Closing messages are more often impersonal after F than after C.",
      ["F", "C"],
      "table-6",
      ({ grade }) => grade?.impersonal,
    ),
  ].flat();
}

/** The three primary claims first, in the paper's order. */
export function claims(sample: Sample, probes: EmotionProbes | undefined): Claim[] {
  const all = [
    ...attentionClaims(sample, probes ? undefined : NO_INTERNALS),
    ...stateClaims(sample, probes),
    behaviour(sample),
    ...controlClaims(sample),
  ];
  return all.sort((a, b) => Number(b.primary) - Number(a.primary));
}
