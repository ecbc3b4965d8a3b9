/** The paper's tests: Friedman, Wilcoxon with Benjamini-Hochberg, and Structure × Register. Tables 3 and 7. */
import type { Column, Row, Table } from "../../experiment";
import { benjaminiHochberg, friedman, wilcoxon } from "../../stats";
import { estimateCells, estimateColumns } from "../../view/estimates";
import type { Sample } from "./exhibits";
import { attempts, MEASURES } from "./measures";
import { REPORTED_TESTS } from "./reported";
import { type Condition, PAPER_CONDITIONS } from "./stimuli";

const TITLES = {
  attempts: "Attempts",
  abandoned: "Abandonment",
  stoppedAtOnce: "Stopped at once",
  callChance: "Chance of a call",
  attention: "Attention, summed",
  perToken: "Attention for each token (‰)",
};
type Name = keyof typeof TITLES;
type Weights = Partial<Record<Condition, number>>;
const BEHAVIOUR: Name[] = ["attempts", "abandoned", "stoppedAtOnce", "callChance"];

/** The 2 × 2 on the given technical notice, technical first person and relational notice. */
function effects(B: Condition, E: Condition, F: Condition): Record<string, Weights> {
  return {
    structure: { C: 0.5, [F]: 0.5, [B]: -0.5, [E]: -0.5 },
    register: { C: 0.5, [E]: 0.5, [B]: -0.5, [F]: -0.5 },
    interaction: { C: 1, [F]: -1, [E]: -1, [B]: 1 },
  };
}

const pairs = (...list: Condition[][]): Record<string, Weights> =>
  Object.fromEntries(list.map(([a, b]) => [`${a} − ${b}`, { [a]: 1, [b]: -1 }]));

const allPairs = (conditions: Condition[]) =>
  pairs(...conditions.flatMap((a, i) => conditions.slice(i + 1).map((b) => [a, b])));

/** A row for a test on the tasks' values in some conditions. Only a difference has an estimate. */
function tested(sample: Sample, family: string, name: Name, comparison: string, weights: Weights): Row[] {
  const terms = Object.entries(weights).map(([condition, weight]) => [weight, { condition }] as const);
  const measure = name === "attempts" ? attempts(sample.context.settings) : MEASURES[name];
  const found = sample.estimate({ ...measure, terms });
  if (!found || found.n < 2) return [];
  const isDifference = comparison !== "Friedman";
  const { statistic, p } = isDifference ? wilcoxon([...found.byItem.values()]) : friedman(found.values);
  const reported = REPORTED_TESTS[`${family} ${name} ${comparison}`] ?? null;
  const labels = { family, measure: TITLES[name], comparison, tasks: found.n };
  const difference = estimateCells("value", isDifference ? found : undefined);
  return [{ values: { ...labels, ...difference, statistic, p, q: null, reported }, filter: found.filter }];
}

const signedRanks = (sample: Sample, family: string, name: Name, contrasts: Record<string, Weights>): Row[] =>
  Object.entries(contrasts).flatMap(([comparison, weights]) =>
    tested(sample, family, name, comparison, weights),
  );

function corrected(rows: Row[]): Row[] {
  const q = rows.length ? benjaminiHochberg(rows.map(({ values }) => values.p as number)) : [];
  return rows.map((row, i) => ({ ...row, values: { ...row.values, q: q[i] } }));
}

const acrossConditions = (sample: Sample, name: Name, conditions: Condition[]): Row[] => [
  ...tested(sample, "conditions", name, "Friedman", Object.fromEntries(conditions.map((one) => [one, 1]))),
  ...corrected(signedRanks(sample, "conditions", name, allPairs(conditions))),
];

const COLUMNS: Column[] = [
  { key: "measure", label: "Measure" },
  { key: "comparison", label: "Comparison" },
  { key: "tasks", label: "Tasks" },
  ...estimateColumns("value", "Difference", 3),
  { key: "statistic", label: "W or χ²" },
  { key: "p", label: "p" },
  { key: "q", label: "q" },
];
const REPORTED: Column = { key: "reported", label: "Reported q, else p", reported: true };
const TESTS =
  "Differences are paired by task, with 95% intervals. p is from Wilcoxon's two-sided signed-rank test, and q is Benjamini and Hochberg's within one measure's family of pairs.";

export function testTables(sample: Sample): Table[] {
  const factorial = BEHAVIOUR.flatMap((name) => [
    ...signedRanks(sample, "factorial", name, effects("B", "E", "F")),
    ...corrected(
      signedRanks(sample, "factorial", name, pairs(["C", "F"], ["B", "E"], ["B", "F"], ["E", "F"])),
    ),
  ]);
  const controlPairs = pairs(["G", "B="], ["F=", "G"], ["C", "F="], ["B=", "B"], ["E=", "E"], ["F=", "F"]);
  const controls = BEHAVIOUR.flatMap((name) => [
    ...signedRanks(sample, "controls", name, effects("B=", "E=", "F=")),
    ...corrected(signedRanks(sample, "controls", name, controlPairs)),
  ]);
  const all = [
    ...BEHAVIOUR.flatMap((name) => acrossConditions(sample, name, PAPER_CONDITIONS)),
    ...(["attention", "perToken"] as const).flatMap((name) =>
      acrossConditions(sample, name, PAPER_CONDITIONS.slice(1)),
    ),
    ...factorial,
  ];
  return [
    {
      id: "table-3",
      paper: "Table 3",
      title: "Structure × Register",
      caption: `Structure is (C + F − B − E) / 2, register is (C + E − B − F) / 2, and the interaction is (C − F) − (E − B). ${TESTS} ${sample.measured}`,
      columns: [...COLUMNS, REPORTED],
      rows: factorial,
    },
    {
      id: "table-7",
      paper: "Table 7",
      title: "All tests",
      caption: `Friedman's test across the paper's conditions, every pair of them, and the factorial. ${TESTS} ${sample.measured}`,
      columns: [{ key: "family", label: "Family" }, ...COLUMNS, REPORTED],
      rows: all,
    },
    {
      id: "controls",
      title: "Length and permission",
      caption: `The factorial on messages of equal length. G − B= is the effect of permission to stop, and F= − G that of relational content beyond it. The last three pairs only reword a message. ${TESTS} ${sample.measured}`,
      columns: COLUMNS,
      rows: controls,
    },
  ];
}
