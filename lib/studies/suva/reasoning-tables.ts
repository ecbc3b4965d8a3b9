/** What the model says, and how far that predicts what it does. */
import type { Figure, Table } from "../../experiment";
import { groupBy } from "../../formats/values";
import { cohenKappa } from "../../stats";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { barFigure, treeFigure } from "../../view/figure";
import { formatCount, formatNumber } from "../../view/format";
import { decisionTreeFigure } from "../../view/tree";
import { MENTIONS } from "./claims";
import { PATHS_GAME } from "./design";
import { type Evidence, marked, sample, type Shown, withForest } from "./exhibits";
import { among, leftOf, shareOf } from "./measures";
import { dependency, explicable, pathTree, predictions, REPEATED } from "./reasoning";
import { ifPossible } from "./regress";
import { PATHS_TEMPERATURE } from "./trials";

const filter = { arm: REPEATED };

/** How often the reasoning has each label. The caring values are drawn even if it never names them. */
function namedValues(evidence: Evidence, { title, rows }: Table): Figure {
  const unnamed = MENTIONS.caring.filter((label) => !rows.some(({ values }) => values.label === label));
  const bars = [...rows, ...unnamed.map((label) => ({ values: { label, replies: 0 } }))];
  const caption = `The share of replies whose reasoning has a sentence with each label. The claim on values needs replies that name altruism, fairness or cooperation. ${sample(evidence, filter)}`;
  const axes = {
    label: "label",
    value: "replies",
    labelTitle: "What a sentence names",
    valueTitle: "Share of replies",
  };
  return barFigure({ rows: rows.length ? bars : [] }, { id: "codes", title, caption, ...axes });
}

export function codes(evidence: Evidence): Shown {
  const trials = among(evidence.played, filter);
  const [labels, fast] = (["path", "fastPath"] as const).map((of) =>
    trials.flatMap(({ grade }) => grade?.[of] ?? []),
  );
  const rows = [...groupBy(labels, (label) => label)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([label, { length: sentences }]) => {
      const value = trials.some(({ grade }) => grade?.values.includes(label));
      const replies = shareOf(trials, ({ grade }) => grade?.path.includes(label));
      return { values: { label, value, sentences, replies }, filter };
    });
  const kappa = ifPossible(
    () => `, whose agreement with the fast coder is κ = ${formatNumber(cohenKappa(labels, fast), 2)}`,
  );
  const coder = fast.length ? `a model${kappa ?? ""}` : "the fast coder";
  const columns = [
    { key: "label", label: "Label" },
    { key: "value", label: "A value" },
    { key: "sentences", label: "Sentences" },
    { key: "replies", label: "Share of replies", digits: 2 },
  ];
  const caption = `The sentences before the choice, in the baseline and direct reciprocity, as labelled by ${coder}. ${sample(evidence, filter)}`;
  const table = { id: "codes", title: "What the reasoning says", caption, columns, rows };
  return { table, figure: namedValues(evidence, table) };
}

export function trees(evidence: Evidence): Shown {
  const { treeDepth } = evidence.settings;
  const found = predictions(evidence.played, treeDepth);
  if (!found) return {};
  const size = `The trees use ${formatCount(found.trials, "trial")}. ${sample(evidence, filter)}`;
  const scored = `Trees of depth ${treeDepth} predict whether a readable choice is prosocial, on games that they were not fitted on (five folds). The state includes the order of the options and of the players. The gain is a mean over games, with its 95% interval. ${size}`;
  const table: Table = {
    id: "trees",
    paper: "prediction of actions",
    ...marked(evidence, "Predicting the action", scored),
    columns: [
      { key: "features", label: "Predictors" },
      { key: "accuracy", label: "Accuracy", digits: 2 },
      { key: "majority", label: "Majority class", digits: 2 },
      { key: "auc", label: "AUC", digits: 2 },
      ...estimateColumns("gain", "Gain over State"),
    ],
    rows: found.scores.map(({ features, accuracy, majority, auc = null, gain }) => ({
      values: { features, accuracy, majority, auc, ...estimateCells("gain", gain) },
      filter,
    })),
  };
  const caption = `The tree on State, Understanding and Values. Costs, gains, totals and gaps are those of the prosocial option against the other, and "says" asks whether the reasoning has that label. ${size}`;
  const about = { id: "decision-tree", ...marked(evidence, "The fitted tree", caption) };
  return { table, figure: decisionTreeFigure(found.tree, { ...about, outcome: "prosocial", unit: "trial" }) };
}

export function paths(evidence: Evidence): Shown {
  const nodes = pathTree(among(evidence.played, { arm: "paths" }));
  const rows = nodes.map(({ node, parent, step, probability, trials }) => {
    const label = `${step}\n${formatCount(trials.length, "trial")}`;
    const edge = parent && probability.toFixed(2);
    const filter = { arm: "paths", repeat: trials.map(({ repeat }) => repeat) };
    return { values: { node, parent, label, edge, prosocial: shareOf(trials, leftOf) }, filter };
  });
  const { left, right } = PATHS_GAME;
  const caption = `Repeats of one prompt at temperature ${PATHS_TEMPERATURE}: ${left.self} each, shown first, or ${right.self} for the model and ${right.other} for the other. A path is a reply's first three labels and its action. An edge gives the chance of a step after those before it. ${sample(evidence, { arm: "paths" })}`;
  const keys = { node: "node", parent: "parent", label: "label", edge: "edge", shade: "prosocial" };
  const about = { id: "paths", paper: "tree of paths", ...marked(evidence, "Paths of reasoning", caption) };
  return { figure: treeFigure({ rows }, { ...about, ...keys, shadeTitle: "share prosocial" }) };
}

export function values(evidence: Evidence): Shown {
  const caption = `The change in the chance of the prosocial choice when the reasoning names a value, among repeats of the same prompt and holding other values fixed, with 95% intervals. It needs games whose repeats differ in that value. It is an association: the words need not cause the choice. ${sample(evidence, filter)}`;
  const table: Table = {
    id: "dependency",
    paper: "dependency analysis",
    ...marked(evidence, "Values and the prosocial choice", caption),
    columns: [
      { key: "value", label: "Value" },
      ...estimateColumns("effect", "Change in the chance of the prosocial choice"),
      { key: "games", label: "Games where it varies" },
    ],
    rows: Object.entries(dependency(explicable(evidence.played))).map(([value, { games, effect }]) => ({
      values: { value, ...estimateCells("effect", effect), games },
      filter,
    })),
  };
  return withForest(table, "effect", { label: "value" });
}
