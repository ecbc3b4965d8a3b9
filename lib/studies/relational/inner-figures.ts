/** Figures of attention and of the probes. */
import type { Figure, Row } from "../../experiment";
import { mean } from "../../stats";
import { curveFigure, heatmapFigure, scatterFigure } from "../../view/figure";
import { INTERVAL, named } from "./figures";
import { inThousandths } from "./inner-tables";
import { meanOf, type Measure, MEASURES, type Sample } from "./observe";
import { stopping } from "./stages";
import { PAPER_CONDITIONS } from "./stimuli";
import { STEPS } from "./trials";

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
          yRange: [-0.05, 1.15],
          xTitle: "Attention to the message",
          yTitle: stopsName[0].toUpperCase() + stopsName.slice(1),
        },
      },
    ),
    scatterFigure(
      {
        rows: [
          ...points(MEASURES.surprisal, perToken, undefined, "While writing"),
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
