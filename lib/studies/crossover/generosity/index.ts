/** Emotion and generosity: SUVA's games along the dials, and with a value written into the reasoning. */
import { defineStudy } from "../../../experiment";
import { analyse, outputs } from "./analyse";
import { contrasts } from "./claims";
import { design, prepare } from "./design";
import { settingsSchema } from "./settings";
import { grade, trial } from "./trials";

export const generosity = defineStudy({
  name: "generosity",
  settings: settingsSchema,
  profiles: {
    quick: {
      ...{ checks: 2, games: 2, placeGames: 0, dialGames: 2, values: ["altruism", "self-interest"] },
      ...{ dimensions: ["valence"], levels: [6], randomDirections: 1 },
    },
    reference: {},
    paper: {
      ...{ games: 200, placeGames: 100, dialGames: 200, levels: [3, 6, 9], randomDirections: 10 },
      ...{ asking: "plain", maxTokens: 1024 },
    },
  },
  extendable: ["checks", "games", "placeGames", "dialGames", "values", "dimensions", "randomDirections"],
  design,
  prepare,
  trial,
  grade,
  contrasts,
  analyse,
  outputs,
  // The worked examples are the same for all games, and a local model reads them once.
  tokensPerTrial: () => ({ promptTokens: 120, replyTokens: 100 }),
});
