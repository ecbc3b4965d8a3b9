/** From a declaration to the terms that it stands for. Nothing here reads trials. */
import { UsageError } from "../../formats/errors";
import { groupBy } from "../../formats/values";
import { mean, sum } from "../../stats";
import { selections } from "../filter";
import type { Comparison, Contrast, Term, Where } from "../types";

function checkLevels(name: string, levels: readonly number[], fewest: number): void {
  if (Array.isArray(levels) && levels.every(Number.isFinite) && new Set(levels).size >= fewest) return;
  throw new UsageError(`${name} takes a factor's name, then at least ${fewest} different numbers.`);
}

/** The least-squares coefficient of a predictor that is orthogonal to those before it. */
function coefficient(factor: string, levels: readonly number[], predictor: number[], at: Where): Term[] {
  const squares = sum(predictor.map((value) => value ** 2));
  return levels.map((level, i) => [predictor[i] / squares, { ...at, [factor]: level }]);
}

const centred = (values: readonly number[]) => values.map((value) => value - mean(values));

/**
 * A contrast's `terms` for how much a measure rises with each unit of a factor, such as a dose: the slope of
 * the best straight line through its levels. `at` selects the trials.
 *
 * @example
 * ```ts
 * import { slope } from "affect-lab";
 *
 * const [lowest, , highest] = slope("dose", [-5, 0, 5], { arm: "dial" });
 * console.log(lowest); // [ -0.1, { arm: 'dial', dose: -5 } ]
 * console.log(highest); // [ 0.1, { arm: 'dial', dose: 5 } ]
 * ```
 */
export function slope(factor: string, levels: readonly number[], at: Where = {}): Term[] {
  checkLevels("slope", levels, 2);
  return coefficient(factor, levels, centred(levels), at);
}

/**
 * A contrast's `terms` for how a measure bends over a factor's levels: the coefficient of x² in the best
 * parabola, which is negative for a peak. `at` selects the trials.
 */
export function curvature(factor: string, levels: readonly number[], at: Where = {}): Term[] {
  checkLevels("curvature", levels, 3);
  const x = centred(levels);
  const squares = centred(x.map((value) => value ** 2));
  const lean = sum(x.map((value, i) => value * squares[i])) / sum(x.map((value) => value ** 2));
  const bend = squares.map((value, i) => value - lean * x[i]);
  return coefficient(factor, levels, bend, at);
}

type Pair = readonly [Where, Where];

/** A contrast's `terms` for whether two effects differ: the first pair's difference less the second's. */
export function interaction(a: Pair, b: Pair): Term[] {
  if (a?.length !== 2 || b?.length !== 2) throw new UsageError("interaction takes two pairs of selections.");
  return [...a, ...b].map((where, i) => [[1, -1, -1, 1][i], where]);
}

/** A variant laid over a comparison. Selections merge, and a new form of terms or measure replaces the old. */
export function laidOver<C extends Comparison>(base: C, variant: Comparison): C {
  const { terms, least, greatest, treatment, control, measure, statistic } = variant;
  const dropped = {
    ...((terms ?? least ?? greatest ?? treatment ?? control) && {
      terms: undefined,
      least: undefined,
      greatest: undefined,
    }),
    ...(terms && { treatment: undefined, control: undefined }),
    ...(terms?.length === 0 && { net: undefined, clip: undefined }),
    ...((measure ?? statistic) && { measure: undefined, statistic: undefined }),
  };
  return { ...base, ...dropped, ...variant, where: { ...base.where, ...variant.where } };
}

/** What a `least` or `greatest` chooses among; undefined for a plain weighted sum. */
export function branchesOf({ least, greatest, ...base }: Comparison): Comparison[] | undefined {
  return (least ?? greatest)?.map((branch) => laidOver(base, branch));
}

/** The plain weighted sums in a comparison. */
export function leavesOf(comparison: Comparison): Comparison[] {
  return branchesOf(comparison)?.flatMap(leavesOf) ?? [comparison];
}

/** Whether there are conditions to compare, and not just trials to average. */
export function compares(comparison: Comparison): boolean {
  return leavesOf(comparison).every(({ terms, treatment }) => terms?.length || treatment);
}

function within(base: Where | undefined, [weight, where]: Term): Term {
  const entries = Object.entries({ ...base, ...where }).filter(([, wanted]) => wanted !== undefined);
  return [weight, Object.fromEntries(entries)];
}

/** A selection as text that is the same whatever the order of its keys. */
export function keyOf(where: Where): string {
  return JSON.stringify(Object.entries(where).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function ownTerms({ terms, treatment, control, where }: Comparison): Term[] {
  const pair = treatment && control && [[1, treatment] as const, [-1, control] as const];
  return (terms?.length ? terms : (pair ?? [[1, {}] as const])).map((term) => within(where, term));
}

/** The terms of the control arm, before they are subtracted. */
function netTerms(comparison: Comparison): Term[] {
  const { net = [], where } = comparison;
  if (Array.isArray(net)) return net.map((term: Term) => within(where, term));
  const own = ownTerms(comparison);
  const arm = (selection: Where) => JSON.stringify(Object.keys(net).map((key) => selection[key]));
  return own.map(([weight, selection]) =>
    arm(selection) === arm(own[0][1]) ? within(selection, [weight, net as Where]) : [weight, selection],
  );
}

/** A weighted sum's terms, net of its control arm, with equal selections merged. */
export function termsOf(comparison: Comparison): Term[] {
  const subtracted = netTerms(comparison).map(([weight, where]): Term => [-weight, where]);
  const all = [...ownTerms(comparison), ...subtracted];
  const noise = 1e-12 * sum(all.map(([weight]) => Math.abs(weight)));
  return [...groupBy(all, ([, where]) => keyOf(where)).values()].map((same) => {
    const weight = sum(same.map(([part]) => part));
    return [Math.abs(weight) < noise ? 0 : weight, same[0][1]];
  });
}

/** The same comparison with its control arm left in. */
export function withoutNet<C extends Comparison>(comparison: C): C {
  const { least, greatest } = comparison;
  return {
    ...comparison,
    net: undefined,
    least: least?.map(withoutNet),
    greatest: greatest?.map(withoutNet),
  };
}

/** Selections, each once. */
export function distinct(all: readonly Where[]): Where[] {
  return [...new Map(all.map((where) => [keyOf(where), where])).values()];
}

/** The selections that enter a comparison's estimate. */
export function armsOf(comparison: Comparison): Where[] {
  const terms = leavesOf(comparison).flatMap(termsOf);
  return distinct(terms.flatMap(([weight, where]) => (weight ? [where] : [])));
}

/** The selections that only the control arm has. */
export function controlArmsOf(comparison: Comparison): Where[] {
  const own = new Set(armsOf(withoutNet(comparison)).map(keyOf));
  return armsOf(comparison).filter((where) => !own.has(keyOf(where)));
}

/** Every trial that a claim reads. */
export function trialsOf(claim: Contrast): Where[] {
  const arms = claim.compute && !compares(claim) ? [] : [...armsOf(withoutNet(claim)), ...armsOf(claim)];
  return distinct([...arms, ...selections(claim.trials ?? [])]);
}
