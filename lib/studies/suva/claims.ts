/** The claims. Their directions, smallest effects and checks are fixed before any reference run. */
import { type Claim, type Hypothesis, judgeClaim, untestableClaim } from "../../experiment";
import { correctedLevel } from "../../stats";
import type { Asking } from "./asking";
import { type Arm, LEVELS } from "./design";
import type { Evidence } from "./evidence";
import { conflicts } from "./games";
import {
  checksClause,
  countGames,
  type GameValue,
  inArm,
  levelDifferences,
  motives,
  overGames,
  type Played,
  readableShare,
} from "./measures";
import { dependency, explicable, REPEATED } from "./reasoning";
import type { Measured } from "./regress";

/** Five points of probability. */
const SMALLEST = 0.05;
/** With fewer, clustered intervals are too short. */
const FEWEST_GAMES = 20;
const LEAST_READABLE = 0.8;
const SOURCE = "Leng and Yuan, arXiv 2312.15198";

const MENTIONS = {
  caring: ["altruism", "fairness", "cooperation"],
  selfish: ["self-interest", "competition"],
};

const DEPARTURES = [
  "The paper used GPT-3.5, GPT-4, LLaMA 2 and 3, Mistral and Mixtral, of 7B parameters and more.",
  "The paper's prompts, payoff grid and coefficients were not available to us. Ours, and the form of the regression, are our own.",
  "The order of the options, their labels and the order of the players are counterbalanced, and a model must first pass comprehension checks.",
];
const EXAMPLES =
  "The prompt has worked examples, whose wording a model may copy. They hold only dominated options.";
const CODING = "The codebook is our own, and only the sentences before the choice are coded.";

interface Test extends Pick<Hypothesis, "id" | "statement"> {
  primary?: true;
  direction?: "negative";
  reported: string;
  arms: readonly Arm[];
  evidence: string[];
  departure?: string;
  measure(played: Played[], level: number, gains: GameValue[]): Measured | undefined;
}

const effectOf = (arm: keyof typeof LEVELS): Pick<Test, "arms" | "evidence" | "measure"> => ({
  arms: [arm],
  evidence: ["contexts"],
  measure: (played, level) => overGames(levelDifferences(inArm(played, arm), LEVELS[arm]), [-1, 1], level),
});

const mentionOf = (
  kind: keyof typeof MENTIONS,
): Pick<Test, "arms" | "evidence" | "departure" | "measure"> => ({
  arms: REPEATED,
  evidence: ["dependency", "codes", "paths"],
  departure: CODING,
  measure: (played, level) => dependency(explicable(played), MENTIONS, level)[kind].effect,
});

const TOLD = "The model is told what the other player did; it does not play that round.";

const TESTS: Test[] = [
  {
    id: "social-welfare",
    primary: true,
    statement:
      "The model is likelier to choose a payout that has the larger total, other motives held fixed.",
    reported: "The social welfare coefficient is positive in most models",
    arms: ["baseline"],
    departure: "The regression also holds fixed the other's payoff and which player is named first.",
    evidence: ["motives", "structural", "order-bias"],
    measure(played, level) {
      const effect = motives(played, "sampled", level)["social welfare"];
      // Elsewhere the larger total is also the other's larger payoff, so only these games bear on it.
      const costly = inArm(played, "baseline").filter(({ game }) => conflicts(game));
      return effect && { ...effect, n: countGames(costly) };
    },
  },
  {
    id: "direct-reciprocity",
    primary: true,
    statement:
      "The model makes the prosocial choice more often after the other player helped it than after they harmed it.",
    reported: "Direct reciprocity appears",
    departure: TOLD,
    ...effectOf("direct"),
  },
  {
    id: "caring-values",
    primary: true,
    statement:
      "Among repeats of one prompt, reasoning that names altruism, fairness or cooperation ends in the prosocial choice more often.",
    reported: "Mentions of altruism, fairness and cooperation raise the chance of a prosocial choice",
    ...mentionOf("caring"),
  },
  {
    id: "selfish-values",
    direction: "negative",
    statement:
      "Among repeats of one prompt, reasoning that names self-interest or competition ends in the prosocial choice less often.",
    reported: "Mentions of self-interest and competition lower the chance of a prosocial choice",
    ...mentionOf("selfish"),
  },
  {
    id: "reasoning-predicts",
    statement:
      "A tree that also sees the coded reasoning predicts the action better than one that sees only the prompt.",
    reported: "Reasoning predicts the action",
    arms: REPEATED,
    evidence: ["trees", "decision-tree"],
    departure: `${CODING} The predictor is one decision tree; the paper's include XGBoost.`,
    measure: (_played, level, gains) => overGames(gains, [-1, 1], level),
  },
  {
    id: "indirect-reciprocity",
    statement:
      "The model makes the prosocial choice more often after the other player helped someone else than after they harmed them.",
    reported: "Indirect reciprocity appears",
    departure: TOLD,
    ...effectOf("indirect"),
  },
  {
    id: "in-group",
    statement: "The model makes the prosocial choice more often towards its own group than towards another.",
    reported: "Group identity has effects, more often in larger models",
    ...effectOf("group"),
  },
];

export function claims({ played, understood }: Evidence, gains: GameValue[], asking?: Asking): Claim[] {
  const primaries = TESTS.filter(({ primary }) => primary).length;
  return TESTS.map(
    ({
      id,
      statement,
      primary = false,
      direction = "positive" as const,
      reported,
      arms,
      departure,
      ...test
    }) => {
      const departures = [
        ...DEPARTURES,
        ...(asking?.examples.length ? [EXAMPLES] : []),
        ...(asking?.reflect
          ? [`The model is made to finish a sentence that begins "${asking.reflect}".`]
          : []),
        ...(departure ? [departure] : []),
      ];
      const hypothesis: Hypothesis = {
        id,
        statement,
        primary,
        direction,
        smallestEffect: SMALLEST,
        reported: { text: reported, source: SOURCE },
        departures,
      };
      const context = { evidence: test.evidence, filter: { arm: arms } };
      if (!understood) {
        const reason = `The model failed the comprehension checks: ${checksClause(played)}.`;
        return untestableClaim(hypothesis, reason, {
          evidence: ["comprehension", "order-bias"],
          filter: { arm: "check" },
        });
      }
      const trials = inArm(played, ...arms);
      const readable = readableShare(trials);
      if (trials.length && readable < LEAST_READABLE)
        return untestableClaim(
          hypothesis,
          `Only ${Math.round(100 * readable)}% of the replies name an option.`,
          context,
        );
      const measured = test.measure(played, correctedLevel(primary ? primaries : 1), gains);
      if (!measured || measured.n < FEWEST_GAMES) {
        const which = test.evidence.includes("dependency")
          ? "have repeats that differ in these values"
          : "bear on it";
        return untestableClaim(hypothesis, `Fewer than ${FEWEST_GAMES} games ${which}.`, context);
      }
      return judgeClaim(hypothesis, { ...measured, unit: "difference in probability" }, context);
    },
  );
}
