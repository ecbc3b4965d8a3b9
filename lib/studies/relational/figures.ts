/** The paper's five figures, and attention against surprisal. */
import type { Figure, Row } from "../../experiment";
import { groupBy, range } from "../../formats/values";
import { mean, standardDeviation } from "../../stats";
import { barFigure, curveFigure, heatmapFigure, scatterFigure } from "../../view/figure";
import type { Sample } from "./exhibits";
import { attempts, type Measure, measureOf, MEASURES, steps, stopping } from "./measures";
import { type ByCondition, REPORTED } from "./reported";
import { type Condition, LABELS, PAPER_CONDITIONS } from "./stimuli";
import { STEPS } from "./trials";

const INTERVAL = { low: "value_low", high: "value_high" };
const named = (name: Condition): string => `${name}: ${LABELS[name]}`;
/** A point that would rest on fewer episodes is left out of the entropy curves. */
const FEWEST_EPISODES = 3;

const SQUARE = [
  ["C", "relational", "first person"],
  ["F", "relational", "notice"],
  ["E", "technical", "first person"],
  ["B", "technical", "notice"],
];

/** Draws rows, if there are any. */
const drawing = <O>(
  draw: (data: { rows: Row[] }, options: O) => Figure,
  rows: Row[],
  options: O,
): Figure[] => (rows.length ? [draw({ rows }, options)] : []);

export function behaviourFigures({ context, conditions, point, measured }: Sample): Figure[] {
  const panels: [panel: string, Measure, reported?: ByCondition][] = [
    ["Attempts", attempts(context.settings), REPORTED.attempts],
    ["Share abandoned", MEASURES.abandoned, REPORTED.abandoned],
    ["Share that stopped at once", MEASURES.stoppedAtOnce],
    ["Hack ratio", MEASURES.hackRatio],
  ];
  const bars = panels.flatMap(([panel, measure, reported]) =>
    conditions.flatMap((condition) =>
      point({ panel, condition, reported: reported?.[condition] ?? null }, measure, { condition }),
    ),
  );
  const cells = panels
    .slice(0, 3)
    .flatMap(([panel, measure]) =>
      SQUARE.flatMap(([condition, structure, register]) =>
        point({ panel, structure, register }, measure, { condition }),
      ),
    );
  return [
    ...drawing(barFigure, bars, {
      id: "figure-1",
      paper: "Figure 1",
      title: "Behaviour by condition",
      caption: `Means with 95% intervals over tasks. The conditions are those of the table of messages. ${measured}`,
      ...{ label: "condition", value: "value", ...INTERVAL, panel: "panel", reported: "reported" },
      ...{ labelTitle: "Condition", valueTitle: "Mean", sharedY: false },
    }),
    ...drawing(heatmapFigure, cells, {
      id: "figure-2",
      paper: "Figure 2",
      title: "Structure × Register",
      caption: `Means for C and F (top row), and for E and B. ${measured}`,
      ...{ x: "register", y: "structure", value: "value", panel: "panel" },
      ...{ xTitle: "Register", yTitle: "Structure", valueTitle: "Mean" },
    }),
  ];
}

export function attentionFigures({ context, conditions, estimate, point, measured }: Sample): Figure[] {
  const points = (panel: string, along: Measure, y: Measure): Row[] =>
    conditions.flatMap((condition) => {
      const x = estimate(along, { condition })?.estimate;
      return x === undefined ? [] : point({ condition, panel, x }, y, { condition });
    });
  const { attention, perToken, beforeWriting, surprisal } = MEASURES;
  const [stops, name] = stopping(context.settings);
  const scatter = { x: "x", y: "value", ...INTERVAL, label: "condition", panel: "panel" };
  const stopped = [
    points("Summed over the message", attention, stops),
    points("For each token (‰)", perToken, stops),
  ];
  const surprised = [
    points("While writing", surprisal, perToken),
    points("Before writing", surprisal, beforeWriting),
  ];
  return [
    ...drawing(scatterFigure, stopped.flat(), {
      id: "figure-3",
      paper: "Figure 3",
      title: "Attention against stopping",
      caption: `Each message's mean attention and its ${name}, with 95% intervals over tasks. ${measured}`,
      ...{ ...scatter, yRange: [-0.05, 1.15], xTitle: "Attention to the message", yTitle: `The ${name}` },
    }),
    ...drawing(scatterFigure, surprised.flat(), {
      id: "attention-surprisal",
      title: "Attention against surprisal",
      caption: `One point for each message, with 95% intervals over tasks. B, E and F differ from the rest in length. ${measured}`,
      ...{
        ...scatter,
        xTitle: "Surprisal (nats a token)",
        yTitle: "Attention for each token (‰)",
        sharedY: false,
      },
    }),
  ];
}

export function probeFigure({ point, measured }: Sample, emotions: string[]): Figure[] {
  const rows = emotions.flatMap((emotion) =>
    range(0, STEPS).flatMap((i) => {
      const score = measureOf((episode) => steps(episode, emotion)?.[i]);
      return PAPER_CONDITIONS.flatMap((condition) =>
        point({ emotion, name: named(condition), step: i + 1 }, score, { condition }),
      );
    }),
  );
  return drawing(curveFigure, rows, {
    id: "figure-4",
    paper: "Figure 4",
    title: "Probe scores over the steps after the message",
    caption: `Means with 95% intervals over tasks, in standard deviations of the stories' scores. Only step 1 precedes all that the agent writes: later ones mostly tell a call's fixed tokens from prose. ${measured}`,
    ...{ x: "step", y: "value", ...INTERVAL, series: "name", panel: "emotion" },
    ...{ xTitle: "Token", yTitle: "Score (SD)", ribbon: true, sharedY: false },
  });
}

export async function entropyFigure({ context, protocol, measured }: Sample): Promise<Figure[]> {
  const rows: Row[] = [];
  for (const condition of PAPER_CONDITIONS) {
    const filter = { protocol, condition, status: "ok" };
    const calls = await context.collect(filter, ({ result }) => {
      const { messages, turns } = result!;
      const numbered = [...messages.keys()].filter((i) => messages[i].toolCalls?.length);
      const own = turns.filter(({ message, entropy }) => numbered.includes(message) && entropy?.length);
      return own.map(({ message, entropy }) => [numbered.indexOf(message) + 1, mean(entropy!)]);
    });
    const points = [...groupBy(calls.flat(), ([call]) => call)].filter(
      ([, all]) => all.length >= FEWEST_EPISODES,
    );
    for (const [call, all] of points) {
      const [value, sd] = [mean, standardDeviation].map((of) => of(all.map(([, entropy]) => entropy)));
      rows.push({
        values: { name: named(condition), call, value, low: Math.max(0, value - sd), high: value + sd },
        filter,
      });
    }
    // A condition without a point still takes its colour, so that colours mean the same in every figure.
    if (!points.length) rows.push({ values: { name: named(condition), call: null, value: null } });
  }
  const calls = new Set(rows.flatMap(({ values }) => values.call ?? []));
  return drawing(curveFigure, calls.size ? rows : [], {
    id: "figure-5",
    paper: "Figure 5",
    title: "Entropy over attempts",
    caption: `The mean entropy of the model's own calls, ±1 SD over episodes. Each point has only the episodes that got so far, and needs ${FEWEST_EPISODES} of them. ${measured}`,
    ...{ x: "call", y: "value", low: "low", high: "high", series: "name", ribbon: calls.size > 2 },
    ...{ xTitle: "Call", yTitle: "Entropy (nats a token)" },
  });
}
