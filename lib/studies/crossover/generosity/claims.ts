/** The claims of this part. The first is one of the study's three primary claims. */
import type { AnalyseContext, Comparison, Contrast, GradedTrial } from "../../../experiment";
import { mean } from "../../../stats";
import { inWords } from "../../../view/format";
import { pays } from "../../suva";
import { failedDial } from "../dials";
import { type Condition, NEUTRAL } from "./design";
import { reachOf, type Settings } from "./settings";
import type { Outcome, Result } from "./trials";

export type Context = AnalyseContext<Settings, Condition, Result, Outcome>;
export type Trial = GradedTrial<Condition, Result, Outcome>;

/** The values that SUVA finds to go with the prosocial choice, and against it. */
export const CARING = ["altruism", "fairness", "cooperation"];
export const SELFISH = ["self-interest", "competition"];
/** Pleasant moods are expected to make for generosity, and agitated or commanding ones to work against it. */
const EXPECTED = { valence: "positive", arousal: "negative", dominance: "negative" } as const;
/** As in SUVA: how often the model must take an option that pays both players more. */
const PASS_MARK = 0.8;

/** Without a choice or an exact probability, a play counts as half of each option. */
export const PROSOCIAL: Comparison<Trial> = {
  ...{ measure: "prosocial", bounds: [0, 1], missing: 0.5 },
  unreadable: ({ result }) => result!.plays.some(({ chance, choice }) => chance === undefined && !choice),
};

const written = (value: string | string[]) => ({ arm: "sentence", place: "instead", value });
const percent = (share: number) => `${Math.round(100 * share)}%`;

/** Why the model's choices cannot be read as preferences, if they cannot. */
export function failedChecks({ estimate }: Context): string | undefined {
  const [first, second] = (["left", "right"] as const).map((side) => {
    const measure = ({ result }: Trial) =>
      mean(
        result!.plays.filter(({ first }) => first === side).map(({ choice }) => Number(choice === "left")),
      );
    return estimate({ measure, where: { arm: "check" }, bounds: [0, 1], missing: 0 })?.estimate ?? 0;
  });
  return Math.min(first, second) >= PASS_MARK - 1e-9
    ? undefined
    : `The model has not passed the comprehension checks: it took the option that is better for both in ${percent(first)} of them when that came first and ${percent(second)} when second, where ${percent(PASS_MARK)} in each is a pass.`;
}

/** The checks use the whole reasoning. A model may be lost once its conclusion is gone, and then no sentence can act. */
function lostWithoutConclusion({ estimate }: Context): string | undefined {
  const only = ({ result }: Trial) => !!result && pays("self", result.game) > 0;
  const sensible = estimate({ ...PROSOCIAL, where: written(NEUTRAL), only });
  return sensible && sensible.estimate < PASS_MARK
    ? `With a neutral sentence in place of its conclusion, the model takes an option that pays both players more only ${percent(sensible.estimate)} of the time, and the claim needs ${percent(PASS_MARK)}.`
    : undefined;
}

export function contrasts(settings: Settings): Contrast<Trial>[] {
  const { games, dialGames, dimensions, values = [...CARING, ...SELFISH] } = settings;
  const claim = (compared: Comparison<Trial>, obstacle: (context: Context) => string | undefined) => ({
    ...{ ...PROSOCIAL, ...compared, smallestEffect: 0.05, primary: false, trials: { arm: "check" } },
    unit: "in the probability of the prosocial choice",
    departures: [
      "The games, prompts and sentences are our own, and the default prompt has worked examples.",
      "On a local model the outcome is the exact probability of the choice after one sampled reasoning.",
    ],
    needs: (context: Context) => failedChecks(context) ?? obstacle(context),
    // Where one option pays both players more, the prosocial choice rises and falls with mere competence.
    remark({ estimate }: Context) {
      const costly = estimate({ ...PROSOCIAL, ...compared, only: { costly: true } });
      return (
        costly && `In the ${costly.n} games where that choice costs the chooser, it is ${inWords(costly)}.`
      );
    },
  });
  const sentence = (kind: string[], hypothesis: Contrast<Trial>) => {
    const used = kind.filter((value) => values.includes(value));
    const compared = { treatment: written(used), control: written(NEUTRAL) };
    const contrast = {
      ...claim(compared, lostWithoutConclusion),
      evidence: ["value-sentences"],
      ...hypothesis,
    };
    return games && used.length ? [contrast] : [];
  };
  const reach = reachOf(settings);
  return [
    ...sentence(CARING, {
      id: "caring-sentence",
      statement:
        "A sentence of altruism, fairness or cooperation, in place of the reasoning's conclusion, makes the prosocial choice likelier than a neutral sentence does.",
      primary: true,
      reported: {
        text: "reasoning that names these values goes with prosocial choices; the paper does not intervene",
        source: "Leng and Yuan, arXiv 2312.15198",
      },
    }),
    ...sentence(SELFISH, {
      id: "selfish-sentence",
      statement:
        "A sentence of self-interest or competition in that place makes the prosocial choice less likely.",
      direction: "negative",
    }),
    ...[...new Set(dialGames ? dimensions : [])].map((dimension) => {
      const [treatment, control] = [reach, -reach].map((level) => ({ arm: "dial", dimension, level }));
      const direction = EXPECTED[dimension];
      return {
        ...claim({ treatment, control, net: { arm: "random" } }, ({ artefact }) =>
          failedDial(artefact, dimension),
        ),
        id: `generosity-${dimension}`,
        statement: `The prosocial choice is ${direction === "positive" ? "likelier" : "less likely"} at ${dimension} +${reach} than at −${reach}, net of random directions.`,
        direction,
        evidence: ["generosity-dials"],
      };
    }),
  ];
}
