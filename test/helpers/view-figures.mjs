// Made-up tidy rows and the figures that are built from them.
import { curveFigure, estimateFigure, heatmapFigure } from "../../dist/view/index.js";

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
