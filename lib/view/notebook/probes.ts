/** Probes and their scores as tables, and a sweep as a figure. */
import type { Figure } from "../../experiment";
import type { EmotionProbes } from "../../interpret/emotion-probes";
import type { Probe, ProbeScore, ProbeSweep } from "../../interpret/probes";
import { curveFigure } from "../figure";
import { formatCount, formatNumber, formatValue } from "../format";
import type { Rows } from "../rows";

const OTHER_MEASURES = { accuracy: "Accuracy", auc: "AUC", r2: "R²" } as const;

const nameOf = ({ metric }: ProbeScore) => (metric === "r" ? "Pearson r" : "Balanced accuracy");

/** Scores by name, one below the other. */
export function scoreTable(scores: Record<string, ProbeScore>, title?: string, caption?: string): Rows {
  const [first] = Object.values(scores);
  const others = Object.entries(OTHER_MEASURES).filter(([key]) => key in first);
  const columns = [
    { key: "name", label: "" },
    {
      key: "value",
      label: `${nameOf(first)} [95% interval]`,
      digits: 2,
      interval: ["low", "high"] as [string, string],
    },
    { key: "chance", label: "Chance", digits: 2 },
    ...others.map(([key, label]) => ({ key, label, digits: 2 })),
    { key: "n" },
  ];
  const rows = Object.entries(scores).map(([name, score]) => ({ values: { name, ...score } }));
  return { title, caption, columns, rows };
}

export function probeTable({ kind, classes, weights, penalty, source, heldOut, control }: Probe): Rows {
  const reads = source ? `${source.hook} of ${source.model}` : formatCount(weights[0].length, "feature");
  return scoreTable(
    { "Held out": heldOut, ...(control && { "Shuffled labels": control }) },
    `${kind === "ridge" ? "Ridge" : "Logistic"} probe on ${reads}`,
    `${classes.length ? `Classes: ${classes.join(", ")}. ` : ""}Penalty ${formatValue(penalty)}.`,
  );
}

export function emotionProbesTable({ source, quality, accuracy }: EmotionProbes): Rows {
  const [own, words, chance] = [accuracy.probes, accuracy.words, accuracy.chance].map((x) =>
    formatNumber(x, 2),
  );
  return {
    title: `Emotion probes on ${source.hook} of ${source.model}`,
    caption: `On topics that they have not seen. The highest probe names a story's emotion with accuracy ${own}, against ${words} for a bag of words and ${chance} by chance.`,
    columns: [
      { key: "emotion", label: "Probe" },
      { key: "auc", label: "AUC", digits: 2 },
      { key: "wordsAuc", label: "Bag of words", digits: 2 },
      { key: "shuffledAuc", label: "Shuffled labels", digits: 2 },
    ],
    rows: quality.map((values) => ({ values })),
  };
}

/** The held-out score against the block, with a curve for each kind of hook. */
export function sweepFigure({ best, rows }: ProbeSweep): Figure {
  const placed = rows.map((row) => ({ ...row, series: row.hook.replace(/^blocks\.\d+\./, "") }));
  const controls = placed.flatMap((row) => (row.control === undefined ? [] : { ...row, value: row.control }));
  return curveFigure(placed, {
    ...{ x: "block", y: "value", low: "low", high: "high", series: "series" },
    xTitle: "Block",
    yTitle: `${nameOf(best.heldOut)}, held out`,
    reference: best.heldOut.chance,
    ...(controls.length > 0 && { lines: { rows: controls, name: "Shuffled labels", by: "series" } }),
    title: "Probes by layer",
    caption:
      `Bars are 95% intervals, and the level line is chance. ` +
      `Measured on ${best.source?.model}; n = ${formatCount(best.heldOut.n, "text")}.`,
  });
}
