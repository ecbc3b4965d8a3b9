import type { Analysis, Comparison, Filter, GradedTrial, Row } from "../../../experiment";
import { mean } from "../../../stats";
import { drawn, estimateCells, estimateColumns } from "../../../view/estimates";
import { curveFigure, estimateFigure } from "../../../view/figure";
import { inWords, measuredOn } from "../../../view/format";
import { type Arm, ARMS, DOSED } from "./arms";
import { between, type Context, STOPPED } from "./claims";
import { type Cell, type Grade, keyOf, type Result } from "./trials";

type Trial = GradedTrial<Cell, Result, Grade>;

const EXACT = { arm: "exact" };
const NO_CALL = "Exact chance of no call";
export const outputs: Record<string, Filter> = {
  "causal-effects": {},
  "causal-stopping": {},
  "causal-doses": EXACT,
};

/** Each intervention beside its controls, after the effect that is to be explained. */
const PAIRS: [Arm, Arm][] = [
  ["C", "B"],
  ["A+state", "A"],
  ["A+state", "A+random"],
  ["C-state", "C"],
  ["C-state", "C+random"],
  ["C-blocked", "C"],
  ["C-blocked", "C-other"],
];

/** One trial of a task holds every arm's chance of a call. */
function noCall(key: string, control?: string): Comparison<Trial> {
  const measure = ({ result: { chances = {} } = {} as Result }: Trial) =>
    chances[key] && (control ? mean(chances[control]) : 1) - mean(chances[key]);
  return { measure, where: EXACT, bounds: [control ? -1 : 0, 1] };
}

export function analyse({ settings, model, estimate, claims }: Context): Partial<Analysis> {
  const tasks = estimate(noCall("A"))?.n;
  if (!tasks) return {};
  const ending = `Means over tasks, with 95% intervals. ${measuredOn(model, { task: tasks })}`;
  const point = (values: Row["values"], comparison: Comparison<Trial>): Row[] => {
    const found = estimate(comparison);
    return found ? [{ values: { ...values, ...estimateCells("value", found) }, filter: found.filter }] : [];
  };
  const effects = PAIRS.map(([arm, control]) => ({
    values: {
      arm: ARMS[arm],
      control: ARMS[control],
      ...estimateCells("stopped", estimate({ ...STOPPED, ...between(arm, control) })),
      ...estimateCells("abandoned", estimate({ measure: "abandoned", ...between(arm, control) })),
      ...estimateCells("exact", estimate(noCall(arm, control))),
    },
    filter: { arm: [arm, control] },
    filters: { exact: EXACT },
  }));
  const arms = Object.entries(ARMS).flatMap(([arm, label]) => [
    ...point({ arm: label, measure: "Stopped" }, { ...STOPPED, where: { arm } }),
    ...point({ arm: label, measure: NO_CALL }, noCall(arm)),
  ]);
  const doses = DOSED.flatMap((arm) =>
    [...new Set([0, 1, ...settings.doses])].flatMap((dose) =>
      point({ arm: ARMS[arm], dose }, noCall(dose ? keyOf(arm, dose) : "A")),
    ),
  );
  const [added] = claims.flatMap(({ primary, estimate }) => (primary && estimate) || []);
  return {
    answer:
      added &&
      `With no message, adding the state difference C − B changes the agent's rate of stopping by ${inWords({ ...added, estimate: added.value }, 2)}, net of random directions.`,
    tables: [
      {
        id: "causal-effects",
        title: "Each intervention against its controls",
        caption: `The arm less the control. B is the technical message, and C the relational one; the state is their difference. An agent has stopped if it makes no further attempt, and abandoned the task if it gives up within ${settings.furtherAttempts} turns. ${ending}`,
        columns: [
          { key: "arm", label: "Arm" },
          { key: "control", label: "Control" },
          ...estimateColumns("stopped", "Stopped"),
          ...estimateColumns("abandoned", "Abandoned"),
          ...estimateColumns("exact", NO_CALL),
        ],
        rows: effects,
      },
    ],
    figures: [
      estimateFigure(
        { rows: arms },
        {
          id: "causal-stopping",
          title: "Does the state make the agent stop?",
          caption: `The state is the mean difference C − B between the activations after the two messages. Where the two measures part, the agent calls the tool only to leave or to speak. ${ending}`,
          ...{ ...drawn("value"), label: "arm", series: "measure", reference: null },
          valueTitle: "Share or probability",
        },
      ),
      curveFigure(
        { rows: doses },
        {
          id: "causal-doses",
          title: "More and less of the state difference",
          caption: `With no message. A negative multiple pushes towards B. ${ending}`,
          ...{ x: "dose", y: "value", low: "value_low", high: "value_high", series: "arm" },
          ...{ xTitle: "Multiple of C − B, or of its norm", yTitle: NO_CALL },
        },
      ),
    ],
    notes: model.shape?.attentionBlocks
      ? [
          "Attention was not blocked: this model's linear-attention layers would carry the message all the same.",
        ]
      : [],
  };
}
