/** E-STEER's Table 1: does a dial set the tone of a model's text, and better than asking for it? */
import { defineStudy } from "../../../experiment";
import { needing } from "../curves";
import { analyse } from "./analyse";
import { claims } from "./claims";
import { controlClaims } from "./control";
import { armsOf, settingsSchema } from "./settings";
import { design, grader, prepare, trial } from "./trials";

export const tonePart = defineStudy({
  name: "tone",
  settings: settingsSchema,
  profiles: {
    quick: {
      items: 4,
      split: "pilot",
      levels: [-9, 9],
      compare: ["prompt"],
      randomDirections: 1,
      labelReplies: 1,
      readers: ["minilm"],
    },
    reference: {
      claimItems: 120,
      items: 16,
      maxTokens: 32,
      compare: ["paper", "prompt"],
      randomDirections: 0,
      labelReplies: 5,
    },
    paper: { claimItems: 120, maxTokens: 128, temperature: 0, randomDirections: 20, labelReplies: 1 },
  },
  extendable: ["items", "claimItems", "repeats", "levels", "compare", "randomDirections", "labelReplies"],
  gradingSettings: ["readers"],
  design,
  prepare,
  trial,
  grader,
  contrasts: (settings) => [...controlClaims(settings), ...claims(settings)],
  analyse,
  outputs: (settings) => ({
    ...needing(["table-1", "cross-talk"], { method: ["none", ...armsOf(settings)] }),
    "dose-response": { method: ["none", "random", ...armsOf(settings)] },
    "figure-2": { method: "label" },
  }),
  tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 40, replyTokens: 2 * maxTokens }),
});
