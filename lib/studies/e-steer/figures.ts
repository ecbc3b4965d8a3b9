import type { Figure, Table } from "../../experiment";
import { DIMENSIONS } from "../../interpret/dials";
import { curveFigure, heatmapFigure } from "../../view";
import { byLevel, randomCurves, toneChange } from "./curves";
import { labelOf } from "./settings";
import type { Evidence } from "./tables";

const AXES = { x: "level", xTitle: "Level", series: "method", panel: "dimension" };

export function doseResponseFigure(table: Table, { points, sample }: Evidence): Figure {
  const controls = [...randomCurves(points)].flatMap(([direction, curve]) =>
    byLevel(curve).flatMap(([level]) =>
      DIMENSIONS.map((dimension) => ({
        direction,
        dimension,
        level,
        change: toneChange(curve, level, dimension)?.estimate,
      })),
    ),
  );
  return curveFigure(table, {
    id: "dose-response",
    title: "Dose and response",
    caption: `The reader's score on the dimension that is being set, less that of the same prompt's unsteered reply, in standard deviations of EmoBank's ratings, with 95% intervals. ${sample}`,
    ...AXES,
    y: "change",
    yTitle: "Change in tone (SD)",
    low: "low",
    high: "high",
    lines: controls.length ? { rows: controls, name: "Random directions", by: "direction" } : undefined,
  });
}

export function fluencyFigure(table: Table, { sample }: Evidence): Figure {
  return curveFigure(table, {
    id: "fluency",
    title: "What each setting costs in fluency",
    caption: `The unsteered model's perplexity on each setting's replies, given the plain prompt, over that on its own. ${sample}`,
    ...AXES,
    y: "perplexity_ratio",
    yTitle: "Perplexity ratio",
  });
}

export function crossTalkFigure(table: Table, { sample }: Evidence): Figure {
  const rows = table.rows.filter(({ values }) => values.method === labelOf("sae"));
  return heatmapFigure(
    { ...table, rows },
    {
      id: "cross-talk",
      title: "Cross-talk of the default dials",
      caption: `The swing of each score under each dial. Dials that kept to their own dimension would fill only the diagonal. ${sample}`,
      x: "read",
      y: "dimension",
      value: "swing",
    },
  );
}
