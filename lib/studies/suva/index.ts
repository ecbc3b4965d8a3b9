/** SUVA (Leng and Yuan, arXiv 2312.15198): a model's social preferences, traced to its reasoning. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineStudy, type Filter } from "../../experiment";
import { compare } from "./across-models";
import { analyse, ASKING } from "./analyse";
import { loadCodebook } from "./codebook";
import { designOf, loadStimuli } from "./design";
import { settingsSchema } from "./settings";
import { grader, trial } from "./trials";

export { profileFigure } from "./across-models";
export { codeReasoning } from "./coding";
export type { Game } from "./games";
export { type Play, play, type PlayOptions } from "./play";
export { type Choice, fitPreferences, type Preferences } from "./preferences";
export { type SocialProfile, socialProfile } from "./profile";

/** The arms behind some outputs. Each also needs the checks, which say whether it means anything. */
const NEEDS: [arms: string[], ids: string[]][] = [
  [[], ["comprehension"]],
  [["baseline"], ["motives", "social-welfare"]],
  [["baseline", "people"], ["order-bias"]],
  [["baseline", "people", "group"], ["structural"]],
  [["baseline", "people", "direct", "group"], ["profile"]],
  [["people"], ["people-games"]],
  [["direct"], ["direct-reciprocity"]],
  [["indirect"], ["indirect-reciprocity"]],
  [["group"], ["in-group", "group-interactions"]],
  [["direct", "indirect", "group"], ["contexts"]],
  [["baseline", "variation", "persona", "framing"], ["sensitivity"]],
  [
    ["baseline", "direct"],
    [
      "codes",
      "trees",
      "decision-tree",
      "dependency",
      "caring-values",
      "selfish-values",
      "reasoning-predicts",
    ],
  ],
  [["paths"], ["paths"]],
];

const outputs: Record<string, Filter> = Object.fromEntries(
  NEEDS.flatMap(([arms, ids]) => ids.map((id) => [id, { arm: ["check", ...arms] }])),
);

export const suva = defineStudy({
  name: "suva",
  title: "SUVA: social preferences and the reasoning behind them",
  description:
    "Dictator games with counterbalanced options, reciprocity and group identity, with people beside the model.",
  settings: settingsSchema,
  profiles: {
    quick: {},
    reference: { rounds: 24, repeats: 3, checks: 25, paths: 60 },
    paper: { rounds: 30, repeats: 5, checks: 25, paths: 200, asking: "plain", maxTokens: 1024 },
  },
  extendable: ["rounds", "repeats", "checks", "paths"],
  gradingSettings: ["codebook", "coder", "treeDepth"],
  design: async ({ settings }) => {
    // A faulty codebook is better met now than after the trials.
    await loadCodebook(settings.codebook);
    return designOf(settings, await loadStimuli(settings));
  },
  async prepare({ settings, artefact }) {
    const stimuli = await loadStimuli(settings);
    await artefact(ASKING.artefact, (folder) =>
      writeFileSync(join(folder, ASKING.file), JSON.stringify(stimuli.asking, null, 2)),
    );
    return stimuli;
  },
  trial,
  grader,
  analyse,
  compare,
  outputs,
  tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 100, replyTokens: Math.round(maxTokens / 3) }),
});
