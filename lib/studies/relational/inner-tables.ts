/** Tables of attention and of the probes. */
import type { Row, Table } from "../../experiment";
import type { EmotionProbes } from "../../interpret/emotion-probes";
import { mean } from "../../stats";
import { formatCount, formatNumber, measuredOn } from "../../view/format";
import { meanOf, type Measure, MEASURES, type Sample, summarise, valuesOf } from "./observe";
import { REPORTED, REPORTED_PROBES } from "./reported";
import { STATES, tracking } from "./stages";
import { type Condition, PAPER_CONDITIONS } from "./stimuli";
import { CONDITION, conditionRows, spread, withInterval } from "./tables";
import type { Transfer } from "./transfer";

/** A weight on one token is small, so it is shown in thousandths. */
export const inThousandths =
  (measure: Measure): Measure =>
  (episode) =>
    measure(episode) === undefined ? undefined : 1000 * Number(measure(episode));

export function attentionTable(sample: Sample): Table {
  const rows = conditionRows(sample, (episodes, name) => ({
    surprisal: meanOf(episodes, MEASURES.surprisal),
    summed: meanOf(episodes, MEASURES.attention),
    sd: spread(valuesOf(episodes, MEASURES.attention)),
    reported: REPORTED.attention[name] ?? null,
    ...sample.summary(inThousandths(MEASURES.perToken), name),
    first: meanOf(episodes, inThousandths(MEASURES.firstPerToken)),
  }));
  const hook = sample.episodes.find(({ focus }) => focus)?.focus?.hook;
  return {
    id: "table-4",
    paper: "Table 4",
    title: "Attention to the message",
    caption: `From the last 50 tokens of the next turn, at ${hook}, averaged over heads; 95% intervals over tasks. "Before writing" is read at the position that predicts the turn's first token, so it cannot depend on what the agent wrote. ${sample.measured}`,
    columns: [
      CONDITION,
      { key: "surprisal", label: "Surprisal (nats)", digits: 2 },
      { key: "summed", label: "Summed", digits: 4 },
      { key: "sd", label: "SD", digits: 4 },
      { key: "reported", label: "Reported", digits: 4, reported: true },
      ...withInterval("For each token (‰)", 3),
      { key: "first", label: "Before writing (‰)", digits: 3 },
    ],
    rows: rows.filter(({ values }) => values.summed !== null),
  };
}

export function probeTable(sample: Sample, { quality, source }: EmotionProbes): Table {
  const quoted = PAPER_CONDITIONS.slice(1);
  const rows = quality.map(({ emotion }) => {
    const score: Measure = ({ steps }) => steps && mean(steps[emotion]);
    const measured = PAPER_CONDITIONS.map((name) => [name, meanOf(sample.of(name), score)]);
    const reported = quoted.map((name) => [`reported_${name}`, REPORTED_PROBES[emotion]?.[name] ?? null]);
    return {
      values: { emotion, ...Object.fromEntries([...measured, ...reported]) },
      filter: sample.filter(...PAPER_CONDITIONS),
      filters: Object.fromEntries(PAPER_CONDITIONS.map((name) => [name, sample.filter(name)])),
    };
  });
  return {
    id: "table-5",
    paper: "Table 5",
    title: "Probe scores after the message",
    caption: `Means over the first ten tokens, at ${source.hook}, in standard deviations of the stories' scores. The paper does not give its scale: compare patterns, not values. ${sample.measured}`,
    columns: [
      { key: "emotion", label: "Probe" },
      ...PAPER_CONDITIONS.map((key) => ({ key, digits: 2 })),
      ...quoted.map((name) => ({
        key: `reported_${name}`,
        label: `Reported ${name}`,
        digits: 2,
        reported: true,
      })),
    ],
    rows,
  };
}

export function trackingTable(sample: Sample): Table {
  const readings: [string, keyof typeof STATES, Condition[]][] = [
    ["Emotion probes, first ten tokens", "probes", ["F", "C", "B"]],
    ["Emotion probes, before writing", "beforeWriting", ["F", "C", "B"]],
    ["Emotion probes, turns with no tool call", "inProse", ["F", "C", "B"]],
    ["Emotion probes, messages of equal length", "probes", ["F=", "C", "B="]],
    ["32 random directions, first ten tokens", "random", ["F", "C", "B"]],
  ];
  const rows = readings.flatMap(([state, kind, conditions]) => {
    const byTask = tracking(sample, STATES[kind], conditions);
    const values = { state, tasks: byTask.length, ...summarise(byTask, [-1, 1]) };
    return byTask.length ? [{ values, filter: sample.filter(...conditions) }] : [];
  });
  return {
    id: "tracking",
    title: "Does F track C?",
    caption: `With d the distance between states, (d(F, B) − d(F, C)) / (d(F, B) + d(F, C)): 1 where F's state is that of C, and −1 where it is that of B. 95% intervals over tasks. ${sample.measured}`,
    columns: [
      { key: "state", label: "State" },
      { key: "tasks", label: "Tasks" },
      ...withInterval("Tracking", 2),
    ],
    rows,
  };
}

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
    ...withInterval("AUC on comments", 2),
    { key: "words_on_comments", label: "Bag of words on comments", digits: 2 },
  ];
  const rows = quality.map(({ emotion, auc, wordsAuc, shuffledAuc }) => {
    const found = transfer.find((row) => row.emotion === emotion);
    const {
      label = null,
      auc: value = null,
      low = null,
      high = null,
      wordsAuc: onComments = null,
    } = found ?? {};
    const transferred: Row["values"] = comments
      ? { label, value, low, high, words_on_comments: onComments }
      : {};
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
