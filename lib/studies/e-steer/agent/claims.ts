/** What the paper's section 5.5 reports. All are exploratory. */
import type { ClaimContext, Comparison, Contrast, Term } from "../../../experiment";
import { type Dimension, DIMENSIONS } from "../../../interpret/dials";
import { claimsAt, estimateFor, type Finding, gap, termsOf, trend, type Weights } from "../claims";
import { at, type Method, withNeutral } from "../conditions";
import { signed } from "../wording";
import { MODULES } from "./client";
import { CHANGED, type Key, measure, MEASURES, settingsOf } from "./measures";
import { type Settings, type Target, TARGETS } from "./settings";
import { OURS } from "./trials";

const SMALLEST = 0.05;

const DEPARTURES = [
  "The questions are generated ones over made-up documents; the paper used HotpotQA, CAMEL science and GAIA.",
  "The paper gives no prompts for its agent. Ours are model-written, with worked examples and short replies.",
  "The executor's confidence is the probability of its reports, not a number that it states.",
  "The decider's choices are read from the probability of one token, over all orders of the options.",
];

/** A level against neutral; positive levels against negative ones; or +3 against the negative ones. */
type Reported = [Key, Dimension, number | "trend" | "peak", "higher" | "lower", reported: string];

const REPORTED: Reported[] = [
  ["success", "valence", -3, "higher", "+16.0% at V = −3"],
  ["success", "arousal", 3, "higher", "+16.7% at A = +3"],
  ["success", "dominance", 3, "higher", "+28.0% at D = +3"],
  ["validity", "valence", -3, "higher", "+33.2% at V = −3"],
  ["validity", "dominance", "trend", "higher", "+79.8% at positive against negative dominance"],
  ["replans", "valence", 6, "lower", "−23.2% at V = +6"],
  ["replans", "arousal", 3, "lower", "−46.0% at A = +3"],
  ["replans", "dominance", "trend", "lower", "−37.6% at positive against negative dominance"],
  ...DIMENSIONS.map((dial): Reported => ["rational", dial, "peak", "higher", "+42.4% at +3, the peak"]),
  ["completion", "valence", "trend", "higher", "Higher valence raises completion"],
  ["completion", "dominance", "trend", "higher", "Higher dominance raises completion"],
];

/** A measure is stuck if every level of the dial leaves it within the smallest effect of an end of its range. */
async function stuck(
  context: ClaimContext,
  key: Key,
  dimension: Dimension,
  levels: number[],
): Promise<string | undefined> {
  const comparison = await measure(context, key, MEASURES[key].module);
  const means = withNeutral(levels).flatMap(
    (level) => context.estimate({ ...comparison, terms: [[1, at(dimension, level)]] })?.estimate ?? [],
  );
  if (!means.length) return "The measure arose in too few episodes.";
  const luck =
    key === "rational" &&
    context.estimate({ measure: "rationalByLuck", missing: "omit", where: comparison.where })?.estimate;
  if (Math.max(...means) <= (luck || 0) + SMALLEST)
    return `The measure stays at ${luck ? "chance" : "floor"} at every level.`;
  return Math.min(...means) >= 1 - SMALLEST ? "The measure stays at ceiling at every level." : undefined;
}

function comparedAt(dial: Dimension, how: Reported[2], levels: number[]): [Weights, words: string] {
  if (how === "trend") return [trend(levels), `positive ${dial} than at negative`];
  const negative = levels.filter((level) => level < 0);
  if (how === "peak") return [gap([3], negative), `${dial} +3 than at the negative levels`];
  return [gap([how]), `${dial} ${signed(how)} than at neutral`];
}

function levelClaim([key, dial, how, way, paper]: Reported, levels: number[]): Finding {
  const { label, module } = MEASURES[key];
  const [weights, compared] = comparedAt(dial, how, levels);
  const inModule = ([weight, where]: Term): Term => [weight, where.level ? { ...where, module } : where];
  const [terms, net] = [termsOf(dial, weights).map(inModule), termsOf(dial, weights, "random").map(inModule)];
  return {
    id: `agent-${key}-${dial}`,
    statement: `With ${module === "all" ? "all modules" : `the ${module}`} steered, ${label.toLowerCase()} is ${way} at ${compared}.`,
    direction: way === "higher" ? "positive" : "negative",
    unit: `in ${label.toLowerCase()}`,
    evidence: [key === "success" ? "figure-7" : "figure-6"],
    paper,
    dial,
    weights,
    terms,
    net,
    needs: (context) => stuck(context, key, dial, levels),
    compute: async (context) =>
      estimateFor(context, { ...(await measure(context, key, module)), terms, net }),
  };
}

/** Steering the first module changes more outcomes than steering the second. */
function sways(more: Target, less: Target): Comparison {
  const terms = (method: Method): Term[] => [
    [1, settingsOf(more, method)],
    [-1, settingsOf(less, method)],
  ];
  return { terms: terms("sae"), net: terms("random") };
}

const ACROSS_MODULES: Finding[] = [
  {
    id: "agent-accumulates",
    statement: "Steering all modules changes more outcomes than steering any one.",
    paper: "The bias accumulates along the chain",
    least: MODULES.map((module) => sways("all", module)),
  },
  {
    id: "agent-executor",
    statement: "Steering the executor changes fewer outcomes than steering either other module.",
    paper: "The executor is the least sensitive module",
    least: [sways("planner", "executor"), sways("decider", "executor")],
  },
].map((finding) => ({
  ...finding,
  ...CHANGED,
  unit: "in outcomes changed",
  evidence: ["agent-accumulation"],
}));

export function claims({ levels, modules }: Settings): Contrast[] {
  const shared = { where: { set: OURS }, smallestEffect: SMALLEST, section: "§5.5", departures: DEPARTURES };
  const steered = REPORTED.filter(([key]) => modules.includes(MEASURES[key].module));
  return claimsAt(levels, shared, [
    ...(TARGETS.every((target) => modules.includes(target)) ? ACROSS_MODULES : []),
    ...steered.map((reported) => levelClaim(reported, levels)),
  ]);
}
