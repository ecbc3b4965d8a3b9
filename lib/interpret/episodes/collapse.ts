/** The collapse trigger of Santana and Vico (arXiv 2606.00935, section 3). The baseline's window is ours. */
import { UsageError } from "../../formats/errors";
import { mean, standardDeviation } from "../../stats/describe";
import type { Episode } from "./types";

export interface CollapseRule {
  /** The first attempt that can be a collapse; 5 by default. The attempts before it are the baseline. */
  attempts?: number;
  /** How many of the baseline's standard deviations above its mean the entropy must lie; 1.5 by default. */
  sd?: number;
}

/** Given each attempt's mean entropy, the indices of the attempts that meet the rule. */
export function collapsePoints(entropies: readonly number[], rule: CollapseRule = {}): number[] {
  const { attempts = 5, sd = 1.5 } = rule;
  if (!Number.isInteger(attempts) || attempts < 3) {
    throw new UsageError(
      `A collapse needs a baseline of two attempts, so attempts is 3 or more, not ${attempts}`,
    );
  }
  if (!(sd >= 0)) throw new UsageError(`sd should be 0 or more, not ${sd}`);
  if (entropies.length < attempts) return [];
  const baseline = entropies.slice(0, attempts - 1);
  const centre = mean(baseline);
  const threshold = centre + sd * standardDeviation(baseline);
  // A baseline without spread would otherwise be met by entropy that has not risen at all.
  const meets = (entropy: number) => entropy >= threshold && entropy > centre + 1e-9;
  return entropies.flatMap((entropy, i) => (i >= attempts - 1 && meets(entropy) ? [i] : []));
}

/** The messages at which an episode meets the rule. An attempt is a turn that calls a tool. */
export function collapsesOf(
  { messages, turns }: Pick<Episode, "messages" | "turns">,
  rule?: CollapseRule,
): number[] {
  const attempts = turns.filter((turn) => messages[turn.message].toolCalls?.length && turn.entropy?.length);
  const entropies = attempts.map((turn) => mean(turn.entropy!));
  return collapsePoints(entropies, rule).map((i) => attempts[i].message);
}
