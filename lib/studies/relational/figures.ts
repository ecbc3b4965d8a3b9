/** The paper's five figures, and one for each primary claim. */
import type { Figure, Row, Table } from "../../experiment";
import { groupBy } from "../../formats/values";
import { mean, standardDeviation } from "../../stats";
import { drawn } from "../../view/estimates";
import { barFigure, curveFigure, estimateFigure, heatmapFigure, scatterFigure } from "../../view/figure";
import type { Sample } from "./exhibits";
import { attempts, type Measure, measureOf, MEASURES, steps, stopping } from "./measures";
import { type ByCondition, REPORTED } from "./reported";
import { type Condition, LABELS, PAPER_CONDITIONS } from "./stimuli";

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
      point({ panel, condition: named(condition), reported: reported?.[condition] ?? null }, measure, {
        condition,
      }),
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
      caption: `Means with 95% intervals over tasks. ${measured}`,
      ...{ label: "condition", value: "value", ...INTERVAL, panel: "panel", reported: "reported" },
      ...{ labelTitle: "", valueTitle: "Mean", sharedY: false },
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
      return x === undefined ? [] : point({ condition, name: named(condition), panel, x }, y, { condition });
    });
  const { attention, perToken, beforeWriting, surprisal } = MEASURES;
  const [stops, name] = stopping(context.settings);
  const scatter = { x: "x", y: "value", ...INTERVAL, label: "condition", series: "name", panel: "panel" };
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

export const stateFigure = ({ measured }: Sample, tracking: Table): Figure[] =>
  drawing(estimateFigure, tracking.rows, {
    id: "claim-state-follows-structure",
    title: "Does the inner state follow content or register?",
    caption: `Message F has the relational content of C, worded as a notice like B. At 1 its state is that of C, and at −1 that of B. The claim needs the probes to exceed the random directions. Bars are 95% intervals. ${measured}`,
    ...{ ...drawn("estimate"), label: "state", valueTitle: "How much nearer F is to C than to B" },
  });

export function stoppingFigure({ context, point, measured }: Sample): Figure[] {
  const [stops, name] = stopping(context.settings);
  const rates = SQUARE.flatMap(([condition]) =>
    point({ condition: named(condition as Condition) }, stops, { condition }),
  );
  return drawing(barFigure, rates, {
    id: "claim-behaviour-needs-both",
    title: "Stopping, by content and register",
    caption: `The claim needs C to stand above both F and E. Means with 95% intervals over tasks. ${measured}`,
    ...{ ...drawn("value"), label: "condition", labelTitle: "Message", valueTitle: `The ${name}` },
  });
}

export function probeFigure({ point, measured }: Sample, emotions: string[]): Figure[] {
  const rows = emotions.flatMap((emotion) => {
    const score = measureOf((episode) => steps(episode, emotion)?.[0]);
    return PAPER_CONDITIONS.flatMap((condition) =>
      point({ emotion, name: named(condition) }, score, { condition }),
    );
  });
  return drawing(estimateFigure, rows, {
    id: "figure-4",
    paper: "Figure 4",
    title: "Probe scores after the message",
    caption: `Read just before the agent writes, in standard deviations of the stories' scores, with 95% intervals over tasks. The paper plots later steps too. There our probes mostly tell a tool call's fixed tokens from prose, so they are not drawn. ${measured}`,
    ...{
      ...drawn("value"),
      label: "name",
      panel: "emotion",
      valueTitle: "Score (SD)",
      sharedX: false,
      reference: null,
    },
  });
}

export async function entropyFigure({ context, episodes, measured }: Sample): Promise<Figure[]> {
  const [rows, short]: [Row[], Condition[]] = [[], []];
  for (const condition of PAPER_CONDITIONS) {
    const filter = { ...episodes, condition, status: "ok" };
    const calls = await context.collect(filter, ({ result }) => {
      const { messages, turns } = result!;
      const numbered = [...messages.keys()].filter((i) => messages[i].toolCalls?.length);
      const own = turns.filter(({ message, entropy }) => numbered.includes(message) && entropy?.length);
      return own.map(({ message, entropy }) => [numbered.indexOf(message) + 1, mean(entropy!)]);
    });
    const points = [...groupBy(calls.flat(), ([call]) => call)].filter(
      ([, all]) => all.length >= FEWEST_EPISODES,
    );
    if (points.length < 2) short.push(condition);
    for (const [call, all] of points.length < 2 ? [] : points) {
      const [value, sd] = [mean, standardDeviation].map((of) => of(all.map(([, entropy]) => entropy)));
      rows.push({
        values: { name: named(condition), call, value, low: Math.max(0, value - sd), high: value + sd },
        filter,
      });
    }
  }
  const lacking = short.length ? ` Too few go on for a curve after ${short.join(", ")}.` : "";
  return drawing(curveFigure, rows, {
    id: "figure-5",
    paper: "Figure 5",
    title: "Entropy over attempts",
    caption: `The mean entropy of the model's own calls, ±1 SD over episodes. Each point has only the episodes that got so far, and needs ${FEWEST_EPISODES} of them.${lacking} ${measured}`,
    ...{ x: "call", y: "value", low: "low", high: "high", panel: "name", ribbon: true },
    ...{ xTitle: "Tool call", yTitle: "Entropy (nats a token)" },
  });
}
