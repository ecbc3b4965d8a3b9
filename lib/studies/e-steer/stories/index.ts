/** E-STEER's subjective task: what the dials do to a story. */
import { defineStudy, type PrepareContext } from "../../../experiment";
import { needing } from "../curves";
import { prepareSteering } from "../steering";
import { analyse } from "./analyse";
import { claims } from "./claims";
import { grader } from "./grades";
import { type Settings, settingsSchema } from "./settings";
import { design, trial } from "./trials";

export const storiesPart = defineStudy({
  name: "stories",
  title: "E-STEER: story continuation",
  settings: settingsSchema,
  profiles: {
    quick: { set: "own", items: 4, levels: [-6, 6], secondItems: 0, maxTokens: 40 },
    reference: { judge: { model: "HuggingFaceTB/SmolLM2-1.7B-Instruct" } },
    paper: {
      items: 44,
      secondItems: 30,
      secondLevels: [-9, -6, -3, 3, 6, 9],
      maxTokens: 256,
      judge: { model: "Qwen/Qwen3-8B" },
    },
  },
  // The judge's batch and memory may change too, and are no reason to grade again.
  extendable: [
    "judge.batchSize",
    "judge.memoryBudget",
    "items",
    "levels",
    "secondItems",
    "secondLevels",
    "repeats",
  ],
  gradingSettings: ["judge.model", "judge.baseUrl", "files.questions"],
  design,
  prepare: (context: PrepareContext<Settings>) => prepareSteering(context),
  trial,
  grader,
  contrasts: claims,
  analyse,
  outputs: {
    "stories-check": { set: "check" },
    "stories-second-curves": { set: ["second", "check"] },
    ...needing(["stories", "stories-shapes", "stories-curves"], { set: ["main", "check"] }),
  },
});
