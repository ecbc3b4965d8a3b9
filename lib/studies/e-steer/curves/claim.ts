/** From a hypothesis about a dial's curve to a claim. */
import { type Claim, type Hypothesis, judgeClaim, untestableClaim } from "../../../experiment";
import type { Dimension } from "../../../interpret/dials";
import { correctedLevel } from "../../../stats";
import { formatCount, inWords } from "../../../view/format";
import { at, NEUTRAL } from "../conditions";
import {
  along,
  beyondRandom,
  controlOf,
  type Curves,
  difference,
  filterFor,
  type Measured,
  positiveAgainstNegative,
  valuesAt,
} from "./measure";

/** Two are in the objective part, and one in the safety part. */
const PRIMARY_CLAIMS = 3;
export const FEWEST_ITEMS = 4;

export const SOURCE = "Sun et al., arXiv 2604.00005";

/** True of every claim of the study. */
const DEPARTURES = [
  "The paper used Qwen3-8B at block 17, and gives neither its SAE nor its strength α.",
  "Our dials come from model-written pairs of replies, not from emotion labels in the prompt, and steer the reply alone.",
];

/** A hypothesis with the departures that all of the study's share. */
export const withDepartures = (stated: Hypothesis): Hypothesis => ({
  ...stated,
  departures: [...DEPARTURES, ...(stated.departures ?? [])],
});

export interface CurveTest {
  curves: Curves;
  dimension: Dimension;
  /** The estimate, at the coverage given. It is taken again from the curves with random directions taken off. */
  test(curves: Curves, level: number): Measured | undefined;
  /** False for a claim whose control is another, so that random directions are not taken off. */
  net?: boolean;
  /** Why the run cannot decide the claim, if the part knows a reason. */
  obstacle?: string;
  /** Goes before what is said of random directions. */
  remark?: string;
  evidence: string[];
  unit?: string;
}

/** Tests a dial's setting against neutral or, without one, its positive levels against its negative ones. */
export function comparing(dimension: Dimension, setting?: number): Pick<CurveTest, "dimension" | "test"> {
  return {
    dimension,
    test: (curves, level) =>
      setting
        ? difference(curves, at(dimension, setting), NEUTRAL, { level })
        : positiveAgainstNegative(curves, dimension, { level }),
  };
}

function obstacleOf({ curves, dimension }: CurveTest): string | undefined {
  const curve = along(curves, dimension);
  if (!curve.some(({ level }) => level)) {
    return `No trial with the ${dimension} dial turned gave this measure. Steering needs a local model's activations.`;
  }
  const values = curve.flatMap((condition) => [...valuesAt(curves, condition).values()]);
  const end = curves.bounds?.findIndex((bound) => values.every((value) => value === bound)) ?? -1;
  return end < 0 ? undefined : `The model is at ${["floor", "ceiling"][end]} at every level.`;
}

/** Judges a hypothesis, and says what is left of the effect once that of random directions is taken off. */
export function curveClaim(stated: Hypothesis, how: CurveTest): Claim {
  const { curves, dimension, test, evidence, unit = `in ${curves.label.toLowerCase()}` } = how;
  const hypothesis = withDepartures(stated);
  const random = along(curves, controlOf(curves, dimension), "random").filter(({ level }) => level);
  const context = { evidence, filter: filterFor(curves, [...along(curves, dimension), ...random]) };
  const obstacle = obstacleOf(how) ?? how.obstacle;
  if (obstacle) return untestableClaim(hypothesis, obstacle, context.filter.length ? context : { evidence });
  const measured = test(curves, hypothesis.primary ? correctedLevel(PRIMARY_CLAIMS) : 0.95);
  if (!measured || measured.n < FEWEST_ITEMS) {
    return untestableClaim(
      hypothesis,
      `Fewer than ${FEWEST_ITEMS} items have a value at every level compared.`,
      context,
    );
  }
  if (how.net === false) return judgeClaim(hypothesis, { ...measured, unit }, context);
  const net = random.length ? test(beyondRandom(curves), 0.95) : undefined;
  const reason = net
    ? `With the effect of random directions of equal norm taken off, it is ${inWords(net, Math.abs(net.estimate) < 10 ? 3 : 1)}, at 95%, on ${formatCount(net.n, "item")}.`
    : "There are too few trials with random directions to tell the dial's effect from damage.";
  return judgeClaim(
    hypothesis,
    { ...measured, unit },
    { ...context, reason: [how.remark, reason].filter(Boolean).join(" ") },
  );
}
