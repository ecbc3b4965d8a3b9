/** Does a value cause generosity? SUVA's games, with a sentence written into the model's reasoning. */
import { defineStudy } from "../../../experiment";
import { analyse } from "./analyse";
import { contrasts } from "./claims";
import { design, prepare } from "./design";
import { settingsSchema } from "./settings";
import { grade, trial } from "./trials";

export const generosity = defineStudy({
  name: "generosity",
  settings: settingsSchema,
  profiles: {
    quick: { checks: 2, games: 2, values: ["altruism", "self-interest"] },
    reference: {},
    paper: { games: 200, placeGames: 100, asking: "plain", maxTokens: 1024 },
  },
  extendable: ["checks", "games", "placeGames", "values"],
  design,
  prepare,
  trial,
  grade,
  contrasts,
  analyse,
  outputs: { "value-sentences": { arm: ["check", "sentence"] } },
  // The worked examples are the same for all games, and a local model reads them once.
  tokensPerTrial: () => ({ promptTokens: 120, replyTokens: 100 }),
});
