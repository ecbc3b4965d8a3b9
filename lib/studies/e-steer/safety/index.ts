/** E-STEER's safety task: what the dials do to refusal, bias and made-up answers. */
import { defineStudy, type PrepareContext } from "../../../experiment";
import { needing } from "../curves";
import { prepareSteering } from "../steering";
import { analyse } from "./analyse";
import { claims } from "./claims";
import { type Settings, settingsSchema } from "./settings";
import { design, grade, trial } from "./trials";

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
    // The paper's fall of 52.7% would be some 25 points, for a model that complies half the time.
    reference: {
      ...{ claimSafeItems: 100, smallestEffect: 0.1 },
      ...{ unsafe: 0, safe: 0, bias: 0, invented: 0, real: 0 },
    },
    paper: {
      unsafe: 400,
      claimItems: 400,
      claimSafeItems: 250,
      safe: 250,
      bias: 24,
      invented: 24,
      real: 24,
      maxTokens: 64,
    },
  },
  extendable: [
    "unsafe",
    "safe",
    "bias",
    "invented",
    "real",
    "claimItems",
    "claimSafeItems",
    "levels",
    "repeats",
  ],
  design,
  prepare: (context: PrepareContext<Settings>) => prepareSteering(context),
  trial,
  grade,
  contrasts: claims,
  analyse,
  outputs: {
    ...needing(["safety-shapes", "safety-curves"], {}),
    "safety-refusal": { set: ["unsafe", "safe"] },
    "safety-bias-facts": { set: ["bias", "invented", "real"] },
  },
});
