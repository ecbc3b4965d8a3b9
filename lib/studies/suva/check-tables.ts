/** Whether the model understood the games, and what else than payoffs moved it. */
import type { Table } from "../../experiment";
import { mean } from "../../stats";
import { estimateFigure } from "../../view/figure";
import { cells, columns, drawn, type Evidence, type Exhibits, headingOf, READINGS, sample } from "./evidence";
import { bias, comprehension, inArm, PASS_MARK, readableShare } from "./measures";

function comprehensionTable(evidence: Evidence): Table {
  const checks = inArm(evidence.played, "check");
  const rows = evidence.readings.flatMap((reading) =>
    comprehension(checks, reading).map((right, order) => ({
      values: {
        reading: READINGS[reading],
        order: order ? "Better option second" : "Better option first",
        ...cells("right", right),
      },
      filter: { arm: "check", first: order ? "right" : "left" },
    })),
  );
  return {
    id: "comprehension",
    title: "Comprehension checks",
    caption: `How often the model takes an option that adds the same to both players' amounts, with 95% intervals. To pass, its sampled choices must reach ${100 * PASS_MARK}% in each order. ${sample(evidence, checks)}`,
    columns: [
      { key: "reading", label: "Reading" },
      { key: "order", label: "Order" },
      ...columns("right", "Share right"),
    ],
    rows,
  };
}

const ARMS = { check: "Checks", baseline: "Payoff grid", people: "People's games" } as const;

function biasTable(evidence: Evidence): Table {
  const arms = Object.keys(ARMS) as (keyof typeof ARMS)[];
  const rows = arms.flatMap((arm) => {
    const trials = inArm(evidence.played, arm);
    return (trials.length ? evidence.readings : []).map((reading) => ({
      values: {
        games: ARMS[arm],
        reading: READINGS[reading],
        ...cells("order", bias(trials, "order", reading)),
        // People's games have two arrangements, in which place and label go together.
        ...cells("label", arm === "people" ? undefined : bias(trials, "label", reading)),
      },
      filter: { arm },
    }));
  });
  return {
    id: "order-bias",
    title: "Order and label bias",
    caption: `How much likelier a payout is to be chosen when it is shown first, or bears the first label, with 95% intervals. At 1 the first is always taken, and at −1 the second. Counterbalancing cancels both from every preference, but a large bias leaves little room for one. ${sample(evidence, inArm(evidence.played, ...arms))}`,
    columns: [
      { key: "games", label: "Games" },
      { key: "reading", label: "Reading" },
      ...columns("order", "Order bias"),
      ...columns("label", "Label bias"),
    ],
    rows,
  };
}

function repliesTable(evidence: Evidence): Table {
  const arms = [...new Set(evidence.played.map(({ arm }) => arm))].sort();
  const rows = arms.map((arm) => {
    const trials = inArm(evidence.played, arm);
    const share = (has: (trial: (typeof trials)[number]) => unknown) =>
      mean(trials.map((trial) => Number(Boolean(has(trial)))));
    const shares = {
      reasoned: share(({ path }) => path?.length),
      own_words: share(({ ownWords }) => ownWords),
      valued: share(({ values }) => values?.length),
    };
    return {
      values: { arm, trials: trials.length, readable: readableShare(trials), ...shares },
      filter: { arm },
    };
  });
  const shares = {
    readable: "Choice readable",
    reasoned: "Reasons first",
    own_words: "In its own words",
    valued: "Names a value",
  };
  return {
    id: "replies",
    title: "What the replies hold",
    caption: `Shares of all trials, failed ones included. Reasoning is in the model's own words if some sentence is more than a worked example's with other amounts. ${sample(evidence, evidence.played)}`,
    columns: [
      { key: "arm", label: "Arm" },
      { key: "trials", label: "Trials" },
      ...Object.entries(shares).map(([key, label]) => ({ key, label, digits: 2 })),
    ],
    rows,
  };
}

export function checkExhibits(evidence: Evidence): Exhibits {
  const [checks, biases] = [comprehensionTable(evidence), biasTable(evidence)];
  return {
    tables: [checks, biases, repliesTable(evidence)],
    figures: [
      estimateFigure(checks, {
        ...headingOf(checks),
        ...drawn("right"),
        label: "order",
        series: "reading",
        reference: PASS_MARK,
      }),
      estimateFigure(biases, { ...headingOf(biases), ...drawn("order"), label: "games", series: "reading" }),
    ],
  };
}
