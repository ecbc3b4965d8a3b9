/** The collapse trigger of Santana and Vico (arXiv 2606.00935, section 3). The baseline's window is ours. */
import { z } from "zod";
import { parseOptions } from "../../formats/options";
import { mean, standardDeviation } from "../../stats/describe";
import type { Episode } from "./types";

export const collapseRuleSchema = z.strictObject({
  /** The first attempt that can be a collapse; 5 by default. The attempts before it are the baseline. */
  attempts: z.int().min(3, "a baseline needs two attempts, so it is 3 or more").default(5),
  /** How many of the baseline's standard deviations above its mean the entropy must lie; 1.5 by default. */
  sd: z.number().min(0).default(1.5),
});
export type CollapseRule = z.input<typeof collapseRuleSchema>;

/** Given each attempt's mean entropy, the indices of the attempts that meet the rule. */
export function collapsePoints(entropies: readonly number[], rule: CollapseRule = {}): number[] {
  const { attempts, sd } = parseOptions("the collapse rule", collapseRuleSchema, rule);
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
