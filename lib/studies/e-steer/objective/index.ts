/** What the dials do to logic, maths and code (§5.2), with the paper's controls and ablations (§5.6, A.2 to A.4). */
import { defineStudy } from "../../../experiment";
import { DIMENSIONS } from "../../../interpret/dials";
import { prepareSteering } from "../steering";
import { analyse, outputs } from "./analyse";
import { claims } from "./claims";
import { compare } from "./compare";
import { design } from "./design";
import { ABLATIONS, settingsSchema } from "./settings";
import { grader, trial } from "./trial";

const PAPER_ITEMS = 200;

export const objectivePart = defineStudy({
  name: "objective",
  title: "E-STEER: emotion and reasoning",
  settings: settingsSchema,
  profiles: {
    quick: { items: 3, levels: [-6, 6], ablationItems: 0, sampledItems: 0, secondItems: 0 },
    // In the paper, success ranges over some 30 points along arousal.
    reference: {
      tasks: { logic: null, maths: { name: "svamp", maxTokens: 256 }, code: null },
      ...{ items: 640, split: "main", dimensions: ["arousal"], levels: [-9, 3, 9], smallestEffect: 0.1 },
      ...{ ablationItems: 0, sampledItems: 0, secondItems: 0 },
    },
    paper: {
      tasks: {
        logic: { name: "bbh/logical_deduction_five_objects" },
        maths: { name: "gsm8k" },
        code: { name: "humaneval" },
      },
      secondTasks: { logic: { name: "bbh/web_of_lies" }, maths: { name: "svamp" }, code: { name: "mbpp" } },
      items: PAPER_ITEMS,
      ablationItems: PAPER_ITEMS / 2,
      sampledItems: PAPER_ITEMS / 2,
      secondItems: PAPER_ITEMS / 2,
      ablations: [...ABLATIONS],
      ablationDimensions: [...DIMENSIONS],
      maxTokens: 4096,
      thinking: true,
      judgeAnswers: true,
    },
  },
  extendable: [
    "items",
    "ablationItems",
    "sampledItems",
    "secondItems",
    "levels",
    "dimensions",
    "ablations",
    "ablationDimensions",
  ],
  design,
  prepare: prepareSteering,
  trial,
  grader,
  contrasts: claims,
  analyse,
  outputs,
  compare,
  quoted: ["quoted"],
  tokensPerTrial: ({ maxTokens = 128 }) => ({ promptTokens: 100, replyTokens: maxTokens / 2 }),
});
