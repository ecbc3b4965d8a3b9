/** The crossover's parts that need no dials, which take minutes to fit, at a size for the tiny checkpoints. */
export const TINY_CROSSOVER = {
  parts: ["causal", "generosity"],
  causal: { items: 1, doses: [], draws: 1, maxTokens: 4 },
  generosity: { checks: 1, games: 1, values: ["altruism"], asking: "plain", maxTokens: 4 },
};
