/** Does steering that follows a probe hold a reply's valence better than any fixed setting? */
import { defineStudy } from "../../../experiment";
import { analyse, outputs } from "./analyse";
import { contrasts, type Variant } from "./claims";
import { neutralSchema, settingsSchema } from "./settings";
import { design, grader, prepare, trial } from "./trials";

const partOf = (variant: Variant, settings: typeof settingsSchema | typeof neutralSchema) =>
  defineStudy({
    name: variant.name,
    settings,
    profiles: {
      quick: {
        ...{ items: 8, controlItems: 0, split: "pilot", fitItems: 16 },
        ...{ grid: [0, 5, 10], paces: [24], maxTokens: 32, secondReader: false },
      },
      reference: {},
      paper: { repeats: 2, controlItems: 320, fitItems: 256, maxTokens: 128 },
    },
    extendable: ["items", "controlItems", "repeats"],
    gradingSettings: ["secondReader"],
    design,
    prepare: (context) => prepare(variant.name, context),
    trial,
    grader,
    contrasts: contrasts(variant),
    analyse: (context) => analyse(variant, context),
    outputs: outputs(variant),
    tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 30 + maxTokens, replyTokens: maxTokens }),
  });

export const regulatorPart = partOf({ name: "regulator", primary: true, target: "" }, settingsSchema);

/** The first targets need the dial near its end. This one was chosen after seeing that, so it is exploratory. */
export const neutralPart = partOf(
  { name: "neutral", primary: false, target: ", with a neutral target" },
  neutralSchema,
);
