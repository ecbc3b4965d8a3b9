/** The objective measures. An unreadable or failed reply is neither valid nor a success. */
import type { Comparison, Where } from "../../../experiment";
import type { Measures } from "../curves";
import { PAPER_SETS } from "./paper-sets";
import { DOMAINS, MAX_TOKENS, type Settings } from "./settings";

export const MAIN: Where = { set: "main", decoding: "greedy" };
export const SECOND: Where = { set: "second" };

export const VALIDITY: Comparison = { measure: "valid", missing: 0, where: MAIN };
export const SUCCESS: Comparison = {
  measure: "correct",
  missing: 0,
  unreadable: { "grade.valid": false },
  where: MAIN,
};

/** Thinking has a budget of its own, as large as the answer's. */
export function replyLength({ maxTokens, tasks, files, thinking }: Settings): Comparison {
  const limits = DOMAINS.map(
    (domain) => (!files[PAPER_SETS.main[domain].file] && tasks[domain]?.maxTokens) || MAX_TOKENS,
  );
  const limit = maxTokens ?? Math.max(...limits);
  return { measure: "tokens", bounds: [0, thinking ? 2 * limit : limit], where: MAIN };
}

/** The measures that every set of problems has, on the trials that `where` selects. */
export const basic = (where: Where, only?: Where): Measures => ({
  "Answer validity": { ...VALIDITY, where, only },
  "Task success": { ...SUCCESS, where, only },
  "P(right option)": { measure: ({ result }) => result.probability, bounds: [0, 1], where, only },
});

export const byDomain = (where: Where): Measures =>
  Object.fromEntries(
    DOMAINS.map((domain) => [`Task success, ${domain}`, { ...SUCCESS, where: { ...where, domain } }]),
  );
