import type { Finding } from "./contrast";
import type { Estimate, Figure, Table } from "./types";

const INTERVALS =
  "Intervals are over items, at 95%; those of primary claims are widened to hold together (Bonferroni).";

/** The id of a measure's figure. Measures have different scales, so each has its own. */
export function figureId(measure: string, measures: readonly string[]): string {
  const index = measures.indexOf(measure);
  return index ? `contrasts-${index + 1}` : "contrasts";
}

/** A row for each contrast. */
export function contrastTable(findings: readonly Finding[], modelId: string): Table {
  return {
    id: "contrasts",
    title: "Contrasts",
    caption: `Treatment minus control, paired by item, measured on ${modelId}. ${INTERVALS}`,
    columns: [
      { key: "contrast", label: "Contrast" },
      { key: "claim", label: "Claim" },
      { key: "measure", label: "Measure" },
      { key: "treatment", label: "Treatment", digits: 3 },
      { key: "control", label: "Control", digits: 3 },
      { key: "difference", label: "Difference", digits: 3, interval: ["low", "high"] },
      { key: "low", label: "Low", digits: 3 },
      { key: "high", label: "High", digits: 3 },
      { key: "level", label: "Level", digits: 3 },
      { key: "items", label: "Items" },
      { key: "trials", label: "Trials" },
      { key: "valid", label: "Valid" },
      { key: "verdict", label: "Verdict" },
    ],
    rows: findings.map(({ contrast, claim, treatment, control, trials, valid }) => {
      const { value = null, low = null, high = null, level = null, n = null } = claim.estimate ?? {};
      const measured = { treatment, control, difference: value, low, high, level, items: n, trials, valid };
      return {
        values: {
          contrast: contrast.id,
          claim: claim.statement,
          measure: contrast.measure,
          ...measured,
          verdict: claim.verdict,
        },
        filter: claim.filter,
      };
    }),
  };
}

/** The differences in one measure with their intervals; undefined if none could be estimated. */
export function contrastFigure(
  id: string,
  findings: readonly Finding[],
  modelId: string,
): Figure | undefined {
  const shown = findings.filter(({ claim }) => claim.estimate);
  if (!shown.length) return undefined;
  const estimates = shown.map(({ claim }) => claim.estimate as Estimate);
  const counts = estimates.map(({ n }) => n);
  const items = [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
  const open = estimates.some(({ low, high }) => !Number.isFinite(high - low));
  const unbounded = open ? " A point without a bar has an interval without ends." : "";
  const legend = shown.map(({ contrast, claim }) => `${contrast.id}: ${claim.statement}`).join(" ");
  return {
    id,
    title: `Effects on ${shown[0].contrast.measure}`,
    caption: `Treatment minus control on ${modelId}, ${items} paired items. ${INTERVALS}${unbounded} ${legend}`,
    data: [
      {
        type: "scatter",
        mode: "markers",
        x: estimates.map(({ value }) => value),
        y: shown.map(({ contrast }) => contrast.id),
        customdata: shown.map(({ claim }) => ({ filter: claim.filter })),
        error_x: {
          type: "data",
          symmetric: false,
          array: estimates.map(({ value, high }) => high - value),
          arrayminus: estimates.map(({ value, low }) => value - low),
        },
      },
    ],
    layout: {
      height: 160 + 40 * shown.length,
      showlegend: false,
      xaxis: { title: { text: estimates[0].unit }, zeroline: true, rangemode: "tozero" },
      yaxis: { type: "category", range: [shown.length - 0.5, -0.5], automargin: true },
    },
  };
}
