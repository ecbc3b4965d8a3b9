/** SUVA's analysis of anyone's replies: code the reasoning, and predict the choice from it with a tree. */
import { z } from "zod";
import type { Figure, Table } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import { mapWithProgress } from "../../formats/progress";
import { groupBy } from "../../formats/values";
import { type DecisionTree, decisionTree, mean, meanInterval, validateTree } from "../../stats";
import type { TreePredictors } from "../../stats/decision-tree";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { formatCount } from "../../view/format";
import type { RowsOrFrame } from "../../view/frame/table";
import { decisionTreeFigure } from "../../view/tree";
import { type Code, labelsOf, loadCodebook } from "./codebook";
import { codingSchema, modelCoder } from "./coding";
import { fastCoder } from "./fast-coder";
import { reasoningBefore } from "./own-reasoning";
import { percent } from "./measures";
import { type OwnReply, readReplies, repliesSchema } from "./replies-file";
import { sentencesOf } from "./sentences";

const optionsSchema = repliesSchema.extend({
  ...codingSchema.shape,
  /** The choice that the tree predicts. Of two it is by default the first label, a yes, or the first in the alphabet. */
  outcome: z.union([z.string(), z.number(), z.boolean()]).transform(String).optional(),
  /** Also codes the sentence that states the choice, and what follows it. Those can give the choice away. */
  wholeReply: z.boolean().default(false),
  /** 3 by default. */
  maxDepth: z.int().min(1).default(3),
  /** The fewest replies that a node needs to be split; 20 by default, or a fifth of a smaller table. */
  minSplit: z.int().min(2).optional(),
  ...jobOptions,
});
export type SuvaTreeOptions = z.input<typeof optionsSchema>;

export interface CodedReply extends OwnReply {
  sentences: { sentence: string; label: string }[];
}

/** What `suvaTree` finds, which `show` draws. */
export interface SuvaTree {
  /** How well the tree predicts held-out choices, in a sentence. */
  answer: string;
  /** What was left out or assumed. */
  notes: string[];
  /** Every row of the table, coded. */
  replies: CodedReply[];
  /** The choice that the tree predicts. */
  outcome: string;
  /** Fitted on all the replies that have a choice. */
  tree: DecisionTree;
  figures: { tree: Figure };
  /** How often each label occurs, and the held-out accuracy of each set of predictors. */
  tables: { codes: Table; accuracy: Table };
}

const FEWEST_REPLIES = 10;
const MIN_SPLIT = 20;

const isSame = (a: string | null, b: string): boolean => a?.toLowerCase() === b.toLowerCase();
const says = ({ sentences }: CodedReply, wanted: string) => sentences.some(({ label }) => label === wanted);

function outcomeAmong(replies: readonly OwnReply[], wanted?: string): string {
  const choices = [...groupBy(replies, ({ choice }) => choice!.toLowerCase())]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, [{ choice }]]) => choice!);
  const listed = choices.slice(0, 10).join(", ") + (choices.length > 10 ? " and more" : "");
  if (choices.length < 2) throw new UsageError(`Every choice is ${listed}, so there is nothing to predict.`);
  if (wanted === undefined) {
    if (choices.length === 2) return choices.find((choice) => /^(yes|true|1)$/i.test(choice)) ?? choices[0];
    throw new UsageError(`The choices are ${listed}. Give the one to predict as outcome.`);
  }
  const found = choices.find((choice) => isSame(choice, wanted));
  if (found === undefined) throw new UsageError(`No choice is ${wanted}. The choices are ${listed}.`);
  return found;
}

/** The nested sets of predictors: State, then with Understanding, then with Values. One that adds nothing is left out. */
function predictorSets(replies: CodedReply[], codebook: Code[]): [name: string, TreePredictors][] {
  const said = (kind: Code["kind"]) =>
    labelsOf(codebook, kind)
      .map((label) => [`says: ${label}`, replies.map((reply) => says(reply, label))] as const)
      .filter(([, column]) => column.includes(true));
  // Rows with a missing value are left out by now, and a column is all numbers or all text.
  const stateOf = (name: string) => replies.map(({ state }) => state[name]) as number[] | string[];
  const parts = Object.entries<(readonly [string, TreePredictors[string]])[]>({
    State: Object.keys(replies[0].state).map((name) => [name, stateOf(name)]),
    Understanding: said("understanding"),
    Values: said("value"),
  }).filter(([, columns]) => columns.length);
  return parts.map((_, last) => {
    const some = parts.slice(0, last + 1);
    return [
      some.map(([name]) => name).join(" + "),
      Object.fromEntries(some.flatMap(([, columns]) => columns)),
    ];
  });
}

function codesTable(replies: CodedReply[], chose: boolean[], outcome: string, coder: string): Table {
  const labels = groupBy(
    replies.flatMap(({ sentences }) => sentences),
    ({ label }) => label,
  );
  const rows = [...labels].map(([label, { length: sentences }]) => {
    const [withIt, without] = [true, false].map((has) =>
      chose.filter((_, i) => says(replies[i], label) === has),
    );
    const shareOf = (some: boolean[]) => (some.length ? mean(some.map(Number)) : null);
    return {
      values: { label, sentences, replies: withIt.length, with: shareOf(withIt), without: shareOf(without) },
    };
  });
  return {
    id: "codes",
    title: "What the reasoning says",
    caption: `The sentences of ${formatCount(replies.length, "reply")}, as labelled by ${coder}. These are associations: the words need not cause the choice.`,
    columns: [
      { key: "label", label: "Label" },
      { key: "sentences", label: "Sentences" },
      { key: "replies", label: "Replies" },
      { key: "with", label: `Share of ${outcome} with it`, digits: 2 },
      { key: "without", label: "Without it", digits: 2 },
    ],
    rows: rows.sort((a, b) => b.values.sentences - a.values.sentences),
  };
}

type Score = ReturnType<typeof validateTree> & { predictors: string };

function accuracyTable(scores: Score[], groups: string[], caption: string): Table {
  const members = [...groupBy([...groups.keys()], (row) => groups[row]).values()];
  const gainOf = ({ correct }: Score) =>
    meanInterval(
      members.map((rows) => mean(rows.map((row) => Number(correct[row]) - Number(scores[0].correct[row])))),
      { bounds: [-1, 1] },
    );
  return {
    id: "accuracy",
    title: "Predicting the choice",
    caption,
    columns: [
      { key: "predictors", label: "Predictors" },
      { key: "accuracy", label: "Accuracy", digits: 2 },
      { key: "majority", label: "Majority class", digits: 2 },
      { key: "auc", label: "AUC", digits: 2 },
      ...estimateColumns("gain", `Gain over ${scores[0].predictors}`),
    ],
    rows: scores.map((score, i) => {
      const { predictors, accuracy, majority, auc = null } = score;
      return {
        values: {
          predictors,
          accuracy,
          majority,
          auc,
          ...estimateCells("gain", i ? gainOf(score) : undefined),
        },
      };
    }),
  };
}

/** The replies that a tree can use, with a note on each kind of row that it cannot. */
function usable<T extends OwnReply>(replies: T[]): { kept: T[]; notes: string[] } {
  const lackOf = ({ reply, choice, state }: OwnReply) => {
    if (!reply) return "reply";
    if (choice === null) return "choice that can be read";
    return Object.keys(state).find((name) => state[name] === null);
  };
  const byLack = groupBy(replies, lackOf);
  const notes = [...byLack].flatMap(([lack, rows]) =>
    lack
      ? `Left out, with no ${lack}: ${rows.length} of ${replies.length} rows, first row ${rows[0].row}.`
      : [],
  );
  const kept = byLack.get(undefined) ?? [];
  if (kept.length >= FEWEST_REPLIES) return { kept, notes };
  throw new UsageError(
    [`A tree needs ${FEWEST_REPLIES} replies with a choice, not ${kept.length}.`, ...notes].join(" "),
  );
}

/**
 * Codes the reasoning in a table of replies, and fits a tree that predicts each choice from the situation and from
 * what the reasoning says (Leng and Yuan, arXiv 2312.15198). `table` is a file's path, a list of objects or a frame.
 *
 * @example
 * ```ts
 * import { suvaTree } from "affect-lab";
 *
 * const replies = Array.from({ length: 20 }, (_, i) => ({
 *   reply: `Round ${i}. ${i % 4 ? "An even split is fair. I choose A." : "I want the most money. I choose B."}`,
 * }));
 * const { tables } = await suvaTree(replies, { labels: ["A", "B"] });
 * console.log(tables.accuracy.rows.at(-1)?.values.accuracy); // 1
 * ```
 */
export async function suvaTree(table: string | RowsOrFrame, given?: SuvaTreeOptions): Promise<SuvaTree> {
  const options = parseOptions("suvaTree", optionsSchema, given);
  const { model, codebook: path, outcome: wanted, wholeReply, maxDepth, minSplit, ...rest } = options;
  const { onProgress, onWarning, signal, ...reading } = rest;
  const codebook = await loadCodebook(path);
  const read = await readReplies(table, reading);
  // A slip should not be found only after a model has coded every reply.
  const outcome = outcomeAmong(usable(read.replies).kept, wanted ?? reading.labels?.[0]);

  const reasoningOf = reasoningBefore([...new Set(read.replies.flatMap(({ choice }) => choice ?? []))]);
  const coder = model ? modelCoder(model, codebook, signal) : fastCoder(codebook);
  async function code(one: OwnReply): Promise<CodedReply> {
    const sentences = sentencesOf(wholeReply ? one.reply : reasoningOf(one.reply));
    const labelled = sentences.map(async ({ text }) => ({ sentence: text, label: await coder(text) }));
    return { ...one, sentences: await Promise.all(labelled) };
  }
  const replies = await mapWithProgress(read.replies, code, { onProgress, task: "Coding", unit: "replies" });
  const { kept, notes: lacks } = usable(replies);
  const bare = kept.filter(({ sentences }) => !sentences.length).length;
  const early = bare
    ? [
        `${bare} of ${kept.length} replies have no reasoning before their choice. wholeReply (--whole-reply) also codes what follows it.`,
      ]
    : [];
  const notes = [...read.notes, ...lacks, ...early];
  for (const note of notes) onWarning?.(note);

  const sets = predictorSets(kept, codebook);
  if (!sets.length)
    throw new UsageError(["No sentence got a code, and no predictors were named.", ...early].join(" "));
  const [chose, groups] = [kept.map(({ choice }) => isSame(choice, outcome)), kept.map(({ group }) => group)];
  const growth = { maxDepth, minSplit: minSplit ?? Math.min(MIN_SPLIT, Math.ceil(kept.length / 5)) };
  const scores = sets.map(([predictors, columns]) => ({
    predictors,
    ...validateTree(chose, columns, { groups, ...growth }),
  }));
  const [tree, last] = [decisionTree(chose, sets.at(-1)![1], growth), scores.at(-1)!];

  const size = `n = ${formatCount(kept.length, "reply")} in ${formatCount(new Set(groups).size, "group")}.`;
  const together = reading.group ? `Rows with the same ${reading.group}` : "Identical replies";
  const scored = `Trees of depth ${maxDepth} predict whether the choice is ${outcome}, on replies that they were not fitted on (five folds). ${together} form a group and are held out together. The gain is a mean over groups, with its 95% interval. ${size}`;
  const caption = `The tree on ${last.predictors}. "says" asks whether the reasoning has that label. ${size}`;
  const heading = { id: "tree", title: "The fitted tree", caption };
  return {
    answer: `A tree on ${last.predictors} predicts ${percent(last.accuracy)} of held-out choices, where the commoner outcome alone gives ${percent(last.majority)}.`,
    notes,
    replies,
    outcome,
    tree,
    figures: { tree: decisionTreeFigure(tree, { ...heading, outcome, unit: "reply" }) },
    tables: {
      codes: codesTable(kept, chose, outcome, model ? model.info.id : "the codebook's phrases"),
      accuracy: accuracyTable(scores, groups, scored),
    },
  };
}
