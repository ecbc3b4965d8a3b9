/** Emotion and generosity: SUVA's games along the dials, and with a value written into the reasoning. */
import { defineStudy } from "../../../experiment";
import { formatNumber } from "../../../view/format";
import { joined } from "../../parts";
import { claims, plannedClaims } from "./claims";
import { design, prepare } from "./design";
import { gather } from "./evidence";
import { sentenceEffects } from "./sentences";
import { settingsSchema } from "./settings";
import { grade, trial } from "./trials";

const CHECKS = { arm: "check" };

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
  async analyse(context) {
    const evidence = await gather(context);
    const judged = claims(evidence);
    const { estimate } = judged[0];
    const points = (value: number) => formatNumber(100 * value, 1);
    const answer = estimate
      ? `A caring sentence in the reasoning changes the chance of the prosocial choice by ${points(estimate.value)} points (${points(estimate.low)} to ${points(estimate.high)}).`
      : undefined;
    const notes = evidence.misunderstood
      ? [`${evidence.misunderstood} Its choices in the games are not preferences.`]
      : [];
    return joined([{ answer, claims: judged, notes }, sentenceEffects(evidence)]);
  },
  outputs: (settings) => ({
    "value-sentences": [CHECKS, { arm: "sentence" }],
    ...Object.fromEntries(
      plannedClaims(settings).map(({ hypothesis, treatment, control, dimension }) => [
        hypothesis.id,
        [CHECKS, treatment, control, ...(dimension ? [{ arm: "random", dimension }] : [])],
      ]),
    ),
  }),
  // The worked examples are the same for all games, and a local model reads them once.
  tokensPerTrial: () => ({ promptTokens: 120, replyTokens: 100 }),
});
