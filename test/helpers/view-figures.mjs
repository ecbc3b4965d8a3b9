// Made-up tidy rows and the figures that are built from them.
import {
  barFigure,
  curveFigure,
  estimateFigure,
  heatmapFigure,
  scatterFigure,
  treeFigure,
} from "../../dist/view/figure/index.js";

export const AXES = ["valence", "arousal", "dominance"];
export const LEVELS = [-9, -6, -3, 0, 3, 6, 9];

/** Text that a page, Plotly or MathJax would each take for markup. */
export const MARKUP = `<b>x</b> &amp; $5 to $6 %{y}`;

export const doseRows = AXES.flatMap((axis, a) =>
  ["SAE dial", "Prompt"].flatMap((method, m) =>
    LEVELS.map((level) => {
      const tone = 3 + level / (20 + 15 * a + 25 * m);
      const values = { axis, method, level, tone, low: tone - 0.05, high: tone + 0.08 };
      return { values, filter: { axis, method, level } };
    }),
  ),
);

export function sampleFigures() {
  const band = LEVELS.map((level) => ({
    level,
    low: 2.97 - Math.abs(level) / 90,
    high: 3.03 + Math.abs(level) / 90,
  }));
  const lines = [-2, -1, 1, 2].flatMap((seed) =>
    LEVELS.map((level) => ({ seed, level, tone: 3 + (seed * level) / 200 })),
  );
  const matrix = AXES.flatMap((dial, i) =>
    AXES.map((read, j) => ({
      values: { dial, read, swing: i === j ? 1.2 - i / 3 : (i - j) / 7 },
      filter: { axis: dial },
    })),
  );
  const effects = ["Valence", MARKUP, "Refusals on prompts that are harmless but sound alarming"].flatMap(
    (name, i) =>
      ["SAE dial", "Prompt"].map((method, m) => {
        const effect = 1 - i * 0.6 - m * 0.2;
        return { name, method, effect, low: effect - 0.2, high: effect + 0.3 };
      }),
  );
  const heading = (id, title) => ({ id, title, caption: `Made-up numbers for ${id}.` });
  return [
    curveFigure(
      { rows: doseRows },
      {
        ...heading("dose", "Dose and response"),
        ...{ x: "level", y: "tone", low: "low", high: "high", series: "method", panel: "axis" },
        ...{ xTitle: "Dial setting", yTitle: "Reader's rating (1 to 5)" },
        band: { rows: band, name: "Range of random directions" },
        lines: { rows: lines, by: "seed", name: "Single random directions" },
      },
    ),
    heatmapFigure(
      { rows: matrix },
      {
        ...heading("cross-talk", "Cross-talk"),
        x: "read",
        y: "dial",
        value: "swing",
        valueTitle: "Swing (SD)",
      },
    ),
    estimateFigure(effects, {
      ...heading("effects", "Effects"),
      ...{
        label: "name",
        value: "effect",
        low: "low",
        high: "high",
        series: "method",
        valueTitle: "Swing from −9 to +9 (SD)",
      },
    }),
  ];
}

/** A tree of depth 2, whose last leaf comes first in the rows. */
export const treeRows = [
  { id: "yy", up: "y", text: "Gives\n96% of 50", edge: "yes", share: 0.96 },
  { id: "root", up: null, text: "Mentions fairness or the other player?\n200 replies", share: 0.5 },
  { id: "y", up: "root", text: "Costs more than 100?", edge: "yes (p = 0.45)", share: 0.8 },
  { id: "n", up: "root", text: "Keeps\n75% of 110", edge: "no (p = 0.55)", share: 0.25 },
  { id: "yn", up: "y", text: MARKUP, edge: "no", share: 0.6 },
];
export const TREE = { node: "id", parent: "up", label: "text", edge: "edge", shade: "share" };

/** The kinds of figure that `sampleFigures` lacks, and panels of each. */
export function moreFigures() {
  const heading = (id) => ({ id, title: id, caption: `Made-up numbers for ${id}.` });
  const interval = { low: "low", high: "high" };
  const rows = ["Attempts", "Abandoned (%)", "Hack attempts (%)"].flatMap((measure, m) =>
    ["Supplied history", "Free run"].flatMap((protocol, p) =>
      [..."ABCDEF"].map((condition, c) => {
        const value = (30 - 4 * p - ((c * 5) % 7)) / (1 + m);
        const paper = p ? value * 1.2 : null;
        return { measure, protocol, condition, value, low: value - 2, high: value + 3, paper, c };
      }),
    ),
  );
  const byCondition = {
    label: "condition",
    value: "value",
    series: "protocol",
    panel: "measure",
    ...interval,
  };
  const long = [..."ABC"].flatMap((condition, c) =>
    Array.from({ length: 30 }, (_, step) => {
      const value = 0.7 - (step > 6 ? (c * (step - 6)) / 150 : 0);
      return { condition, step, value, low: value - 0.06, high: value + 0.06 };
    }),
  );
  const sizes = [0.135, 0.35, 0.36, 1.7].map((size, i) => ({
    ...{ size, name: `Model ${i + 1}`, family: i === 1 ? "One" : "Other" },
    ...{ value: size / 4, low: size / 4 - 0.1, high: size / 4 + 0.1 },
  }));
  return [
    barFigure(rows, { ...heading("bars"), ...byCondition, reported: "paper", sharedY: false }),
    estimateFigure(rows, { ...heading("forest"), ...byCondition, reported: "paper" }),
    curveFigure(long, {
      ...{ ...heading("ribbons"), ...interval, x: "step", y: "value", series: "condition" },
      ...{ ribbon: true, marks: [{ x: 6, label: "Message" }], reference: 0.5 },
    }),
    scatterFigure(sizes, {
      ...{ ...heading("sizes"), ...interval, x: "size", y: "value", label: "name", series: "family" },
      ...{ logX: true, xTitle: "Parameters (billions)" },
    }),
    heatmapFigure(
      rows.filter(({ c }) => c < 2),
      { ...heading("squares"), x: "condition", y: "protocol", value: "value", panel: "measure" },
    ),
    estimateFigure(rows.slice(0, 1), {
      ...{ ...heading("single"), ...interval, label: "condition", value: "value" },
      valueTitle: "Change in the chance of the prosocial choice",
    }),
    treeFigure(treeRows, { ...heading("tree"), ...TREE, shadeTitle: "share of giving" }),
  ];
}
