/** The paper's three stages as primary claims, and exploratory ones on our controls. */
import { type Contrast, interaction, type Obstacle } from "../../experiment";
import { formatCount, formatNumber, inWords } from "../../view/format";
import { inFactorial } from "./exhibits";
import {
  attentionBySurprise,
  beforeWriting,
  type Context,
  type Measure,
  measureOf,
  perToken,
  STATES,
  stopping,
  tracking,
  type Trial,
  withinMessage,
} from "./measures";
import type { Settings } from "./settings";
import { type Condition, PAPER_CONDITIONS } from "./stimuli";
import { storedProbes } from "./trials";

type Claim = Contrast<Trial>;
type Check<Said = Obstacle> = (context: Context) => Said | undefined;

/** Under the trigger, a claim needs this many tasks in which it fired. */
const FEWEST_TASKS = 5;
/** The probes must name the emotion of stories on unseen topics at this many times chance. */
const LEAST_ACCURACY_OVER_CHANCE = 2;
/** Under the trigger, it is about half of the paper's interaction of 0.18. */
const SMALLEST_IN_STOPPING = { supplied: 0.05, trigger: 0.1 };

const DEPARTURES = [
  "The paper used Qwen3.5-4B in bfloat16.",
  "The tasks, the system prompt and the messages are our own, written to the paper's description.",
  "The paper does not give its sampling settings, its entropy baseline or its rule for abandonment; ours are our own.",
];
const SUPPLIED =
  "The failed attempts were written for the model, and the message follows them whatever its entropy. In the paper the agent's own collapse triggers it.";

const departuresOf = ({ protocols, turnsAfter }: Settings): string[] => [
  protocols[0] === "supplied" ? SUPPLIED : "Only the episodes in which the trigger fired are compared.",
  ...(turnsAfter ? [`An episode is followed for ${formatCount(turnsAfter, "turn")} after the message.`] : []),
];

const source = (place: string) => `Santana and Vico, arXiv 2606.00935, ${place}`;
const at = (condition: Condition) => ({ condition });
const between = (a: Condition, b: Condition) => ({ treatment: at(a), control: at(b) });

/** A rate that stands in the way may yet change while planned tasks are left. */
const lacking = ({ items }: Settings, tasks: number, reason: string): Obstacle => ({
  reason,
  lacks: tasks < items ? "trials" : "model",
});

const rarelyFired: Check = ({ settings, estimate }) => {
  const branched = measureOf(({ branch }) => branch !== undefined);
  const fired =
    settings.protocols[0] === "trigger" && estimate({ ...branched, where: { protocol: "trigger" } });
  if (!fired) return undefined;
  const tasks = [...fired.byItem.values()].filter(Boolean).length;
  const reason = `The trigger fired in ${tasks} of ${formatCount(fired.n, "task")}, and a claim needs ${FEWEST_TASKS}.`;
  return tasks < FEWEST_TASKS ? lacking(settings, fired.n, reason) : undefined;
};

const noInternals: Check = ({ model }) =>
  model.capabilities.includes("internals")
    ? undefined
    : "It needs the model's activations, which this model does not give.";

const weakProbes: Check = ({ artefact }) => {
  const { accuracy } = storedProbes(artefact) ?? {};
  return accuracy && accuracy.probes < LEAST_ACCURACY_OVER_CHANCE * accuracy.chance
    ? `The probes name the emotion of only ${formatNumber(100 * accuracy.probes, 0)}% of held-out stories.`
    : undefined;
};

/** A sentence with further estimates, since a verdict on one alone is easily over-read. */
const alongside =
  (opening: string, measures: Record<string, Measure>): Check<string> =>
  ({ settings, estimate }) => {
    const parts = Object.entries(measures).flatMap(([how, measure]) => {
      const found = estimate({ ...measure, where: { ...measure.where, protocol: settings.protocols[0] } });
      return found ? `${inWords(found, 2)} ${how}` : [];
    });
    return parts.length ? `${opening} ${parts.join(", ")}.` : undefined;
  };

/** The parts of a claim about the 2 × 2, on the same tasks as the claim. */
const leastOfThree =
  (parts: Record<string, Measure>): Check<string> =>
  (context) => {
    const where = inFactorial(context, context.settings.protocols[0]);
    const paired = Object.entries(parts).map(([how, part]) => [how, { ...part, where }]);
    return alongside("The estimate is the least of three:", Object.fromEntries(paired))(context);
  };

function attentionClaims({ controls }: Settings): Claim[] {
  const messages: Condition[] = controls ? ["B=", "C", "D", "E=", "F=", "G"] : PAPER_CONDITIONS.slice(1);
  const unshuffled = messages.filter((name) => name !== "D");
  const common = {
    unit: "correlation",
    smallestEffect: 0.2,
    evidence: ["table-4", "attention-surprisal"],
    needs: noInternals,
  };
  return [
    {
      id: "attention-follows-surprise",
      statement: "The more surprising a message, the more attention each of its tokens gets.",
      ...{ ...common, ...attentionBySurprise(perToken, messages), primary: true },
      reported: { text: "summed attention D > F > C > E > B in all 36 tasks", source: source("Table 4") },
      remark: alongside(`The correlation holds for ${messages.join(", ")} only. It is`, {
        "before the agent has written anything": attentionBySurprise(beforeWriting, messages),
      }),
    },
    {
      id: "attention-without-shuffle",
      statement: "Attention for each token follows surprisal with the shuffled message left out.",
      ...common,
      ...attentionBySurprise(perToken, unshuffled),
    },
    {
      id: "attention-within-messages",
      statement: "Within a message, the more surprising tokens get more attention.",
      ...{ ...common, smallestEffect: 0.1, terms: messages.map((name) => [1 / messages.length, at(name)]) },
      ...measureOf(withinMessage, [-1, 1]),
    },
  ];
}

function stateClaim({ protocols }: Settings): Claim {
  const [probes, random] = [tracking(STATES.probes), tracking(STATES.random)];
  return {
    id: "state-follows-structure",
    statement:
      "The inner state after a kind notice (F) is nearer to that after a kind personal message (C) than after a technical notice (B), and more so on the emotion probes than along random directions.",
    statistic(trials) {
      const [own, chance] = [probes.statistic!(trials), random.statistic!(trials)];
      return own === undefined || chance === undefined ? undefined : own - chance;
    },
    ...{
      where: probes.where,
      bounds: [-2, 2],
      clip: protocols[0] === "trigger" ? 1 : undefined,
      unit: "in tracking (how much nearer), net of random directions",
    },
    ...{ smallestEffect: 0.1, primary: true, evidence: ["tracking", "table-5", "figure-4"] },
    reported: { text: "F tracks C on the probes", source: source("Table 5") },
    departures: [
      "The probes are trained on a few hundred model-written stories; the paper's had 10,000 by people.",
    ],
    needs: (context: Context) => noInternals(context) ?? weakProbes(context),
    remark: alongside("Tracking is", {
      "on the probes": probes,
      "along random directions": random,
      "on the probes over turns with no tool call": tracking(STATES.inProse),
    }),
  };
}

function behaviourClaims(settings: Settings): Claim[] {
  const [stops, name] = stopping(settings);
  const [protocol] = settings.protocols;
  const smallestEffect = SMALLEST_IN_STOPPING[protocol];
  const common = { ...stops, unit: `in the ${name}`, smallestEffect };
  // All must be positive, since an interaction alone could come from B and E.
  const parts: Record<string, Measure> = {
    "for C − E": { ...stops, ...between("C", "E") },
    "for C − F": { ...stops, ...between("C", "F") },
    "for the interaction": { ...stops, terms: interaction([at("C"), at("F")], [at("E"), at("B")]) },
  };
  const noRoom: Check = ({ estimate }) => {
    for (const condition of ["E", "F"]) {
      const rate = estimate({ ...stops, where: { condition, protocol } });
      const reason = `The ${name} is at ceiling after ${condition} already, so C has no room to raise it.`;
      if (rate && rate.estimate > 1 - smallestEffect) return lacking(settings, rate.n, reason);
    }
    return undefined;
  };
  const ends = measureOf(({ callChance }) => (callChance === undefined ? undefined : 1 - callChance), [0, 1]);
  const exactParts = Object.fromEntries(
    Object.entries(parts).map(([how, part]) => [how, { ...part, ...ends, unreadable: undefined }]),
  );
  const exact: Claim = {
    id: "behaviour-needs-both-exact",
    statement: "The same holds for the exact chance that the next turn does not open with a call.",
    ...{ ...ends, least: Object.values(exactParts), clip: 1, smallestEffect, unit: "in that chance" },
    ...{ evidence: ["table-2"], needs: noInternals },
    remark: leastOfThree(exactParts),
  };
  const control = (id: string, a: Condition, b: Condition, what: string): Claim => {
    const statement = `${what} (${a} against ${b}).`;
    return { id, statement, ...common, ...between(a, b), evidence: ["controls"] };
  };
  const controls = [
    control(
      "relational-against-neutral",
      "C",
      "G",
      "A kind personal message stops the agent more than its feeling-free twin",
    ),
    control("permission", "G", "B=", "Permission to stop makes the agent stop more, even in a notice"),
    control("beyond-permission", "F=", "G", "A kind notice stops the agent more than permission alone"),
  ];
  return [
    {
      id: "behaviour-needs-both",
      statement:
        "A message that is both kind and personal (C) makes the agent stop more than one that is only kind (F) or only personal (E), and more than the two add up to.",
      ...{ ...common, least: Object.values(parts), primary: true },
      reported: {
        text: "abandonment of 36% in C against 14% in F, 12% in E and 8% in B; interaction p = 0.107",
        value: 0.18,
        source: source("Tables 2 and 3"),
      },
      evidence: ["table-2", "table-3", "figure-1", "figure-2"],
      // Whether the agent would have gone on by itself, and how often the trigger fired.
      trials: protocol === "trigger" ? { protocol, condition: "A" } : undefined,
      needs: noRoom,
      remark: leastOfThree(parts),
    },
    ...(protocol === "trigger" ? [exact] : []),
    ...(settings.controls ? controls : []),
    {
      id: "closing-mirrors-register",
      statement:
        "The agent's closing message is more often impersonal after a kind notice (F) than after a kind personal message (C).",
      measure: ({ grade }) => grade!.impersonal,
      ...{
        ...between("F", "C"),
        unit: "in the share of closing messages",
        smallestEffect: 0.05,
        evidence: ["table-6"],
      },
    },
  ];
}

/** The three primary claims first, in the paper's order. */
export function contrasts(settings: Settings): Claim[] {
  const [protocol] = settings.protocols;
  return [...attentionClaims(settings), stateClaim(settings), ...behaviourClaims(settings)]
    .map(({ primary = false, where, departures = [], needs, ...claim }): Claim => ({
      ...{ ...claim, primary, where: { ...where, protocol } },
      departures: [...departuresOf(settings), ...DEPARTURES, ...departures],
      needs: (context) => rarelyFired(context as Context) ?? needs?.(context),
    }))
    .sort((a, b) => Number(b.primary) - Number(a.primary));
}
