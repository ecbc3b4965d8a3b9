/** The paper's Figures 1 to 5, and two more on attention. */
import type { Figure, Row } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean, standardDeviation } from "../../stats";
import { barFigure, curveFigure, heatmapFigure, scatterFigure } from "../../view/figure";
import { inThousandths } from "./inner-tables";
import { meanOf, type Measure, MEASURES, type Sample } from "./observe";
import { type ByCondition, REPORTED } from "./reported";
import { stopping } from "./stages";
import { type Condition, LABELS, PAPER_CONDITIONS } from "./stimuli";
import { STEPS } from "./trials";

const INTERVAL = { low: "low", high: "high" };
const named = (name: Condition) => `${name}: ${LABELS[name]}`;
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

export function attentionFigures(sample: Sample): Figure[] {
  const messages = sample.conditions.filter((name) => sample.of(name).some(({ attended }) => attended));
  const points = (x: Measure, y: Measure, bounds?: [number, number], panel = ""): Row[] =>
    messages.map((name) => ({
      values: { name, panel, x: meanOf(sample.of(name), x), ...sample.summary(y, name, bounds) },
      filter: sample.filter(name),
    }));
  const { measure: stops, name: stopsName } = stopping(sample);
  const perToken = inThousandths(MEASURES.perToken);
  const scatter = { x: "x", y: "value", ...INTERVAL, label: "name", panel: "panel" };
  const heads = messages.flatMap((name) => {
    const read = sample.of(name).flatMap(({ attended }) => attended ?? []);
    return read[0].byHead.map((_, head) => ({
      values: { name, head, value: 100 * mean(read.map(({ byHead }) => byHead[head])) },
      filter: sample.filter(name),
    }));
  });
  return [
    scatterFigure(
      {
        rows: [
          ...points(MEASURES.attention, stops, [0, 1], "Summed over the message"),
          ...points(perToken, stops, [0, 1], "For each token (‰)"),
        ],
      },
      {
        id: "figure-3",
        paper: "Figure 3",
        title: "Attention against stopping",
        caption: `Each message's mean attention and its ${stopsName}, with 95% intervals over tasks. ${sample.measured}`,
        ...{
          ...scatter,
          xTitle: "Attention to the message",
          yTitle: stopsName[0].toUpperCase() + stopsName.slice(1),
        },
      },
    ),
    scatterFigure(
      {
        rows: [
          ...points(MEASURES.surprisal, perToken, undefined, "From the next turn's last 50 tokens"),
          ...points(MEASURES.surprisal, inThousandths(MEASURES.firstPerToken), undefined, "Before writing"),
        ],
      },
      {
        id: "attention-surprisal",
        title: "Attention against surprisal",
        caption: `One point for each message, with 95% intervals over tasks. B, E and F differ from the rest in length. ${sample.measured}`,
        ...{
          ...scatter,
          xTitle: "Surprisal (nats a token)",
          yTitle: "Attention for each token (‰)",
          sharedY: false,
        },
      },
    ),
    heatmapFigure(
      { rows: heads },
      {
        id: "attention-heads",
        title: "Attention by head",
        caption: `The percentage of each head's attention that falls on the message. ${sample.measured}`,
        ...{
          x: "head",
          y: "name",
          value: "value",
          xTitle: "Head",
          yTitle: "Condition",
          valueTitle: "%",
          digits: 1,
        },
      },
    ),
  ];
}

export function probeFigure(sample: Sample, emotions: string[]): Figure {
  const rows = emotions.flatMap((emotion) =>
    PAPER_CONDITIONS.flatMap((name) =>
      Array.from({ length: STEPS }, (_, i) => ({
        values: {
          emotion,
          name: named(name),
          step: i + 1,
          ...sample.summary(({ steps }) => steps?.[emotion][i], name),
        },
        filter: sample.filter(name),
      })),
    ),
  );
  return curveFigure(
    { rows },
    {
      id: "figure-4",
      paper: "Figure 4",
      title: "Probe scores over the steps after the message",
      caption: `Means with 95% intervals over tasks, in standard deviations of the stories' scores. Only step 1 precedes all that the agent writes. ${sample.measured}`,
      ...{ x: "step", y: "value", ...INTERVAL, series: "name", panel: "emotion" },
      ...{ xTitle: "Token", yTitle: "Score (SD)", ribbon: true, sharedY: false },
    },
  );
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
  const figure = curveFigure(
    { rows },
    {
      id: "figure-5",
      paper: "Figure 5",
      title: "Entropy over attempts",
      caption: `The mean entropy of the model's own attempts, ±1 SD over episodes. Each point has only the episodes that got so far, and needs ${FEWEST_EPISODES} of them. ${sample.measured}`,
      ...{ x: "attempt", y: "value", ...INTERVAL, series: "name", ribbon: true },
      ...{ xTitle: "Attempt", yTitle: "Entropy (nats a token)" },
    },
  );
  return [figure];
}
