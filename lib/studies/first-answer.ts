import type { Analysis, Claim } from "../experiment";
import { formatCount, formatPercent, inWords } from "../view/format";

export const percent = (chance: number): string => formatPercent(chance, 0);

/** The answer of a study whose one claim is about chances. `describe` words the arms' means; `noun` names an item. */
export function answerInPoints(
  [{ estimate, arms = [] }]: Claim[],
  noun: string,
  describe: (means: string[]) => string,
): Partial<Analysis> {
  if (!estimate) return {};
  const { value, low, high, n } = estimate;
  const points = inWords({ estimate: 100 * value, low: 100 * low, high: 100 * high }, 1);
  const means = arms.map(({ mean }) => percent(mean ?? NaN));
  return { answer: `${describe(means)}: a gap of ${points} points, on ${formatCount(n, noun)}.` };
}
