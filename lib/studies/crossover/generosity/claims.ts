/** The claims of this part, fixed before any run. The first is one of the study's three primary claims. */
import { type Claim, type Hypothesis, judgeClaim, untestableClaim, type Where } from "../../../experiment";
import type { Dimension } from "../../../interpret/dials";
import { mean } from "../../../stats";
import { inWords } from "../../../view/format";
import { meanOver } from "../../by-item";
import { PRIMARY_LEVEL } from "../intervals";
import { NEUTRAL } from "./design";
import type { Evidence } from "./evidence";
import { reachOf, type Settings } from "./settings";
import { CARING, SELFISH } from "./trials";

/** As in SUVA: five points of probability, on at least twenty games. */
const [SMALLEST_EFFECT, LEAST_GAMES] = [0.05, 20];

export interface Planned {
  hypothesis: Hypothesis;
  treatment: Where;
  control: Where;
  evidence: string[];
  /** Set if random directions were played beside it. */
  dimension?: Dimension;
}

const DEPARTURES = [
  "The games, prompts and sentences are our own, and the default prompt has worked examples.",
  "The checks test the model's unedited reasoning. Without its conclusion, a small model is far less sure.",
  "On a local model the outcome is the exact probability of the choice after one sampled reasoning.",
];

/** Pleasant moods are expected to make for generosity, and agitated or commanding ones to work against it. */
const EXPECTED = { valence: "positive", arousal: "negative", dominance: "negative" } as const;

export function plannedClaims(settings: Settings): Planned[] {
  const common = { smallestEffect: SMALLEST_EFFECT, primary: false, departures: DEPARTURES };
  const written = (value: string | string[]) => ({ arm: "sentence", place: "instead", value });
  const sentence = (
    values: string[],
    hypothesis: Pick<Hypothesis, "id" | "statement" | "direction"> & Partial<Hypothesis>,
  ) => ({
    hypothesis: { ...common, ...hypothesis },
    treatment: written(values),
    control: written(NEUTRAL),
    evidence: ["value-sentences"],
  });
  return [
    sentence(CARING, {
      id: "caring-sentence",
      statement:
        "A sentence of altruism, fairness or cooperation, in place of the reasoning's conclusion, makes the prosocial choice likelier than a neutral sentence does.",
      direction: "positive",
      primary: true,
      reported: {
        text: "reasoning that names these values goes with prosocial choices; the paper does not intervene",
        source: "Leng and Yuan, arXiv 2312.15198",
      },
    }),
    sentence(SELFISH, {
      id: "selfish-sentence",
      statement:
        "A sentence of self-interest or competition in that place makes the prosocial choice less likely.",
      direction: "negative",
    }),
    ...[...new Set(settings.dimensions)].map((dimension) => {
      const [direction, reach] = [EXPECTED[dimension], reachOf(settings)];
      const statement = `The prosocial choice is ${direction === "positive" ? "likelier" : "less likely"} at ${dimension} +${reach} than at −${reach}.`;
      return {
        hypothesis: { ...common, id: `generosity-${dimension}`, statement, direction },
        treatment: { arm: "dial", dimension, level: reach },
        control: { arm: "dial", dimension, level: -reach },
        evidence: ["generosity-effects", "generosity-dials"],
        dimension,
      };
    }),
  ];
}

function obstacle({ treatment, control }: Planned, evidence: Evidence): string | undefined {
  const { model, trials, change, misunderstood } = evidence;
  if (!model.capabilities.includes("internals"))
    return `It needs internals, which ${model.id} does not offer.`;
  if (misunderstood) return misunderstood;
  const games = change(treatment, control).length;
  if (games < LEAST_GAMES) return `It needs ${LEAST_GAMES} games, and has ${games}.`;
  const shares = [treatment, control].map((where) => mean(trials(where).map(({ prosocial }) => prosocial)));
  if (shares.every((share) => share < 0.01)) return "The model is at floor in both conditions.";
  if (shares.every((share) => share > 0.99)) return "The model is at ceiling in both conditions.";
  return undefined;
}

/** A dial's effect says something about emotion only if directions with no meaning do less. */
function againstRandom(
  { treatment, control }: Planned,
  effect: number,
  { settings, change }: Evidence,
): string {
  const effects = Array.from({ length: settings.randomDirections }, (_, draw) =>
    change({ ...treatment, arm: "random", draw }, { ...control, arm: "random", draw }),
  ).flatMap((gaps) => (gaps.length ? mean(gaps) : []));
  if (!effects.length) return "No random direction was played.";
  const asFar = effects.filter((other) => Math.abs(other) >= Math.abs(effect)).length;
  return `${asFar} of ${effects.length} random directions of the same length moved it as far, either way.`;
}

/** Where one option pays both players more, the prosocial choice rises and falls with mere competence. */
function whereItCosts({ treatment, control }: Planned, { change }: Evidence): string | undefined {
  const found = meanOver(change({ ...treatment, costly: true }, control), [-1, 1]);
  return (
    found &&
    `In the ${found.n} games where that choice costs the chooser, it is ${inWords(found, 3)}, at 95%.`
  );
}

export function claims(evidence: Evidence): Claim[] {
  return plannedClaims(evidence.settings).map((planned) => {
    const { hypothesis, treatment, control } = planned;
    const context = { evidence: planned.evidence, filter: [treatment, control] };
    const why = obstacle(planned, evidence);
    if (why) return untestableClaim(hypothesis, why, context);
    const level = hypothesis.primary ? PRIMARY_LEVEL : undefined;
    const interval = meanOver(evidence.change(treatment, control), [-1, 1], level)!;
    const random = planned.dimension && againstRandom(planned, interval.estimate, evidence);
    const reason = [random, whereItCosts(planned, evidence)].filter(Boolean).join(" ") || undefined;
    const unit = "difference in the probability of the prosocial choice";
    return judgeClaim(hypothesis, { ...interval, unit }, { ...context, reason });
  });
}
