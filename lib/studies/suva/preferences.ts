/** The structural fit of Charness and Rabin's (2002) model, estimated as Chen and Li (2009) do. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { type Interval, type LogisticRegression, logisticRegression, sum } from "../../stats";
import { normalQuantile, tQuantile } from "../../stats/distributions";
import { checkGame, type Game, type Payout, pays, type Player, type Side } from "./games";
import { jackknifed } from "./jackknife";
import { identified } from "./regress";

/** One observed choice, or `weight` of them. */
export interface Choice extends Pick<Game, "left" | "right"> {
  choice: Side;
  /** Whether the other player had just acted against the chooser. */
  misbehaved?: boolean;
  weight?: number;
  /** The side that was shown first. If given, a liking for that place is fitted apart. */
  first?: Side;
  /** The player who was named first. If given, siding with that player is fitted apart. */
  lead?: Player;
  /** A person or a game. If every choice has one, errors come from leaving each out in turn. */
  cluster?: string;
}

export type Parameter = "rho" | "sigma" | "gamma" | "theta";

/** A parameter that the choices do not identify is missing everywhere, and a warning says why. */
export interface Preferences extends Partial<Record<Parameter, number>> {
  se: Partial<Record<Parameter, number>>;
  /** At 95%. Those of the ratios are Fieller's, and have no ends unless γ differs from zero. */
  intervals: Partial<Record<Parameter, [low: number, high: number]>>;
  /** The number of choices, counting weights. */
  n: number;
  warnings: string[];
}

const optionsSchema = z.strictObject({
  /** Where some choices are predicted perfectly, adds a few to each side so that estimates exist. */
  shrink: z.boolean().optional(),
});

const LEVEL = 0.95;
const WEIGHTS = ["rho", "sigma", "theta"] as const;

/** U = self + (ρ·ahead + σ·behind − θ·misbehaved) · (other − self), and P(left) = logistic(γ · ΔU). */
const TERMS: Record<Parameter, (payout: Payout, misbehaved: boolean) => number> = {
  gamma: ({ self }) => self,
  rho: ({ self, other }) => Math.min(other - self, 0),
  sigma: ({ self, other }) => Math.max(other - self, 0),
  theta: ({ self, other }, misbehaved) => (misbehaved ? self - other : 0),
};

function predictorsOf(choices: readonly Choice[]): Record<string, number[]> {
  const terms = Object.entries(TERMS).map(([name, term]) => [
    name,
    choices.map(({ left, right, misbehaved = false }) => term(left, misbehaved) - term(right, misbehaved)),
  ]);
  const first = choices.map(({ first }) => (first ? (first === "left" ? 1 : -1) : 0));
  const lead = choices.map((row) => (row.lead ? pays(row.lead, row) : 0));
  return { ...Object.fromEntries(terms), first, lead };
}

function logit(choices: readonly Choice[]): LogisticRegression {
  const predictors = predictorsOf(choices);
  const rows = choices.map(({ choice, weight = 1, cluster = "" }) => ({
    outcome: choice === "left",
    weight,
    cluster,
  }));
  const options = { intercept: false, weights: rows.map(({ weight }) => weight) };
  const fit = logisticRegression(
    rows.map(({ outcome }) => outcome),
    predictors,
    options,
  );
  const clusters = new Set(rows.map(({ cluster }) => cluster));
  return clusters.has("") || clusters.size < 2 || fit.separation ? fit : jackknifed(fit, predictors, rows);
}

/** After Clogg et al. (1991): one more choice for each parameter, spread over all the rows and both sides. */
function shrunk(choices: readonly Choice[], parameters: number): Choice[] {
  const share = parameters / 2 / sum(choices.map(({ weight = 1 }) => weight));
  return choices.flatMap(({ weight = 1, ...row }): Choice[] => [
    { ...row, weight: weight * (1 + share) },
    { ...row, weight: weight * share, choice: row.choice === "left" ? "right" : "left" },
  ]);
}

/** A coefficient over γ, with the delta method's standard error and Fieller's interval. */
function ratio(fit: LogisticRegression, name: string): Estimated & { se: number } {
  const [i, j] = [name, "gamma"].map((wanted) => fit.terms.findIndex((term) => term.name === wanted));
  const [top, gamma] = [fit.terms[i].estimate, fit.terms[j].estimate];
  const [topTop, topGamma, gammaGamma] = [fit.covariance[i][i], fit.covariance[i][j], fit.covariance[j][j]];
  const estimate = top / gamma;
  const se = Math.sqrt(topTop - 2 * estimate * topGamma + estimate ** 2 * gammaGamma) / Math.abs(gamma);

  const critical = (fit.df ? tQuantile((1 + LEVEL) / 2, fit.df) : normalQuantile((1 + LEVEL) / 2)) ** 2;
  const a = gamma ** 2 - critical * gammaGamma;
  const b = top * gamma - critical * topGamma;
  const c = top ** 2 - critical * topTop;
  if (a <= 0) return { estimate, se, low: -Infinity, high: Infinity };
  const reach = Math.sqrt(Math.max(0, b ** 2 - a * c));
  return { estimate, se, low: (b - reach) / a, high: (b + reach) / a };
}

function checkChoice(row: Choice, index: number): void {
  checkGame(row);
  if (row.choice !== "left" && row.choice !== "right")
    throw new UsageError(`Choice ${index + 1} must be "left" or "right", not ${JSON.stringify(row.choice)}.`);
  if (row.weight !== undefined && !(Number.isFinite(row.weight) && row.weight >= 0))
    throw new UsageError(`The weight of choice ${index + 1} must be 0 or more, not ${row.weight}.`);
}

/**
 * Fits the weight on the other's payoff when ahead (ρ) and behind (σ), its fall after misbehaviour (θ), and γ.
 *
 * The model is Charness and Rabin's: U = self + (ρ·ahead + σ·behind − θ·misbehaved) · (other − self), and
 * P(left) = logistic(γ · (U(left) − U(right))). Chen and Li's 536 control choices give ρ = 0.427 and σ =
 * −0.049.
 */
export function fitPreferences(
  given: readonly Choice[],
  options?: z.input<typeof optionsSchema>,
): Preferences {
  const { shrink } = parseOptions("fitPreferences", optionsSchema, options);
  given.forEach(checkChoice);
  const choices = given.filter(({ weight }) => weight !== 0);
  if (!choices.length) throw new UsageError("There are no choices to fit.");
  const warnings: string[] = [];
  const n = sum(choices.map(({ weight = 1 }) => weight));
  const result: Preferences = { se: {}, intervals: {}, n, warnings };
  const withWarning = (text: string): Preferences => ({ ...result, warnings: [...warnings, text] });

  const known = identified(predictorsOf(choices));
  if (!known.includes("gamma"))
    return withWarning(
      "Nothing is identified: these games do not vary the chooser's payoff apart from the gap.",
    );
  let fit = logit(choices);
  if (fit.separation && shrink) {
    fit = logit(shrunk(choices, known.length));
    warnings.push("Some choices are predicted perfectly, so the fit is shrunk and γ is too small.");
  }
  const gamma = fit.terms.find(({ name }) => name === "gamma");
  if (!gamma)
    return withWarning("Nothing is identified: the choices are predicted perfectly, so γ has no bound.");

  const keep = (name: Parameter, { estimate, se, low, high }: ReturnType<typeof ratio>): void => {
    [result[name], result.se[name], result.intervals[name]] = [estimate, se, [low, high]];
  };
  keep("gamma", gamma);
  const largest = choices.reduce(
    (most, { left, right }) => Math.max(most, Math.abs(left.self - right.self)),
    0,
  );
  if (Math.abs(gamma.estimate) * largest < 1e-8)
    return withWarning("γ is zero: the chooser's own payoff has no effect, so no weight is identified.");
  if (!(gamma.low > 0))
    warnings.push("γ is not clearly above zero, so the weights, which are ratios to it, mean little.");
  for (const name of WEIGHTS) {
    if (name === "theta" && !choices.some(({ misbehaved }) => misbehaved)) continue;
    if (!known.includes(name)) warnings.push(`These games do not identify ${name}.`);
    else if (fit.separation?.terms.includes(name))
      warnings.push(`The choices that bear on ${name} all go one way, so it has no finite estimate.`);
    else keep(name, ratio(fit, name));
  }
  return result;
}

export type Estimated = Omit<Interval, "level">;

export function parameterOf(fit: Preferences | undefined, name: Parameter): Estimated | undefined {
  const [estimate, interval] = [fit?.[name], fit?.intervals[name]];
  return estimate === undefined || !interval ? undefined : { estimate, low: interval[0], high: interval[1] };
}

/** `total` choices in one game, of which `left` took that side. */
export const counted = (row: Omit<Choice, "choice">, left: number, total: number): Choice[] => [
  { ...row, choice: "left", weight: left },
  { ...row, choice: "right", weight: total - left },
];
