import { sum } from "simple-statistics";
import { type Design, weightedDot } from "./regression-design";

/** The log-likelihood at one point, with its first two derivatives. */
export interface Likelihood {
  value: number;
  /** [row]: the outcome less its probability, times the row's weight. */
  residuals: Float64Array;
  /** [term][term]: minus the second derivative. */
  information: number[][];
}

/**
 * Fitting an intercept to a group of T rows inflates the slopes by about 1/(T - 1): for pairs it
 * doubles them. Conditioning on the group's total does not, but costs T², so it stops here.
 */
const LARGEST_CONDITIONED_GROUP = 100;

/** The likelihood of the linear predictor `eta`. `columns` is [term][row]. */
export function likelihood(design: Design, columns: Float64Array[], eta: Float64Array): Likelihood {
  const total: Likelihood = {
    value: 0,
    residuals: new Float64Array(eta.length),
    information: columns.map(() => columns.map(() => 0)),
  };
  for (const rows of design.groups ?? [design.y.map((_, row) => row)]) {
    const pick = (values: ArrayLike<number>): number[] => rows.map((row) => values[row]);
    const block = { y: pick(design.y), x: columns.map(pick), eta: pick(eta) };
    const part = !design.groups
      ? independent(block, design.weights, false)
      : rows.length <= LARGEST_CONDITIONED_GROUP
        ? conditioned(withIntercept(block))
        : independent(withIntercept(block), pick(design.weights), true);
    total.value += part.value;
    rows.forEach((row, i) => (total.residuals[row] = part.residuals[i]));
    part.information.forEach((line, a) => line.forEach((v, b) => (total.information[a][b] += v)));
  }
  return total;
}

interface Block {
  y: number[];
  /** [term][row] */
  x: number[][];
  eta: number[];
}

const logistic = (eta: number): number => 1 / (1 + Math.exp(-eta));
const logLogistic = (eta: number): number => Math.min(eta, 0) - Math.log1p(Math.exp(-Math.abs(eta)));

/** Ordinary logistic rows. `profiled` allows for an intercept that was fitted to them. */
function independent({ y, x, eta }: Block, weights: number[], profiled: boolean): Likelihood {
  const sign = y.map((outcome) => 2 * outcome - 1);
  const variances = eta.map((e, i) => weights[i] * logistic(e) * logistic(-e));
  const centred = x.map((column) => {
    if (!profiled) return column;
    const centre = sum(column.map((value, i) => value * variances[i])) / sum(variances) || 0;
    return column.map((value) => value - centre);
  });
  return {
    value: sum(eta.map((e, i) => weights[i] * logLogistic(sign[i] * e))),
    residuals: Float64Array.from(eta, (e, i) => weights[i] * sign[i] * logistic(-sign[i] * e)),
    information: centred.map((a) => centred.map((b) => weightedDot(a, b, variances))),
  };
}

/** The block shifted so that it expects as many successes as it has: Newton inside a bracket. */
function withIntercept(block: Block): Block {
  const { y, eta } = block;
  const reach = eta.reduce((most, e) => Math.max(most, Math.abs(e)), 0) + Math.log(y.length);
  let [low, high, shift] = [-reach, reach, 0];
  for (let i = 0; i < 200; i++) {
    let [shortfall, slope] = [0, 0];
    eta.forEach((e, row) => {
      const [p, q] = [logistic(e + shift), logistic(-e - shift)];
      shortfall += y[row] === 1 ? q : -p;
      slope += p * q;
    });
    if (Math.abs(shortfall) <= 1e-12 * slope) break;
    if (shortfall > 0) low = shift;
    else high = shift;
    const next = shift + shortfall / slope;
    shift = next > low && next < high ? next : (low + high) / 2;
  }
  return { ...block, eta: eta.map((e) => e + shift) };
}

/**
 * The likelihood given the group's number of successes (Chamberlain's conditional logit), by a
 * recursion over rows. It works in probabilities, so nothing overflows.
 */
function conditioned({ y, x, eta }: Block): Likelihood {
  const [size, successes, terms] = [y.length, sum(y), x.length];
  const [p, q] = [eta.map(logistic), eta.map((e) => logistic(-e))];
  const counts = (): Float64Array => new Float64Array(successes + 1);

  // after[i][k]: the chance of k successes from row i on. afterSum[i][j][k]: the expectation, on
  // that event, of the sum of x[j] over those successes. `before` is the same for rows below i.
  const extend = (chance: Float64Array, sums: Float64Array[], i: number) => {
    const next = { chance: counts(), sums: sums.map(counts) };
    for (let k = 0; k <= successes; k++) {
      next.chance[k] = q[i] * chance[k] + (k > 0 ? p[i] * chance[k - 1] : 0);
    }
    next.sums.forEach((target, j) => {
      for (let k = 1; k <= successes; k++) {
        target[k] = q[i] * sums[j][k] + p[i] * (sums[j][k - 1] + x[j][i] * chance[k - 1]);
      }
    });
    return next;
  };
  const empty = { chance: counts().fill(1, 0, 1), sums: x.map(counts) };
  const after = new Array<typeof empty>(size + 1).fill(empty);
  for (let i = size - 1; i >= 0; i--) after[i] = extend(after[i + 1].chance, after[i + 1].sums, i);
  const evidence = after[0].chance[successes];
  const expected = after[0].sums.map((sums) => sums[successes] / evidence);

  const residuals = new Float64Array(size);
  const information = x.map(() => new Array<number>(terms).fill(0));
  let before = empty;
  for (let i = 0; i < size; i++) {
    // Given that row i succeeds, the rows before and after it share the other successes.
    const joint = (a: Float64Array, b: Float64Array): number => {
      let total = 0;
      for (let k = 0; k < successes; k++) total += a[k] * b[successes - 1 - k];
      return (p[i] * total) / evidence;
    };
    const rest = after[i + 1];
    const chosen = joint(before.chance, rest.chance);
    residuals[i] = y[i] - chosen;
    for (let b = 0; b < terms; b++) {
      const others = joint(before.sums[b], rest.chance) + joint(before.chance, rest.sums[b]);
      const covariance = others + chosen * (x[b][i] - expected[b]);
      for (let a = 0; a < terms; a++) information[a][b] += x[a][i] * covariance;
    }
    before = extend(before.chance, before.sums, i);
  }
  const value = sum(eta.map((e, i) => logLogistic((2 * y[i] - 1) * e))) - Math.log(evidence);
  return { value, residuals, information };
}
