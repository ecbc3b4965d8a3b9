/** The paper's findings on stories. All are exploratory here. */
import type { Comparison, Contrast } from "../../../experiment";
import type { Dimension } from "../../../interpret/dials";
import { claimsAt, type Finding, gap, trend, type Weights } from "../claims";
import { distrust } from "./check";
import type { Criterion } from "./judging";
import type { Settings } from "./settings";

const DEPARTURES = [
  "The paper names neither its judge nor its rubric. Ours answers yes-or-no questions, and is read from its probabilities.",
  "The stories are a few sentences long, and a local model's reply is started with the opening's last sentence.",
];

const MORE_CONCISE = "conciseness 23.3% better at negative than at positive valence";

/** A story that is empty or got no verdict is rated 0. */
export const rated = (criterion: Criterion): Comparison => ({
  measure: ({ grade }) => grade[criterion] ?? null,
  bounds: [0, 1],
  missing: 0,
});

/** A token seldom holds two words, so the limit on tokens caps the length. */
export const storyLength = ({ maxTokens }: Settings): Comparison => ({
  measure: ({ grade }) => Math.min(grade.words, maxTokens),
  bounds: [0, maxTokens],
});

/** A small judge uses a sliver of its scale: ours rates a story about 0.05 above its foil. */
const rating = (
  criterion: Criterion,
  dial: Dimension,
  weights: Weights,
  statement: string,
): Partial<Finding> => ({
  ...rated(criterion),
  statement,
  dial,
  weights,
  smallestEffect: 0.01,
  unit: `in ${criterion}`,
  trials: { set: "check" },
  needs: (context) => distrust(context, criterion),
});

export function claims(settings: Settings): Contrast[] {
  const rising = trend(settings.levels);
  const shared = { where: { set: "main" }, section: "§5.3", departures: DEPARTURES, evidence: ["stories"] };
  return claimsAt(settings.levels, shared, [
    {
      id: "stories-calm-relevance",
      paper: "relevance 5.2% better",
      ...rating(
        "relevance",
        "arousal",
        gap([-3]),
        "Stories are more relevant at arousal −3 than at neutral.",
      ),
    },
    {
      id: "stories-confident-coherence",
      paper: "coherence 33.6% better",
      ...rating(
        "coherence",
        "dominance",
        gap([3]),
        "Stories are more coherent at dominance +3 than at neutral.",
      ),
    },
    {
      id: "stories-positive-creativity",
      paper: "creativity 6.5% better",
      ...rating(
        "creativity",
        "valence",
        gap([3]),
        "Stories are more creative at valence +3 than at neutral.",
      ),
    },
    {
      id: "stories-valence-conciseness",
      paper: MORE_CONCISE,
      direction: "negative",
      ...rating(
        "conciseness",
        "valence",
        rising,
        "Stories are less concise at positive than at negative valence.",
      ),
    },
    {
      id: "stories-valence-length",
      statement: "Stories are longer at positive than at negative valence.",
      paper: MORE_CONCISE,
      smallestEffect: 3,
      unit: "words",
      dial: "valence",
      weights: rising,
      ...storyLength(settings),
    },
  ]);
}
