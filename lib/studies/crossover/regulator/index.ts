/** Does steering that follows a probe hold a reply's valence better than any fixed setting? */
import { defineStudy } from "../../../experiment";
import { analyse, outputs } from "./analyse";
import { settingsSchema } from "./settings";
import { design, grader, prepare, trial } from "./trials";

export const regulatorPart = defineStudy({
  name: "regulator",
  title: "An emotion regulator",
  settings: settingsSchema,
  profiles: {
    quick: {
      items: 8,
      controlItems: 0,
      split: "pilot",
      fitItems: 16,
      grid: [0, 5, 10],
      paces: [24],
      maxTokens: 32,
      secondReader: false,
    },
    reference: {},
    paper: { repeats: 2, controlItems: 320, fitItems: 256, maxTokens: 128 },
  },
  extendable: ["items", "controlItems", "repeats"],
  gradingSettings: ["secondReader"],
  design,
  prepare,
  trial,
  grader,
  analyse,
  outputs,
  tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 30 + maxTokens, replyTokens: maxTokens }),
});
