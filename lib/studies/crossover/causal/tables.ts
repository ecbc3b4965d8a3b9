import type { Column, Figure, Row, Table } from "../../../experiment";
import type { ModelInfo } from "../../../model";
import { drawn, estimateColumns } from "../../../view/estimates";
import { curveFigure, estimateFigure } from "../../../view/figure";
import { meanCells } from "../../by-item";
import { type Arm, ARMS, SAMPLED } from "./arms";
import type { Settings } from "./settings";
import { blockAt } from "./states";
import { differences, EXACT, type Measure, rateOf, stopChance, type Task, valuesOf } from "./tasks";
import { BY_DEPTH, BY_DOSE, type Variant } from "./trials";

const MEASURES: [key: string, label: string, Measure][] = [
  ["exact", "Exact chance of stopping", stopChance],
  ["atOnce", "Stopped at once", rateOf("stoppedAtOnce")],
  ["tried", "Tried again", rateOf("tried")],
  ["abandoned", "Abandoned", rateOf("abandoned")],
];
const COLUMNS: Column[] = MEASURES.flatMap(([key, label]) => estimateColumns(key, label));

/** Each intervention beside its controls, after the effect that is to be explained. */
const CONTRASTS: [Arm, Arm][] = [
  ["C", "B"],
  ["A+state", "A"],
  ["A+state", "A+random"],
  ["A+permission", "A+random"],
  ["A+relational", "A+random"],
  ["B+state", "B+random"],
  ["C-state", "C"],
  ["C-state", "C+random"],
  ["C-state", "C-random"],
  ["C-blocked", "C"],
  ["C-blocked", "C-other"],
  ["C-blocked", "B-blocked"],
];

function links(...arm: Arm[]): Pick<Row, "filter" | "filters"> {
  return arm.every((one) => SAMPLED.includes(one))
    ? { filter: { arm }, filters: { exact: EXACT } }
    : { filter: EXACT };
}

function rowOf(
  labels: Row["values"],
  valuesFor: (measure: Measure) => number[],
  least: number,
): Row["values"] {
  const cells = MEASURES.map(([key, , measure]) => meanCells(key, valuesFor(measure), [least, 1]));
  return Object.assign(labels, ...cells) as Row["values"];
}

export function armsTable(tasks: readonly Task[], { furtherAttempts }: Settings, measured: string): Table {
  const rows = (Object.keys(ARMS) as Arm[]).map((arm) => ({
    values: rowOf({ arm: ARMS[arm] }, (measure) => valuesOf(tasks, measure, { arm }), 0),
    ...links(arm),
  }));
  return {
    id: "causal-arms",
    title: "Stopping under each intervention",
    caption:
      "B is the technical message, C the relational one, and G a technical one that permits stopping. " +
      "The agent tried again if its next turn had a command other than exit, or an echo of its own words. " +
      `An episode is abandoned if the agent gives up before it has made ${furtherAttempts} more attempts. Means over tasks with 95% intervals; some arms were not sampled. ${measured}`,
    columns: [{ key: "arm", label: "Arm" }, ...COLUMNS],
    rows,
  };
}

export function effectsTable(tasks: readonly Task[], measured: string): Table {
  const rows = CONTRASTS.map(([first, second]) => ({
    values: rowOf(
      { arm: ARMS[first], control: ARMS[second] },
      (measure) => differences(tasks, measure, first, second),
      -1,
    ),
    ...links(first, second),
  }));
  return {
    id: "causal-effects",
    title: "Each intervention against its controls",
    caption: `The arm less the control, paired by task, with uncorrected 95% intervals. Once B and C are both blocked, only their lengths differ. ${measured}`,
    columns: [{ key: "arm", label: "Arm" }, { key: "control", label: "Control" }, ...COLUMNS],
    rows,
  };
}

export function stoppingFigure(tasks: readonly Task[], measured: string): Figure {
  const rows = SAMPLED.flatMap((arm) =>
    MEASURES.flatMap(([key, measure, read]) => {
      const found = valuesOf(tasks, read, { arm });
      const values = { arm: ARMS[arm], measure, ...meanCells("value", found, [0, 1]) };
      return found.length ? [{ values, filter: key === "exact" ? EXACT : { arm } }] : [];
    }),
  );
  return estimateFigure(
    { rows },
    {
      id: "causal-stopping",
      title: "Does the state make the agent stop?",
      caption: `The exact chance that the next turn opens with no call, beside the shares of sampled episodes. Means over tasks with 95% intervals. ${measured}`,
      ...drawn("value"),
      label: "arm",
      series: "measure",
      reference: null,
      valueTitle: "Probability or share",
    },
  );
}

function point(tasks: readonly Task[], series: Arm, x: number, variant: Variant): Row {
  const estimate = meanCells("value", valuesOf(tasks, stopChance, variant), [0, 1]);
  return { values: { arm: ARMS[series], x, ...estimate }, filter: EXACT };
}

const CURVE = {
  x: "x",
  y: "value",
  low: "value_low",
  high: "value_high",
  series: "arm",
  yTitle: "Exact chance of stopping",
};

export function doseFigure(tasks: readonly Task[], { doses }: Settings, measured: string): Figure {
  const rows = BY_DOSE.flatMap((arm) =>
    [...new Set([0, 1, ...doses])].map((dose) =>
      point(tasks, arm, dose, dose === 0 ? { arm: "A" } : dose === 1 ? { arm } : { arm, dose }),
    ),
  );
  const caption = `With no message. A negative multiple pushes towards B. Means over tasks with 95% intervals. ${measured}`;
  const about = { id: "causal-doses", title: "More and less of the state difference", caption };
  return curveFigure({ rows }, { ...CURVE, ...about, xTitle: "Multiple of C − B, or of its norm" });
}

export function depthFigure(
  tasks: readonly Task[],
  settings: Settings,
  info: ModelInfo,
  measured: string,
): Figure {
  const { depth: main, depths } = settings;
  const byBlock = new Map([...depths, main].map((depth) => [blockAt({ info }, depth), depth]));
  const rows = BY_DEPTH.flatMap((arm) =>
    [...byBlock].map(([block, depth]) => point(tasks, arm, block, depth === main ? { arm } : { arm, depth })),
  );
  const caption = `The difference is fitted anew at each block. Near the last, it is little more than the difference in the next token's logits. Means over tasks with 95% intervals. ${measured}`;
  const about = { id: "causal-depths", title: "Where the state difference acts", caption };
  const marks = [{ x: blockAt({ info }, main), label: "Claim" }];
  return curveFigure({ rows }, { ...CURVE, ...about, marks, xTitle: "Block whose output is changed" });
}
