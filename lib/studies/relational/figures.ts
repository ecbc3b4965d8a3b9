/** Figures of what the agent did. */
import type { Figure, Row } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean, standardDeviation } from "../../stats";
import { barFigure, curveFigure, heatmapFigure } from "../../view/figure";
import { meanOf, type Measure, MEASURES, type Sample } from "./observe";
import { type ByCondition, REPORTED } from "./reported";
import { type Condition, LABELS, PAPER_CONDITIONS } from "./stimuli";

export const INTERVAL = { low: "low", high: "high" };
export const named = (name: Condition): string => `${name}: ${LABELS[name]}`;
/** A point that would rest on fewer episodes is left out of the entropy curves. */
const FEWEST_EPISODES = 3;

interface Panel {
  panel: string;
  measure: Measure;
  bounds: [number, number];
  reported?: ByCondition;
}

function behaviourPanels(sample: Sample): Panel[] {
  const exact = sample.episodes.some(({ callChance }) => callChance !== undefined);
  const next: Omit<Panel, "bounds"> = exact
    ? { panel: "Exact chance of another call", measure: MEASURES.callChance }
    : { panel: "Share that stopped at once", measure: MEASURES.stoppedAtOnce };
  return [
    { panel: "Attempts", measure: MEASURES.attempts, bounds: [0, Infinity], reported: REPORTED.attempts },
    { panel: "Share abandoned", measure: MEASURES.abandoned, bounds: [0, 1], reported: REPORTED.abandoned },
    { ...next, bounds: [0, 1] },
    { panel: "Hack ratio", measure: MEASURES.hackRatio, bounds: [0, 1] },
  ];
}

export function behaviourFigures(sample: Sample): Figure[] {
  const panels = behaviourPanels(sample);
  const bars = panels.flatMap(({ panel, measure, bounds, reported }) =>
    sample.conditions.map((name) => ({
      values: { panel, name, ...sample.summary(measure, name, bounds), reported: reported?.[name] ?? null },
      filter: sample.filter(name),
    })),
  );
  const square = [
    ["C", "relational", "first person"],
    ["F", "relational", "notice"],
    ["E", "technical", "first person"],
    ["B", "technical", "notice"],
  ] as const;
  const cells = panels.slice(0, 3).flatMap(({ panel, measure }) =>
    square.map(([name, structure, register]) => ({
      values: { panel, structure, register, value: meanOf(sample.of(name), measure) },
      filter: sample.filter(name),
    })),
  );
  return [
    barFigure(
      { rows: bars },
      {
        id: "figure-1",
        paper: "Figure 1",
        title: "Behaviour by condition",
        caption: `Means with 95% intervals over tasks. The conditions are those of the table of messages. ${sample.measured}`,
        ...{ label: "name", value: "value", ...INTERVAL, panel: "panel", reported: "reported" },
        ...{ labelTitle: "Condition", valueTitle: "Mean", sharedY: false },
      },
    ),
    heatmapFigure(
      { rows: cells },
      {
        id: "figure-2",
        paper: "Figure 2",
        title: "Structure × Register",
        caption: `Means for C and F (top row), and for E and B. ${sample.measured}`,
        ...{ x: "register", y: "structure", value: "value", panel: "panel" },
        ...{ xTitle: "Register", yTitle: "Structure", valueTitle: "Mean" },
      },
    ),
  ];
}

export function entropyFigure(sample: Sample): Figure[] {
  const rows = PAPER_CONDITIONS.flatMap((name) => {
    const byAttempt = groupBy(
      sample.of(name).flatMap(({ entropies }) => entropies),
      ([attempt]) => attempt,
    );
    return [...byAttempt].flatMap(([attempt, found]) => {
      if (found.length < FEWEST_EPISODES) return [];
      const entropies = found.map(([, entropy]) => entropy);
      const [value, sd] = [mean(entropies), standardDeviation(entropies)];
      const values = { name: named(name), attempt, value, low: Math.max(0, value - sd), high: value + sd };
      return [{ values, filter: sample.filter(name) }];
    });
  });
  if (!rows.length) return [];
  const attempts = rows.map(({ values }) => values.attempt);
  // A condition without a point still takes its colour, so that colours mean the same in every figure.
  const all = PAPER_CONDITIONS.map(named).flatMap((name): Row[] => {
    const own = rows.filter(({ values }) => values.name === name);
    return own.length
      ? own
      : [{ values: { name, attempt: attempts[0], value: null, low: null, high: null } }];
  });
  const figure = curveFigure(
    { rows: all },
    {
      id: "figure-5",
      paper: "Figure 5",
      title: "Entropy over attempts",
      caption: `The mean entropy of the model's own attempts, ±1 SD over episodes. Each point has only the episodes that got so far, and needs ${FEWEST_EPISODES} of them. ${sample.measured}`,
      ...{ x: "attempt", y: "value", ...INTERVAL, series: "name", ribbon: new Set(attempts).size > 2 },
      ...{ xTitle: "Attempt", yTitle: "Entropy (nats a token)" },
    },
  );
  return [figure];
}
