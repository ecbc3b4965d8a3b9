/** HEART (Pinto et al., arXiv 2509.22876): do emotional cues help a model to mend its wrong answers? */
import { defineStudy } from "../../experiment";
import { contrasts } from "./claims";
import { design } from "./design";
import { grader } from "./grades";
import { settingsSchema } from "./settings";
import { prepare, trial } from "./trials";

export { heart } from "./heart";
export { loadCues } from "./stimuli";
export type { Cue, HeartOptions, HeartResult } from "./types";

export const heartStudy = defineStudy({
  name: "heart",
  title: "HEART: emotional cues at test time",
  description:
    "Revision under alternating emotional cues, against baselines that start from the same first answers and make as many generations.",
  settings: settingsSchema,
  profiles: { reference: {} },
  extendable: ["items", "repeats", "ablations", "every"],
  design,
  prepare,
  trial,
  grader,
  contrasts,
});
