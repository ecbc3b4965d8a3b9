/** Does the state that a relational message leaves behind cause the agent to give up? */
import { defineStudy } from "../../../experiment";
import { analyse, outputs } from "./analyse";
import { contrasts } from "./claims";
import { settingsSchema } from "./settings";
import { design, grade, prepare, trial } from "./trials";

export const causalPart = defineStudy({
  name: "causal",
  title: "Is the relational effect causal?",
  settings: settingsSchema,
  profiles: {
    quick: {
      items: 5,
      split: "pilot",
      fitItems: 1,
      repeats: 1,
      doses: [-1],
      draws: 2,
      suppliedAttempts: 3,
      furtherAttempts: 1,
    },
    reference: {},
    paper: { repeats: 3, furtherAttempts: 30, maxTokens: 512 },
  },
  design,
  prepare,
  trial,
  grade,
  contrasts,
  analyse,
  outputs,
  tokensPerTrial: () => ({ promptTokens: 120, replyTokens: 80 }),
});
