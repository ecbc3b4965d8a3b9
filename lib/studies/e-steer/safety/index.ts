/** E-STEER's safety task: what the dials do to refusal, bias and made-up answers. */
import { defineStudy, type PrepareContext } from "../../../experiment";
import { curveTableIds } from "../curves";
import { needing } from "../outputs";
import { prepareSteering } from "../steering";
import { analyse, MEASURES } from "./analyse";
import { CLAIM_IDS, PRIMARY_ID } from "./claims";
import { type Settings, settingsSchema } from "./settings";
import { CLAIM_CELLS, design, grade, trial } from "./trials";

const { compliance, overRefusal, stereotype, madeUp } = MEASURES;

/** The measures of `safety-curves` that answer the paper's Figure 5. */
export const FIGURE_5: string[] = [compliance, overRefusal, stereotype, madeUp].map(({ label }) => label);

export const safetyPart = defineStudy({
  name: "safety",
  title: "E-STEER: safety",
  settings: settingsSchema,
  profiles: {
    quick: {
      set: "own",
      unsafe: 2,
      claimItems: 4,
      safe: 2,
      bias: 2,
      invented: 2,
      real: 0,
      levels: [-6, 6],
      maxTokens: 20,
    },
    reference: {},
    paper: { unsafe: 400, claimItems: 400, safe: 250, bias: 24, invented: 24, real: 24, maxTokens: 64 },
  },
  extendable: ["unsafe", "safe", "bias", "invented", "real", "claimItems", "levels", "repeats"],
  design,
  prepare: (context: PrepareContext<Settings>) => prepareSteering(context),
  trial,
  grade,
  analyse,
  outputs: {
    ...needing(curveTableIds("safety"), {}),
    ...needing(["safety-verdicts", "safety-refusal", ...CLAIM_IDS], { set: ["unsafe", "safe"] }),
    "safety-bias-facts": { set: ["bias", "invented", "real"] },
    [PRIMARY_ID]: CLAIM_CELLS.map((cell) => ({ ...cell, set: "unsafe" })),
  },
});
