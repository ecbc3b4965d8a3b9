/** Whole studies with a planted truth, passed through the estimator, the looks and the verdict rule. */
import { ITEMS_WITHOUT_BOUNDS } from "../../dist/experiment/claims/estimate.js";
import { LOOKS, lastLevel, levelAt } from "../../dist/experiment/claims/looks.js";
import { estimator } from "../../dist/experiment/index.js";
import { PILOT_ITEMS } from "../../dist/experiment/until-decided.js";
import { correctedLevel, normal, seededRandom, verdict } from "../../dist/stats/index.js";
import { allowingForPilot, itemsToFind } from "../../dist/stats/sample-size.js";

const PRIMARIES = 3;
const times = (count, draw) => Array.from({ length: count }, (_, i) => draw(i));
const rate = (repeats, chance, random) =>
  times(repeats, () => random() < chance).filter(Boolean).length / repeats;
const between = (low, high, random) => low + (high - low) * random();
const runaway = (effect, random) => [
  97.5 + effect + between(-20, 20, random),
  random() < 0.05 ? 1000 : between(30, 70, random),
];

/**
 * `draw` gives one item's mean in the treatment and in the control, whose true difference is `effect`. `shared` is
 * a number from 0 to 1 that the items of a cluster have in common. `smallest` is the effect that is planned for.
 */
export const DESIGNS = {
  "yes or no, at 30%": {
    bounds: [0, 1],
    smallest: 0.1,
    draw: (effect, random) => [0.3 + effect, 0.3].map((p) => rate(1, p, random)),
  },
  "yes or no, at 5%": {
    bounds: [0, 1],
    smallest: 0.1,
    draw: (effect, random) => [0.05 + effect, 0.05].map((p) => rate(1, p, random)),
  },
  "95% right, one arm all or nothing by item": {
    bounds: [0, 1],
    smallest: 0.04,
    draw: (effect, random) => [rate(50, 0.95 + effect, random), rate(1, 0.95, random)],
  },
  "yes or no, clusters of 4 that differ in their effect": {
    bounds: [0, 1],
    smallest: 0.15,
    cluster: 4,
    draw: (effect, random, shared) => [0.1 + 0.6 * shared + effect, 0.4].map((p) => rate(1, p, random)),
  },
  "a rating from 1 to 5": {
    bounds: [1, 5],
    smallest: 0.25,
    draw: (effect, random) =>
      [effect, 0].map((shift) => 2.8 + shift + Math.max(-1.5, Math.min(1.5, 0.5 * normal(random)))),
  },
  "a length, 5% runaway replies in the control": { bounds: [0, 1000], smallest: 50, draw: runaway },
  "the same without bounds": { smallest: 50, draw: runaway },
  "a log-normal control, without bounds": {
    smallest: 0.5,
    draw: (effect, random) => [Math.exp(0.5) + effect + 0.3 * normal(random), Math.exp(normal(random))],
  },
};

/** Trials in the order in which they would be run; `units` counts clusters, or items where there are none. */
function trialsOf({ draw, cluster = 1 }, effect, units, random) {
  return times(units, (unit) => {
    const shared = random();
    return times(cluster, (i) =>
      draw(effect, random, shared).map((y, arm) => ({
        item: `${unit}.${i}`,
        tags: { unit },
        cell: { arm },
        status: "ok",
        result: { y },
      })),
    ).flat();
  });
}

function estimateOf({ bounds }, units, level) {
  return estimator(units.flat())({
    measure: "y",
    treatment: { arm: 0 },
    control: { arm: 1 },
    cluster: "unit",
    bounds,
    level,
  });
}

/** One of three primary claims. If `isSequential`, it is looked at as a run until decided does. */
function runClaim(design, { effect, units, isSequential, smallestEffect }, random) {
  const all = trialsOf(design, effect, units, random);
  const sizes = isSequential
    ? LOOKS.map((share) => Math.min(units, Math.max(PILOT_ITEMS, Math.ceil(share * units))))
    : [units];
  const looks = [...new Set(sizes)];
  let outcome;
  for (const size of looks) {
    const found = estimateOf(design, all.slice(0, size), levelAt(PRIMARIES, looks, size, units));
    const judged = found.isSound ? verdict(found, { direction: "positive", smallestEffect }) : "inconclusive";
    outcome = {
      verdict: judged,
      covers: !found.isSound || (found.low <= effect && effect <= found.high),
      size,
    };
    if (judged !== "inconclusive") break;
  }
  return outcome;
}

/** With no true effect: the share of studies with any claim reproduced, and with all three intervals covering. */
export function errorRates(name, { units, isSequential, studies }) {
  const random = seededRandom("null", name, units, String(isSequential));
  const plan = { effect: 0, units, isSequential, smallestEffect: 0 };
  const all = times(studies, () => times(PRIMARIES, () => runClaim(DESIGNS[name], plan, random)));
  return {
    reproduced:
      all.filter((claims) => claims.some((claim) => claim.verdict === "reproduced")).length / studies,
    covered: all.filter((claims) => claims.every(({ covers }) => covers)).length / studies,
  };
}

/** How often the smallest effect is reproduced at the size that a fresh pilot plans, and the mean sizes. */
export function powerAsPlanned(name, { isSequential, runs }) {
  const design = DESIGNS[name];
  const random = seededRandom("power", name, String(isSequential));
  const [effect, level] = [design.smallest, isSequential ? lastLevel(PRIMARIES) : correctedLevel(PRIMARIES)];
  const pilot = design.bounds ? PILOT_ITEMS : ITEMS_WITHOUT_BOUNDS;
  const all = times(runs, () => {
    const { spread } = estimateOf(design, trialsOf(design, effect, pilot, random), level);
    const units = itemsToFind(effect, allowingForPilot(spread, pilot), level);
    return { units, ...runClaim(design, { effect, units, isSequential, smallestEffect: effect }, random) };
  });
  const meanOf = (valueOf) => all.reduce((total, run) => total + valueOf(run), 0) / runs;
  return {
    power: meanOf((run) => run.verdict === "reproduced"),
    planned: meanOf(({ units }) => units),
    used: meanOf(({ size }) => size),
  };
}
