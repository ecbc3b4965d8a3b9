/** SUVA (Leng and Yuan, arXiv 2312.15198): a model's social preferences, traced to its reasoning. */
import { defineStudy, type Filter } from "../../experiment";
import { compare } from "./across-models";
import { analyse } from "./analyse";
import { contrasts } from "./claims";
import { loadCodebook } from "./codebook";
import { designOf, loadStimuli } from "./design";
import { prepare } from "./prepare";
import { settingsSchema } from "./settings";
import { grader, trial } from "./trials";

export { profileFigure } from "./across-models";
export { type Arrangement, type Asking, fourWays, loadAsking, loadWays } from "./asking";
export { codeReasoning } from "./coding";
export { checkGames, conflicts, favours, type Game, gameId, gridRounds, pays } from "./games";
export type { Side } from "./games";
export { type Play, play, type PlayOptions } from "./play";
export { type Choice, fitPreferences, type Preferences } from "./preferences";
export { type SocialProfile, socialProfile } from "./profile";
export { sentencesOf } from "./sentences";
export { type SuvaTree, suvaTree } from "./suva-tree";

/** The arms behind the tables and figures. Each also needs the checks, which say whether it means anything. */
const NEEDS: [arms: string[], ids: string[]][] = [
  [[], ["search", "comprehension"]],
  [["baseline"], ["motives"]],
  [["baseline", "people"], ["order-bias"]],
  [["baseline", "people", "group"], ["structural"]],
  [["baseline", "people", "direct", "group"], ["profile"]],
  [["group"], ["group-interactions"]],
  [["direct", "indirect", "group"], ["contexts"]],
  [["baseline", "variation", "persona", "framing"], ["sensitivity"]],
  [
    ["baseline", "direct"],
    ["codes", "trees", "decision-tree", "dependency"],
  ],
  [["paths"], ["paths"]],
  [["people"], ["people"]],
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
    quick: { paths: 8, perRound: { direct: 4, indirect: 2, group: 4, sensitivity: 1, people: 2 } },
    reference: {
      ...{ rounds: 16, repeats: 2, checks: 16, paths: 40, smallestEffect: 0.1 },
      // At 0.2, repeats of one prompt hardly differ, and the claim about values compares those that do.
      ...{ asking: "reflect", temperature: 0.8, maxTokens: 96, exact: false },
      perRound: { indirect: 2, group: 3, sensitivity: 0, people: 2 },
    },
    paper: {
      rounds: 30,
      repeats: 3,
      checks: 25,
      paths: 200,
      bothLabellings: true,
      asking: "plain",
      maxTokens: 1024,
    },
  },
  extendable: ["rounds", "repeats", "checks", "paths", "bothLabellings", "perRound"],
  gradingSettings: ["codebook", "coder", "treeDepth"],
  design: async ({ settings }) => {
    // A faulty codebook is better met now than after the trials.
    await loadCodebook(settings.codebook);
    return designOf(settings, await loadStimuli(settings));
  },
  prepare,
  trial,
  grader,
  contrasts,
  analyse,
  compare,
  outputs,
  quoted: [],
  tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 100, replyTokens: Math.round(maxTokens / 3) }),
});
