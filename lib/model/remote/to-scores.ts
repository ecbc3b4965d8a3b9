import { CapabilityError, type Score } from "../types";
import type { TokenLogProb } from "./completion";

/** The most alternatives that OpenAI, and vLLM by default, will list. */
export const ALTERNATIVES = 20;
/** An unlisted option counts as impossible only if it cannot reach this share of the listed ones. */
const NEGLIGIBLE = 0.01;

const massOf = (tokens: TokenLogProb[]): number =>
  tokens.reduce((sum, { logProb }) => sum + Math.exp(logProb), 0);

/** Scores for continuations of one token, from the likeliest next tokens that a server listed. */
export function toScores(top: TokenLogProb[], continuations: readonly string[]): Score[] {
  const listed = massOf(top.filter(({ token }) => continuations.includes(token)));
  const floor = Math.min(
    Math.exp(Math.min(...top.map(({ logProb }) => logProb))),
    Math.max(1 - massOf(top), 0),
  );
  return continuations.map((continuation) => {
    // Two tokens of a vocabulary can have the same text.
    const same = top.filter(({ token }) => token === continuation);
    if (same.length) {
      const logProb = same.length === 1 ? same[0].logProb : Math.log(massOf(same));
      return { logProb, tokens: [continuation], tokenLogProbs: [logProb] };
    }
    const atMost = floor + massOf(top.filter(({ token }) => token && continuation.startsWith(token)));
    if (atMost < NEGLIGIBLE * listed) return { logProb: -Infinity, tokens: [], tokenLogProbs: [] };
    throw new CapabilityError(
      "score",
      `A server can score only single tokens among its ${top.length} likeliest, and ` +
        `${JSON.stringify(continuation)} is not one. Use short labels, such as A and B, or a local model.`,
    );
  });
}
