import { sum } from "simple-statistics";
import { UsageError } from "../formats/errors";
import { type Label, type Numbers, binary, codes, numbers, sameLength } from "./check";
import { ranks } from "./describe";

/** Cohen's κ: how far two coders of the same items agree beyond chance. */
export function cohenKappa(a: ArrayLike<Label>, b: ArrayLike<Label>): number {
  sameLength("cohenKappa", a, b);
  const n = a.length;
  if (n === 0) throw new UsageError("cohenKappa: needs at least one pair of labels, got 0.");
  codes("cohenKappa, a", a);
  codes("cohenKappa, b", b);
  const [first, second] = [tally(a), tally(b)];
  const chance = sum([...first].map(([label, count]) => count * (second.get(label) ?? 0))) / n ** 2;
  if (chance === 1) {
    throw new UsageError(`cohenKappa: every label is ${a[0]}, so the result is undefined.`);
  }
  const agreed = Array.from(a).filter((label, i) => label === b[i]).length / n;
  return (agreed - chance) / (1 - chance);
}

function tally(labels: ArrayLike<Label>): Map<Label, number> {
  const counts = new Map<Label, number>();
  for (const label of Array.from(labels)) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

/** The area under the ROC curve: the chance that a positive outscores a negative, ties as half. */
export function auc(labels: ArrayLike<number | boolean>, scores: Numbers): number {
  const truth = binary("auc, labels", labels);
  sameLength("auc", truth, scores);
  const rankOf = ranks(numbers("auc, scores", scores));
  const positives = sum(truth);
  const negatives = truth.length - positives;
  if (positives === 0 || negatives === 0) {
    throw new UsageError(`auc: every label is ${truth[0]}, so the result is undefined.`);
  }
  const rankSum = sum(rankOf.filter((_, i) => truth[i] === 1));
  return (rankSum - (positives * (positives + 1)) / 2) / (positives * negatives);
}
