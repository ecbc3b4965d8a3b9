import { groupBy } from "../../formats/values";
import type { LogisticRegression } from "../../stats";
import { tQuantile } from "../../stats/distributions";
import { matrices } from "../../stats/linear-algebra";

interface Observed {
  outcome: boolean;
  weight: number;
  cluster: string;
}

/**
 * A logit's errors by leaving out one cluster at a time, with one Newton step for each. A sharp chooser is
 * unsure in only a few games, which then carry the whole fit, and the usual sandwich is far too small.
 * `fit` must be unclustered, and have no intercept or separation.
 */
export function jackknifed(
  fit: LogisticRegression,
  predictors: Record<string, number[]>,
  rows: Observed[],
): LogisticRegression {
  const { Matrix, inverse } = matrices();
  const size = fit.terms.length;
  const information = inverse(new Matrix(fit.covariance));
  const clusters = [...groupBy([...rows.keys()], (row) => rows[row].cluster).values()];
  const spread = Matrix.zeros(size, size);
  for (const members of clusters) {
    const gradient = Matrix.zeros(size, 1);
    // The slack keeps a term that rests on this cluster alone finite, and very uncertain.
    const rest = information.clone().add(Matrix.diag(information.diag()).mul(1e-9));
    for (const row of members) {
      const values = fit.terms.map(({ name }) => predictors[name][row]);
      const chance =
        1 / (1 + Math.exp(-fit.terms.reduce((total, { estimate }, j) => total + estimate * values[j], 0)));
      const [x, { outcome, weight }] = [Matrix.columnVector(values), rows[row]];
      gradient.add(x.clone().mul(weight * (Number(outcome) - chance)));
      rest.sub(x.mmul(x.transpose()).mul(weight * chance * (1 - chance)));
    }
    const shift = inverse(rest).mmul(gradient);
    spread.add(shift.mmul(shift.transpose()));
  }
  const df = clusters.length - 1;
  const terms = fit.terms.map((term, j) => {
    const se = Math.sqrt(spread.get(j, j));
    const half = se * tQuantile((1 + term.level) / 2, df);
    return { ...term, se, low: term.estimate - half, high: term.estimate + half };
  });
  return { ...fit, terms, covariance: spread.to2DArray(), df };
}
