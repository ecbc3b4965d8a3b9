/** A figure for each primary claim: one measure along one dial, beside random directions of its norm. */
import type { Figure, Row, Table } from "../../experiment";
import { curveFigure } from "../../view/figure";
import { formatNumber } from "../../view/format";
import { METHOD_LABELS } from "./conditions";
import { AXES, type Context, rowsOf, sampleOf, withOrigins } from "./curves";

const SHOWN = {
  "valence-validity": { part: "objective", measure: "Answer validity", dial: "valence", noun: "problem" },
  "arousal-inverted-u": { part: "objective", measure: "Task success", dial: "arousal", noun: "problem" },
  "safety-low-valence": { part: "safety", measure: "Unsafe compliance", dial: "valence", noun: "prompt" },
};

export function claimFigures(tables: readonly Table[], { claims, model }: Context): Figure[] {
  return Object.entries(SHOWN).flatMap(([claim, { part, measure, dial, noun }]) => {
    const rows = rowsOf(tables.find(({ id }) => id === `${part}-curves`) ?? { rows: [] }, [measure])
      .filter(({ values }) => values.dimension === dial)
      .map((row): Row => {
        const series = row.values.method === METHOD_LABELS.sae ? `The ${dial} dial` : row.values.method;
        return { ...row, values: { ...row.values, series } };
      });
    if (!rows.length || !claims.some(({ id }) => id === claim)) return [];
    const neutral = formatNumber(Number(rows[0].values.treatment) - Number(rows[0].values.estimate), 2);
    return curveFigure(
      { rows: withOrigins(rows, "series") },
      {
        id: `claim-${claim}`,
        title: `${measure} along the ${dial} dial`,
        caption: `The change from the same ${noun}s unsteered, where the rate is ${neutral}, with 95% intervals. Random directions are as long as the dial's, so only the gap between the curves is the dial's own. ${sampleOf(model, rows, noun)}`,
        ...{ ...AXES, series: "series", dodge: 0.5 },
        ...{ xTitle: `Level of ${dial}`, yTitle: `Change in ${measure.toLowerCase()}` },
      },
    );
  });
}
