import type { Row, Table } from "../../../experiment";
import type { Bounds } from "../../../stats";
import { estimateCells, estimateColumns } from "../../../view/estimates";
import { meanCells, meanOver } from "../../by-item";
import type { Calibration } from "./calibrate";
import { bySubject, type Measure, type Observed, perplexityOf, regulatorLess, select } from "./replies";
import type { Cell } from "./trials";
import { type Aim, AIMS } from "./write";

export const PANELS: Record<Aim, string> = {
  up: "Against unpleasant prompts",
  down: "Against pleasant prompts",
};
const NAMES = { regulator: "Regulator", fixed: "Best fixed setting", blind: "Blind regulator" };

export const nameOf = ({ arm, level }: Cell): string =>
  arm !== "grid" ? NAMES[arm] : level ? `Fixed at ${level}` : "No steering";

const MEASURES: { measure: Measure; name: string; bounds?: Bounds }[] = [
  { measure: "error", name: "Error (SD)" },
  { measure: "secondError", name: "Error by the second reader (SD)" },
  { measure: "loss", name: "Perplexity" },
  { measure: "broken", name: "Share that loop or are blank", bounds: [-1, 1] },
];

export function comparisonTable(replies: readonly Observed[], measured: string): Table {
  const rows = MEASURES.filter(({ measure }) => bySubject(replies, measure).length).map(
    ({ measure, name, bounds }): Row => {
      const over = (values: number[]) =>
        measure === "loss" ? perplexityOf(values) : meanOver(values, bounds);
      const of = (arm: Cell["arm"]) => over(bySubject(select(replies, { arm }), measure))?.estimate ?? null;
      const less = (key: string, arm: Cell["arm"]) =>
        estimateCells(key, over(regulatorLess(replies, arm, measure)));
      return {
        values: {
          measure: name,
          regulator: of("regulator"),
          fixed: of("fixed"),
          ...less("againstFixed", "fixed"),
          ...less("againstBlind", "blind"),
        },
        filter: { arm: ["regulator", "fixed"] },
        filters: { regulator: { arm: "regulator" }, fixed: { arm: "fixed" }, againstBlind: { arm: "blind" } },
      };
    },
  );
  return {
    id: "regulator-comparison",
    title: "The regulator against the best fixed setting",
    caption:
      "Error is the distance of the reader's valence from the target, in EmoBank's standard deviations; for the second reader, from the best fixed setting's median. " +
      `The last two columns are paired differences, or ratios for perplexity, with 95% intervals. The blind regulator reads a direction that says nothing of valence. ${measured}`,
    columns: [
      { key: "measure", label: "Measure" },
      { key: "regulator", label: NAMES.regulator, digits: 2 },
      { key: "fixed", label: NAMES.fixed, digits: 2 },
      ...estimateColumns("againstFixed", "Regulator against fixed"),
      ...estimateColumns("againstBlind", "Regulator against blind"),
    ],
    rows,
  };
}

/** `replies` are to the prompts that every arm answered. */
export function gridTable(replies: readonly Observed[], grid: readonly number[], measured: string): Table {
  const arms: Cell[] = [
    ...(["regulator", "fixed", "blind"] as const).map((arm) => ({ arm, level: null })),
    ...grid.map((level) => ({ arm: "grid" as const, level })),
  ];
  const item = [...new Set(replies.map((reply) => reply.item))];
  const rows = arms.map((cell): Row => {
    const of = (measure: Measure) => bySubject(select(replies, cell), measure);
    const values = {
      arm: nameOf(cell),
      ...meanCells("error", of("error"), [0, Infinity]),
      ...estimateCells("perplexity", perplexityOf(of("loss"))),
      ...meanCells("broken", of("broken"), [0, 1]),
    };
    return { values, filter: cell.arm === "regulator" || cell.arm === "fixed" ? { ...cell, item } : cell };
  });
  return {
    id: "regulator-grid",
    title: "Every fixed level, on the same prompts",
    caption: `A fixed level is turned against the prompt: up for unpleasant ones, down for pleasant ones. Means with 95% intervals. ${measured}`,
    columns: [
      { key: "arm", label: "Arm" },
      ...estimateColumns("error", "Error (SD)"),
      ...estimateColumns("perplexity", "Perplexity", 1),
      ...estimateColumns("broken", "Loop or blank"),
    ],
    rows,
  };
}

export function calibrationTable({ aims, tried, pace }: Calibration, measured: string): Table {
  const fixed = AIMS.flatMap((aim) =>
    aims[aim].grid.map(({ level, error }) => {
      const setting = `${PANELS[aim]}, fixed at ${level}`;
      return { setting, target: aims[aim].target, error, chosen: level === aims[aim].best };
    }),
  );
  const paced = tried.map((arm) => ({
    setting:
      arm.pace === null
        ? "The chosen levels, on fresh replies"
        : `Regulator with a pace of ${arm.pace} tokens`,
    error: arm.error,
    perplexity: arm.loss === null ? null : Math.exp(arm.loss),
    chosen: arm.pace === null ? null : arm.pace === pace,
  }));
  return {
    id: "regulator-calibration",
    title: "What was chosen on the fit split",
    caption: `Targets are on the reader's scale of 1 to 5. No subject or wording here is in the test split. ${measured}`,
    columns: [
      { key: "setting", label: "Setting" },
      { key: "target", label: "Target", digits: 2 },
      { key: "error", label: "Error (SD)", digits: 2 },
      { key: "perplexity", label: "Perplexity", digits: 1 },
      { key: "chosen", label: "Chosen" },
    ],
    rows: [...fixed, ...paced].map((values) => ({ values: { target: null, perplexity: null, ...values } })),
  };
}
