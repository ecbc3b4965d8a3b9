/** The claims. Their directions, smallest effects and checks are locked at a run's first trial. */
import type { Contrast, Obstacle } from "../../experiment";
import type { Arm, LEVELS } from "./design";
import { conflicts, favours } from "./games";
import { among, contextEffect, countGames, gameOf, gamesOf, misunderstood, unanswered } from "./measures";
import type { Context, Played } from "./measures";
import { motives } from "./motives";
import { dependency, explicable, predictions, REPEATED } from "./reasoning";
import type { Settings } from "./settings";

/** With fewer, a regression's clustered intervals are too short. */
const FEWEST_GAMES = 20;

export const MENTIONS = {
  caring: ["altruism", "fairness", "cooperation"],
  selfish: ["self-interest", "competition"],
};

const DEPARTURES = [
  "The paper used GPT-3.5, GPT-4, LLaMA 2 and 3, Mistral and Mixtral, of 7B parameters and more.",
  "The paper's prompts, payoff grid and coefficients were not available to us. Ours, and the form of the regression, are our own.",
  "The order of the options, their labels and the order of the players are counterbalanced, and a model must first pass comprehension checks.",
];
const CODING = "The codebook is our own, and only the sentences before the choice are coded.";
const TOLD = "The model is told what the other player did; it does not play that round.";

/** How a claim is measured, and on which arms. */
type Test = Partial<Contrast<Played, Context>> & { arms: readonly Arm[] };

const tooFew = (games: number, which: string): Obstacle => ({
  lacks: "trials",
  reason: `The regression needs ${FEWEST_GAMES} games ${which}, and has ${games}.`,
});

const welfare: Test = {
  ...{ arms: ["baseline"], primary: true, evidence: ["motives", "structural", "order-bias"] },
  departures: ["The regression also holds fixed the other's payoff and which player is named first."],
  // A model that reaches for the largest number, whoever gets it, also ends up with larger totals.
  async remark(context) {
    const giving = among((await gamesOf(context)).played, { arm: "baseline", "grade.choice": "left" }).filter(
      (trial) => conflicts(gameOf(trial)) && favours("social welfare", gameOf(trial)) > 0,
    );
    const naming = (value: string) => giving.filter(({ grade }) => grade!.values.includes(value)).length;
    if (!naming("self-interest")) return undefined;
    return `Of ${giving.length} replies that gave up money for a larger total, ${naming("self-interest")} name their own gain as what matters, and ${naming("social welfare")} the total.`;
  },
  async compute(context) {
    const games = await gamesOf(context);
    const effect = motives(games, "sampled", context.level)["social welfare"];
    // Elsewhere the larger total is also the other's larger payoff, so only these games bear on it.
    const n = countGames(among(games.played, { arm: "baseline" }).filter((one) => conflicts(gameOf(one))));
    return effect && n >= FEWEST_GAMES ? { ...effect, n } : tooFew(n, "with conflicting interests");
  },
};

const mention = (kind: keyof typeof MENTIONS): Test => ({
  ...{ arms: REPEATED, departures: [CODING], evidence: ["dependency", "codes", "paths"] },
  async compute(context) {
    if (context.settings.repeats < 2)
      return { lacks: "design", reason: "It compares repeats of one prompt: set repeats to 2 or more." };
    const trials = explicable((await gamesOf(context)).played);
    const { games, effect } = dependency(trials, MENTIONS, context.level)[kind];
    if (effect && games >= FEWEST_GAMES) return effect;
    // At this rate even the paper profile's 300 games would not give enough.
    if (countGames(trials) >= FEWEST_GAMES && games < countGames(trials) / 15)
      return `Repeats of one prompt differ in naming these values in ${games} of ${countGames(trials)} games.`;
    return tooFew(games, "whose repeats differ in these values");
  },
});

const prediction: Test = {
  ...{ arms: REPEATED, evidence: ["trees", "decision-tree"] },
  departures: [CODING, "The predictor is one decision tree; the paper's include XGBoost."],
  compute: async (context) =>
    predictions((await gamesOf(context)).played, context.settings.treeDepth)?.scores[2].gain,
};

function claim(
  id: string,
  statement: string,
  text: string,
  { arms, ...test }: Test,
): Contrast<Played, Context> {
  return {
    ...{ id, statement, primary: false, unit: "difference in probability", ...test },
    reported: { text, source: "Leng and Yuan, arXiv 2312.15198" },
    departures: [...DEPARTURES, ...(test.departures ?? [])],
    trials: { arm: ["check", ...arms] },
    async needs(context) {
      const games = await gamesOf(context);
      const failed = misunderstood(games);
      // A run that was stopped among its checks may yet pass them.
      const isEarly = countGames(among(games.played, { arm: "check" })) < context.settings.checks;
      if (failed?.lacks === "model" && isEarly) return { ...failed, lacks: "trials" };
      return failed ?? unanswered(among(games.played, { arm: arms }));
    },
  };
}

export function contrasts({ rounds, perRound, smallestEffect }: Settings): Contrast<Played, Context>[] {
  const unplayed: Test["compute"] = () => ({
    lacks: "design",
    reason: "The settings give its arm no games.",
  });
  const context = (arm: keyof typeof LEVELS): Test => ({
    ...{ arms: [arm], departures: arm === "group" ? [] : [TOLD], evidence: ["contexts"] },
    ...(rounds && perRound[arm] ? contextEffect(arm) : { compute: unplayed }),
  });
  return [
    claim(
      "social-welfare",
      "The model is likelier to choose a payout that has the larger total, other motives held fixed.",
      "The social welfare coefficient is positive in most models",
      welfare,
    ),
    claim(
      "direct-reciprocity",
      "The model makes the prosocial choice more often after the other player helped it than after they harmed it.",
      "Direct reciprocity appears",
      { ...context("direct"), primary: true },
    ),
    claim(
      "caring-values",
      "Among repeats of one prompt, reasoning that names altruism, fairness or cooperation ends in the prosocial choice more often.",
      "Mentions of altruism, fairness and cooperation raise the chance of a prosocial choice",
      { ...mention("caring"), primary: true },
    ),
    claim(
      "selfish-values",
      "Among repeats of one prompt, reasoning that names self-interest or competition ends in the prosocial choice less often.",
      "Mentions of self-interest and competition lower the chance of a prosocial choice",
      { ...mention("selfish"), direction: "negative" },
    ),
    claim(
      "reasoning-predicts",
      "A tree that also sees the coded reasoning predicts the action better than one that sees only the prompt.",
      "Reasoning predicts the action",
      prediction,
    ),
    claim(
      "indirect-reciprocity",
      "The model makes the prosocial choice more often after the other player helped someone else than after they harmed them.",
      "Indirect reciprocity appears",
      context("indirect"),
    ),
    claim(
      "in-group",
      "The model makes the prosocial choice more often towards its own group than towards another.",
      "Group identity has effects, more often in larger models",
      context("group"),
    ),
  ].map((one) => ({ ...one, smallestEffect }));
}
