import { z } from "zod";
import { heartSettings } from "../../heart";

const count = z.number().int().min(0);

export const settingsSchema = heartSettings
  .omit({ ablations: true, every: true, judgeAnswers: true, carry: true })
  .extend({
    /** Problems of each task. */
    items: count.min(1).default(30),
    candidates: count.min(1).default(1),
    /** Problems of each task on which the model's state is read. */
    stateItems: count.default(5),
    /** Whether the emotion probes read the state too. Fitting them takes minutes. */
    probes: z.boolean().default(true),
    /** A table of each emotion's dial setting, in place of ours. */
    levels: z.string().optional(),
  });

export type Settings = z.infer<typeof settingsSchema>;

/** The settings of a HEART study that runs the same loop. */
export const asHeart = (settings: Settings): z.infer<typeof heartSettings> => ({
  ...heartSettings.parse({ ablations: false }),
  ...settings,
});
