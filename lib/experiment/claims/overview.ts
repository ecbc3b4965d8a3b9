/** The table that sets all of a study's contrasts side by side, and a figure for those that draw none. */
import { groupBy } from "../../formats/values";
import { sum } from "../../stats";
import { listAxis } from "../../view/figure";
import { fieldInWords } from "../../view/format";
import type { Claim, Estimate, Figure, Table } from "../types";
import type { Stated } from "./rows";
import { verdictWord } from "./verdicts";

const INTERVALS =
  "Intervals are over items, at 95%; those of primary claims are widened to hold together (Bonferroni).";

export interface Finding {
  stated: Stated;
  claim: Claim;
}

/** A row for each claim. */
export function contrastTable(findings: readonly Finding[], modelId: string): Table {
  return {
    id: "contrasts",
    title: "Contrasts",
    caption: `Paired by item, net of any control arm, measured on ${modelId}. ${INTERVALS}`,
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
    rows: findings.map(({ stated, claim }) => {
      const { value = null, low = null, high = null, level = null, n = null } = claim.estimate ?? {};
      const arms = claim.arms?.filter(({ weight }) => weight);
      const [treatment = null, control = null] =
        stated.treatment && arms?.length === 2 ? arms.map(({ mean }) => mean) : [];
      const trials = arms ? sum(arms.map((arm) => arm.trials)) : null;
      const valid = arms ? sum(arms.map((arm) => arm.trials - arm.unreadable - arm.failed)) : null;
      return {
        values: {
          contrast: claim.id,
          claim: claim.statement,
          measure: typeof stated.measure === "string" ? stated.measure : null,
          ...{ treatment, control, difference: value, low, high, level, items: n, trials, valid },
          verdict: verdictWord(claim),
        },
        filter: claim.filter,
      };
    }),
  };
}

function contrastFigure(id: string, measure: string, claims: Claim[], modelId: string): Figure {
  const estimates = claims.map(({ estimate }) => estimate as Estimate);
  const counts = estimates.map(({ n }) => n);
  const items = [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
  const open = estimates.some(({ low, high }) => !Number.isFinite(high - low));
  const unbounded = open ? " A point without a bar has an interval without ends." : "";
  const labels = claims.map(({ statement }) => statement);
  const { axis: yaxis, lineHeight } = listAxis(labels, 1);
  return {
    id,
    title: `Effects on “${fieldInWords(measure)}”`,
    caption: `Measured on ${modelId}, ${items} paired items. ${INTERVALS}${unbounded}`,
    data: [
      {
        type: "scatter",
        mode: "markers",
        x: estimates.map(({ value }) => value),
        y: claims.map((_, i) => i),
        hovertext: labels,
        hoverinfo: "x+text",
        customdata: claims.map(({ filter }) => ({ filter })),
        error_x: {
          type: "data",
          symmetric: false,
          array: estimates.map(({ value, high }) => high - value),
          arrayminus: estimates.map(({ value, low }) => value - low),
        },
      },
    ],
    layout: {
      height: 90 + (lineHeight + 12) * Math.max(2, claims.length),
      showlegend: false,
      xaxis: { title: { text: estimates[0].unit }, zeroline: true, rangemode: "tozero" },
      yaxis,
    },
  };
}

/** A figure for each measure, since their scales differ, with the claims that name no evidence of their own. */
export function contrastFigures(
  findings: readonly Finding[],
  modelId: string,
): { figure: Figure; claims: Claim[] }[] {
  const bare = findings.filter(
    ({ stated }) => typeof stated.measure === "string" && !stated.evidence?.length,
  );
  return [...groupBy(bare, ({ stated }) => stated.measure as string)].flatMap(([measure, own], i) => {
    const claims = own.map(({ claim }) => claim).filter(({ estimate }) => estimate);
    const id = i ? `contrasts-${i + 1}` : "contrasts";
    return claims.length ? { figure: contrastFigure(id, measure, claims, modelId), claims } : [];
  });
}
