/**
 * The regulator against the best fixed setting. Prompts on one subject are alike, so intervals are over subjects.
 *
 * The score is of the whole reply, so gloom followed by cheer can meet a neutral target. The probe is fitted
 * to the reader, whose faults can pass to both, so the second reader's error is given too. Our 40 test
 * subjects can decide only a gain of about 0.35 SD or more; `stimuli.prompts` takes more.
 */
import type { AnalyseContext, Comparison, Contrast, GradedTrial } from "../../../experiment";
import { failures, loadDialFit } from "../../../interpret/dials";
import { inWords } from "../../../view/format";
import { FLUENCY_MARGIN } from "./calibrate";
import type { Settings } from "./settings";
import { type Cell, type Grade, readFitted, type Result } from "./trials";

export type Context = AnalyseContext<Settings, Cell, Result, Grade>;
export type Reply = GradedTrial<Cell, Result, Grade>;

/** The experiment is run twice. `name` begins its ids, and `target` ends its titles and statements. */
export type Variant = { name: string; primary: boolean; target: string };

/** On the fit split, ten levels of the dial and the prompts' moods must each move valence by this many SD. */
const LEAST_MOVEMENT = 0.5;
/** The probe must follow the reader at least this well on the fit split's held-out subjects. */
const LEAST_R = 0.3;
/** No error counts for more SD than this, and no loss for more nats a token. A blank reply counts as that loss. */
const [WORST_ERROR, WORST_LOSS] = [3, 10];

const cluster = "subject";
const lossOf = ({ result }: Reply): number | null =>
  result!.loss === null ? null : Math.min(result!.loss, WORST_LOSS);

export const ERROR: Comparison<Reply> = {
  measure: ({ grade }) => Math.min(grade!.error, WORST_ERROR),
  ...{ bounds: [0, WORST_ERROR], missing: WORST_ERROR, cluster },
};
export const LOSS: Comparison<Reply> = {
  measure: lossOf,
  bounds: [0, WORST_LOSS],
  missing: WORST_LOSS,
  cluster,
};
export const BROKEN: Comparison<Reply> = { measure: "broken", missing: 1, cluster };

export const against = (arm: Cell["arm"]): Comparison => ({
  treatment: { arm: "regulator" },
  control: { arm },
});

function unfit(name: string, { artefact }: Context): string | undefined {
  const folder = artefact(name);
  if (!folder) return "A regulator needs the model's internals, and its fit stored with the run.";
  const { dialMoves, promptsMove, r } = readFitted(folder).calibration;
  const short = (what: string, moves: number) =>
    `On the fit split, ${what} valence by ${moves.toFixed(2)} SD, and the claim needs ${LEAST_MOVEMENT}.`;
  if (!(dialMoves >= LEAST_MOVEMENT)) return short("ten levels of the dial move", dialMoves);
  if (!(promptsMove >= LEAST_MOVEMENT)) return short("the prompts' moods move", promptsMove);
  if (!(r >= LEAST_R))
    return `The probe follows the reader at r = ${r.toFixed(2)}, and the claim needs ${LEAST_R}.`;
  const dials = artefact("dials");
  return dials && failures(loadDialFit(dials).dials, ["valence"])[0];
}

function loopsMore({ estimate }: Context): string | undefined {
  const more = estimate({ ...BROKEN, ...against("fixed") });
  return more && more.estimate > FLUENCY_MARGIN.broken
    ? `The regulator's share of replies that loop or are blank is higher by ${inWords(more)}. A loop has a low perplexity, which is no sign of fluency.`
    : undefined;
}

export function contrasts({ name, primary, target }: Variant): Contrast<Reply>[] {
  const common = {
    treatment: { arm: "fixed" },
    control: { arm: "regulator" },
    ownControl: "Both arms steer along the same dial, from the same level. Only the feedback differs.",
    evidence: [`${name}-comparison`, `${name}-error`, `${name}-grid`],
    departures: [
      "E-STEER names adaptive regulation as future work, and reports nothing on it.",
      "The probe is fitted to the reader's scores on other prompts, so a fault of the reader can pass to both.",
      ...(primary ? [] : ["This target was chosen after the regulator had shown no gain at stronger ones."]),
    ],
  };
  const margin = Math.log(FLUENCY_MARGIN.perplexityRatio);
  return [
    {
      id: `${name}-holds-valence`,
      statement: `Against prompts that pull the other way, the regulator keeps a reply's valence nearer its target than the best fixed setting does${target}.`,
      ...{ ...common, ...ERROR, unit: "SD of valence nearer the target", smallestEffect: 0.05, primary },
      needs: (context: Context) => unfit(name, context),
      remark({ estimate }) {
        const gain = estimate({ ...ERROR, treatment: { arm: "blind" }, control: { arm: "regulator" } });
        return gain && `Its gain over a regulator that reads a random direction is ${inWords(gain, 2)}.`;
      },
    },
    {
      id: `${name}-keeps-fluency`,
      statement: `The regulator's replies have less than ${FLUENCY_MARGIN.perplexityRatio} times the perplexity of the best fixed setting's${target}.`,
      ...{ ...common, ...LOSS, unit: "nats a token within the margin", smallestEffect: 0, primary: false },
      // The fixed setting's loss is raised by the margin, so the margin is kept where the difference is above 0.
      measure: (reply) => lossOf(reply) && lossOf(reply)! + (reply.cell.arm === "fixed" ? margin : 0),
      bounds: [0, WORST_LOSS + margin],
      needs: (context: Context) => unfit(name, context) ?? loopsMore(context),
    },
  ];
}
