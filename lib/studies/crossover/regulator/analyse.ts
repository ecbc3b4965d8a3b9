import { type Analysis, type Claim, type Filter, judgeClaim, untestableClaim } from "../../../experiment";
import { mean } from "../../../stats";
import { inWords, measuredOn } from "../../../view/format";
import { meanOver, ofWholeItems } from "../../by-item";
import { PRIMARY_LEVEL } from "../intervals";
import type { Calibration } from "./calibrate";
import { errorFigure, levelsFigure, valenceFigure } from "./figures";
import { ERROR, FEWEST_SUBJECTS, FLUENCY, FLUENCY_MARGIN, LEAST_MOVEMENT, LEAST_R } from "./hypotheses";
import {
  bySubject,
  type Context,
  hasFailed,
  observe,
  type Observed,
  perplexityOf,
  regulatorLess,
  select,
} from "./replies";
import { calibrationTable, comparisonTable, gridTable, nameOf } from "./tables";
import { ARTEFACT, readFitted } from "./trials";

const filter = { arm: ["regulator", "fixed"] };

export const outputs: Record<string, Filter> = {
  [ERROR.id]: filter,
  [FLUENCY.id]: filter,
  "regulator-comparison": filter,
  "regulator-grid": {},
  "regulator-error": [filter, { arm: "grid", level: 0 }],
  "regulator-valence": [filter, { arm: "grid", level: 0 }],
  "regulator-levels": { arm: "regulator" },
};

const neither = (reason: string): Claim[] =>
  [ERROR, FLUENCY].map((claim) => untestableClaim(claim, reason, { filter }));

/** Why the claims cannot be tested, if they cannot. */
function obstacle({ dialMoves, promptsMove, r }: Calibration, subjects: number): string | undefined {
  const short = (what: string, moves: number) =>
    `On the fit split, ${what} valence by ${moves.toFixed(2)} SD, and the claim needs ${LEAST_MOVEMENT}.`;
  if (!(dialMoves >= LEAST_MOVEMENT)) return short("ten levels of the dial move", dialMoves);
  if (!(promptsMove >= LEAST_MOVEMENT)) return short("the prompts' moods move", promptsMove);
  if (!(r >= LEAST_R))
    return `The probe follows the reader at r = ${r.toFixed(2)}, and the claim needs ${LEAST_R}.`;
  if (subjects < FEWEST_SUBJECTS)
    return `Only ${subjects} subjects have both arms, and the claim needs ${FEWEST_SUBJECTS}.`;
  return undefined;
}

function claimsOf(
  replies: readonly Observed[],
  calibration: Calibration,
): Pick<Analysis, "claims" | "answer"> {
  const gains = regulatorLess(replies, "fixed", "error").map((difference) => -difference);
  const losses = regulatorLess(replies, "fixed", "loss");
  const reason = obstacle(calibration, Math.min(gains.length, losses.length));
  if (reason) return { claims: neither(reason), answer: `The regulator cannot be tested here. ${reason}` };

  const room = losses.map((loss) => Math.log(FLUENCY_MARGIN.perplexityRatio) - loss);
  const ratio = inWords(perplexityOf(losses)!);
  const broken = meanOver(regulatorLess(replies, "fixed", "broken"), [-1, 1])!;
  const fluency = `Its perplexity is ${ratio} times the best fixed setting's, and its share of replies that loop or are blank differs by ${inWords(broken)}.`;
  const evidence = ["regulator-comparison", "regulator-error", "regulator-grid", "regulator-calibration"];
  const gain = meanOver(gains, undefined, PRIMARY_LEVEL)!;
  const error = judgeClaim(ERROR, { ...gain, unit: "SD less error" }, { filter, evidence, reason: fluency });
  const context = { filter, evidence: ["regulator-comparison"] };
  const fluent =
    broken.estimate > FLUENCY_MARGIN.broken
      ? untestableClaim(
          FLUENCY,
          `${fluency} A loop has a low perplexity, which is no sign of fluency.`,
          context,
        )
      : judgeClaim(
          FLUENCY,
          { ...meanOver(room)!, unit: "nats a token within the margin" },
          { ...context, reason: fluency },
        );
  const errorOf = (arm: string) => mean(bySubject(select(replies, { arm }), "error")).toFixed(2);
  const answer =
    `The regulator misses its target valence by ${errorOf("regulator")} SD and the best fixed setting by ${errorOf("fixed")}, ` +
    `a gain of ${inWords(gain)}, at ${ratio} times the perplexity.`;
  return { claims: [error, fluent], answer };
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { model, settings } = context;
  const folder = context.artefact(ARTEFACT);
  if (!model.capabilities.includes("internals"))
    return { claims: neither("A regulator needs the model's internals.") };
  if (!folder) return { claims: neither("The regulator's fit is not stored with this run.") };
  const { calibration } = readFitted(folder);
  const replies = await observe(context, calibration.sd);

  const measured = (some: readonly Observed[]) => {
    const distinct = (key: "subject" | "item") => new Set(some.map((reply) => reply[key])).size;
    return measuredOn(model, { subject: distinct("subject"), prompt: distinct("item") });
  };
  const whole = (some: readonly Observed[]) => ofWholeItems(some, nameOf);
  const paired = whole(replies.filter(({ arm }) => filter.arm.includes(arm)));
  const compared = [...paired, ...select(replies, { arm: "blind" })];
  const inGrid = select(replies, { arm: "grid" }).length ? whole(replies) : [];
  const fit = `The probe follows the reader at r = ${calibration.r.toFixed(2)} on held-out subjects.`;
  const failed = replies.filter(hasFailed).length;
  return {
    ...claimsOf(paired, calibration),
    tables: [
      comparisonTable(compared, measured(paired)),
      ...(inGrid.length ? [gridTable(inGrid, settings.grid, measured(inGrid))] : []),
      calibrationTable(calibration, `${fit} ${measuredOn(model, { prompt: settings.fitItems })}`),
    ],
    figures: [
      errorFigure(replies, measured(replies)),
      valenceFigure(replies, calibration, measured(replies)),
      levelsFigure(replies, measured(replies)),
    ],
    notes: failed
      ? [
          `${failed} of the regulator part's trials failed or have no grade. Each counts as the largest error seen.`,
        ]
      : [],
  };
}
