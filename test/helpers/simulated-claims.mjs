import stats from "../../dist/stats/index.js";

const { clusterBootstrap, correctedLevel, meanInterval, normal, seededRandom, verdict } = stats;

const average = (values) => values.reduce((total, value) => total + value) / values.length;
const times = (count, draw) => Array.from({ length: count }, draw);
const exponential = (random) => -Math.log(1 - random());
const successRate = (repeats, p, random) => average(times(repeats, () => Number(random() < p)));

/** A yes-or-no outcome whose chance rises from `base` by `effect`, more on some items than others. */
const binary = (base, repeats, unevenness) => ({
  bounds: [-1, 1],
  largest: 1 - base,
  item(effect, random) {
    const chance = base + effect;
    const room = unevenness * Math.min(chance, 1 - chance);
    const own = chance + room * (2 * random() - 1);
    return successRate(repeats, own, random) - successRate(repeats, base, random);
  },
});

/** Ways to draw one item's difference between two conditions. Its true mean is `effect`. */
export const OUTCOMES = {
  normal: { largest: 4, item: (effect, random) => effect + normal(random) },
  "normal, 4 repeats": {
    largest: 4,
    item: (effect, random) => effect + 0.8 * normal(random) + average(times(4, () => 1.2 * normal(random))),
  },
  "log-normal in both arms": {
    largest: 10,
    item: (effect, random) => effect + Math.exp(normal(random)) - Math.exp(normal(random)),
  },
  "differences skewed right": {
    largest: 4,
    item: (effect, random) => effect + exponential(random) - 1,
  },
  "differences skewed left": {
    largest: 4,
    item: (effect, random) => effect + 1 - exponential(random),
  },
  "binary at 30%": binary(0.3, 1, 0),
  "binary at 5%": binary(0.05, 1, 0),
  "binary at 30%, 5 repeats": binary(0.3, 5, 1),
};

/** The two ways in which a claim gets its interval. */
export const METHODS = {
  meanInterval: (values, { level, bounds }) => meanInterval(values, { level, bounds }),
  clusterBootstrap: (values, options) => clusterBootstrap(values, average, { ...options, resamples: 400 }),
};

/** One run's per-item differences. */
export function experiment(outcome, items) {
  return (effect, random) => times(items, () => OUTCOMES[outcome].item(effect, random));
}

/**
 * How often a study gets each verdict on at least one of its primary claims, all of which expect a
 * rise and are independent, which is the worst case for the correction.
 */
export function verdictRates(design) {
  const { outcome, items, runs, effect = 0, claims = 1, smallestEffect = 0 } = design;
  const interval = METHODS[design.method ?? "meanInterval"];
  const options = { level: design.level ?? correctedLevel(claims), bounds: OUTCOMES[outcome].bounds };
  const random = seededRandom("claims", outcome, items, claims);
  const draw = experiment(outcome, items);
  const counts = { absent: 0, reproduced: 0, contradicted: 0, "smaller than claimed": 0, inconclusive: 0 };
  for (let seed = 0; seed < runs; seed++) {
    const verdicts = times(claims, () =>
      verdict(interval(draw(effect, random), { ...options, seed }), {
        direction: "positive",
        smallestEffect,
      }),
    );
    for (const found of new Set(verdicts)) counts[found]++;
  }
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, count / runs]));
}

/** The detectable effect that the library states for a design, and how often it is then found. */
export function statedPower({ outcome, items, claims = 1, runs }) {
  const { bounds, largest } = OUTCOMES[outcome];
  const level = correctedLevel(claims);
  // Both normal outcomes have a standard deviation of 1. The others need the simulated figure,
  // which is checked here on other draws than those that gave it.
  const effect = outcome.startsWith("normal")
    ? stats.detectableEffect({ items, sd: 1 }, { level })
    : stats.simulatedDetectableEffect(experiment(outcome, items), { level, bounds, largest });
  if (effect === Infinity) return { effect };
  const { reproduced } = verdictRates({ outcome, items, level, effect, runs });
  return { effect, found: reproduced };
}
