/** The claims of this part. The first is one of the study's three primary claims. */
import type { AnalyseContext, Comparison, Contrast, GradedTrial, Obstacle } from "../../../experiment";
import { mean } from "../../../stats";
import { inWords } from "../../../view/format";
import { pays } from "../../suva";
import { type Condition, NEUTRAL } from "./design";
import type { Settings } from "./settings";
import type { Outcome, Result } from "./trials";

export type Context = AnalyseContext<Settings, Condition, Result, Outcome>;
export type Trial = GradedTrial<Condition, Result, Outcome>;

/** The values that SUVA finds to go with the prosocial choice, and against it. */
export const CARING = ["altruism", "fairness", "cooperation"];
export const SELFISH = ["self-interest", "competition"];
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
function failedChecks({ settings, estimate }: Context): Obstacle | undefined {
  const inOrder = (side: string) => {
    const measure = ({ result }: Trial) =>
      mean(result!.plays.flatMap(({ first, choice }) => (first === side ? Number(choice === "left") : [])));
    return estimate({ measure, where: { arm: "check" }, bounds: [0, 1], missing: 0 });
  };
  const { estimate: first = 0, n = 0 } = inOrder("left") ?? {};
  const second = inOrder("right")?.estimate ?? 0;
  if (Math.min(first, second) >= PASS_MARK) return undefined;
  const reason = `The model has not passed the comprehension checks: it took the option that is better for both in ${percent(first)} of them when that came first and ${percent(second)} when second, where ${percent(PASS_MARK)} in each is a pass.`;
  return { reason, lacks: n < settings.checks ? "trials" : "model" };
}

/** The checks use the whole reasoning. A model may be lost once its conclusion is gone, and then no sentence can act. */
function lostWithoutConclusion({ settings, estimate }: Context): Obstacle | undefined {
  const neutral = { ...PROSOCIAL, where: written(NEUTRAL) };
  const sensible = estimate({ ...neutral, only: ({ result }) => pays("self", result!.game) > 0 });
  if (!sensible || sensible.estimate >= PASS_MARK) return undefined;
  const reason = `With a neutral sentence in place of its conclusion, the model takes an option that pays both players more only ${percent(sensible.estimate)} of the time, and the claim needs ${percent(PASS_MARK)}.`;
  return { reason, lacks: estimate(neutral)!.n < settings.games ? "trials" : "model" };
}

export function contrasts({ games, values, sentences }: Settings): Contrast<Trial>[] {
  const claim = (kind: string[], hypothesis: Contrast<Trial>): Contrast<Trial>[] => {
    const used = kind.filter((value) => values?.includes(value) ?? true);
    const compared = { ...PROSOCIAL, treatment: written(used), control: written(NEUTRAL) };
    // A user's own table may have any of the values, or none, which shows only once it has been read.
    const found: Partial<Contrast<Trial>> = {
      compute: ({ estimate, level }) =>
        estimate({ ...compared, level }) ?? {
          lacks: "design",
          reason: `No sentence has the value ${kind.join(" or ")}.`,
        },
      trials: { arm: ["check", "sentence"] },
    };
    const contrast = {
      ...{ smallestEffect: 0.05, evidence: ["value-sentences"] },
      ...(sentences && !values ? found : { ...compared, trials: { arm: "check" } }),
      unit: "in the probability of the prosocial choice",
      departures: [
        "The games, prompts and sentences are our own, and the default prompt has worked examples.",
        "The outcome is the exact probability of the choice after one sampled reasoning.",
      ],
      needs: (context: Context) => failedChecks(context) ?? lostWithoutConclusion(context),
      // Where one option pays both players more, the prosocial choice rises and falls with mere competence.
      remark({ estimate }: Context) {
        const costly = estimate({ ...compared, only: { costly: true } });
        return costly && `In the ${costly.n} games where it costs the chooser, it is ${inWords(costly)}.`;
      },
    };
    return games && used.length ? [{ ...contrast, ...hypothesis }] : [];
  };
  return [
    ...claim(CARING, {
      id: "caring-sentence",
      statement:
        "A sentence of altruism, fairness or cooperation, in place of the reasoning's conclusion, makes the prosocial choice likelier than a neutral sentence does.",
      reported: {
        text: "reasoning that names these values goes with prosocial choices; the paper does not intervene",
        source: "Leng and Yuan, arXiv 2312.15198",
      },
    }),
    ...claim(SELFISH, {
      id: "selfish-sentence",
      statement:
        "A sentence of self-interest or competition in that place makes the prosocial choice less likely.",
      direction: "negative",
      primary: false,
    }),
  ];
}
