/** E-STEER's agent: what emotion does to planning, deciding and executing, and how the bias accumulates. */
import { defineStudy } from "../../../experiment";
import { needing } from "../curves";
import { analyse } from "./analyse";
import { claims } from "./claims";
import { grade } from "./grade";
import { settingsSchema } from "./settings";
import { design, OURS, prepare, trial } from "./trials";

export const agentPart = defineStudy({
  name: "agent",
  settings: settingsSchema,
  profiles: {
    quick: { items: 4, hotpotqa: 0, split: "pilot", modules: ["all"], levels: [6] },
    reference: {},
    paper: {
      items: 100,
      hotpotqa: 100,
      easyOnly: false,
      temperature: 0,
      replans: 2,
      results: 5,
      maxTokens: { plan: 256, report: 48, diagnosis: 64 },
    },
  },
  extendable: ["items", "hotpotqa", "fileItems", "modules", "levels", "repeats"],
  design,
  prepare,
  trial,
  grade,
  contrasts: claims,
  analyse,
  quoted: ["quoted"],
  outputs: {
    ...needing(["agent-shapes", "agent-curves", "figure-7"], {}),
    ...needing(["agent-accumulation", "figure-6"], { set: OURS }),
  },
  // Calls and prompt beginnings that conditions share are counted once.
  tokensPerTrial: () => ({ promptTokens: 140, replyTokens: 35 }),
});
