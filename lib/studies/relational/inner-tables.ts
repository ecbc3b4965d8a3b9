/** Tables of attention and of the probes. */
import type { Table } from "../../experiment";
import type { EmotionProbes } from "../../interpret/emotion-probes";
import { mean } from "../../stats";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { formatCount, formatNumber, measuredOn } from "../../view/format";
import { quoted, type Sample, withColumn } from "./exhibits";
import { measureOf, MEASURES, STATES, steps, tracking } from "./measures";
import { REPORTED, REPORTED_PROBES } from "./reported";
import { PAPER_CONDITIONS } from "./stimuli";
import type { Transfer } from "./transfer";

export function attentionTable(sample: Sample): Table {
  const table = sample.table(
    {
      id: "table-4",
      paper: "Table 4",
      title: "Attention to the message",
      caption: `From the last 50 tokens of the next turn, in the block that the probes read, averaged over heads. "Before writing" is read at the position that predicts the turn's first token, so it cannot depend on what the agent wrote.`,
    },
    { label: "Summed", digits: 4, ...MEASURES.attention },
    {
      per_token: { label: "For each token (‰)", digits: 3, ...MEASURES.perToken },
      first: { label: "Before writing (‰)", digits: 3, ...MEASURES.beforeWriting },
    },
  );
  return withColumn(table, quoted("reported", "Reported sum", 4), REPORTED.attention);
}

export function probeTable(
  { episodes, estimate, measured }: Sample,
  { quality, source }: EmotionProbes,
): Table {
  const messages = PAPER_CONDITIONS.slice(1);
  const rows = quality.map(({ emotion }) => {
    const score = measureOf((episode) => steps(episode, emotion) && mean(steps(episode, emotion)!));
    const own = PAPER_CONDITIONS.map((condition) => [
      condition,
      estimate(score, { condition })?.estimate ?? null,
    ]);
    const reported = messages.map((name) => [`reported_${name}`, REPORTED_PROBES[emotion]?.[name] ?? null]);
    return {
      values: { emotion, ...Object.fromEntries([...own, ...reported]) },
      filter: { ...episodes, condition: PAPER_CONDITIONS },
      filters: Object.fromEntries(
        PAPER_CONDITIONS.map((condition) => [condition, { ...episodes, condition }]),
      ),
    };
  });
  return {
    id: "table-5",
    paper: "Table 5",
    title: "Probe scores after the message",
    caption: `Means over the first ten tokens, at ${source.hook}, in standard deviations of the stories' scores. The paper does not give its scale: compare patterns, not values. ${measured}`,
    columns: [
      { key: "emotion", label: "Probe" },
      ...PAPER_CONDITIONS.map((key) => ({ key, digits: 2 })),
      ...messages.map((name) => quoted(`reported_${name}`, `Reported ${name}`)),
    ],
    rows,
  };
}

export const trackingTable = ({ context, episodes, how }: Sample): Table =>
  context.tabulate({
    id: "tracking",
    where: episodes,
    by: {
      state: {
        "Emotion probes, first ten tokens": tracking(STATES.probes),
        "Emotion probes, before writing": tracking(STATES.beforeWriting),
        "Emotion probes, turns with no tool call": tracking(STATES.inProse),
        "Emotion probes, messages of equal length": tracking(STATES.probes, ["F=", "C", "B="]),
        "32 random directions, first ten tokens": tracking(STATES.random),
      },
    },
    table: {
      title: "Does F track C?",
      caption: `With d the distance between states, (d(F, B) − d(F, C)) / (d(F, B) + d(F, C)): 1 where F's state is that of C, and −1 where it is that of B. ${how}`,
      ...{ label: "Tracking", digits: 2 },
    },
  }).table;

export function qualityTable(
  { quality, accuracy, stories, topics, source }: EmotionProbes,
  transfer: Transfer[],
): Table {
  const [own, words, chance] = [accuracy.probes, accuracy.words, accuracy.chance].map((x) =>
    formatNumber(x, 3),
  );
  const comments = transfer.reduce((total, row) => total + row.comments, 0);
  const transferColumns = [
    { key: "label", label: "Nearest GoEmotions label" },
    ...estimateColumns("value", "AUC on comments"),
    { key: "words_on_comments", label: "Bag of words on comments", digits: 2 },
  ];
  const rows = quality.map(({ emotion, auc, wordsAuc, shuffledAuc }) => {
    const found = transfer.find((row) => row.emotion === emotion);
    const transferred = found && {
      ...{ label: found.label, words_on_comments: found.wordsAuc },
      ...estimateCells("value", { ...found, estimate: found.auc }),
    };
    return { values: { emotion, auc, words: wordsAuc, shuffled: shuffledAuc, ...transferred } };
  });
  return {
    id: "probes",
    title: "How good the probes are",
    caption: [
      `AUC of each emotion against the rest, in five folds over ${formatCount(topics, "topic")}.`,
      `The highest probe names a held-out story's emotion with accuracy ${own}, against ${words} for a bag of words and ${chance} by chance; the paper reports 0.993.`,
      ...(comments
        ? [
            "The comments are human-rated ones from GoEmotions (Demszky et al. 2020); nothing is fitted on them.",
          ]
        : []),
      measuredOn({ id: source.model }, { story: stories, ...(comments > 0 && { comment: comments }) }),
    ].join(" "),
    columns: [
      { key: "emotion", label: "Probe" },
      { key: "auc", label: "AUC on stories", digits: 3 },
      { key: "words", label: "Bag of words", digits: 3 },
      { key: "shuffled", label: "Shuffled labels", digits: 3 },
      ...(comments ? transferColumns : []),
    ],
    rows,
  };
}
