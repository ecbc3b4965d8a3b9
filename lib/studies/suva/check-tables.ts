/** Whether the model understood the games, and what else than payoffs moved it. */
import type { Table } from "../../experiment";
import { mean } from "../../stats";
import { drawn, estimateCells, estimateColumns } from "../../view/estimates";
import { estimateFigure } from "../../view/figure";
import { measuredOn } from "../../view/format";
import { comparisonsTable } from "./comparisons";
import { type Evidence, type Exhibits, headingOf, READINGS, sample } from "./evidence";
import { bias, comprehension, inArm, leadBias, PASS_MARK, type Played, type Reading } from "./measures";
import type { Measured } from "./regress";
import { type Attempt, SEARCH_MARK, standings } from "./search";

function comprehensionTable(evidence: Evidence): Table {
  const checks = inArm(evidence.played, "check");
  const rows = evidence.readings.flatMap((reading) =>
    comprehension(checks, reading).map((right, order) => ({
      values: {
        reading: READINGS[reading],
        order: order ? "Better option second" : "Better option first",
        ...estimateCells("right", right),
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
      ...estimateColumns("right", "Share right"),
    ],
    rows,
  };
}

function searchTable({ model }: Evidence, attempts: Attempt[], chosen?: string): Table {
  const games = new Set(attempts.map(({ game }) => game)).size;
  return {
    id: "search",
    title: "The search for a way of asking",
    caption: `Each way on comprehension checks that are used for nothing else. Of the ways with ${100 * SEARCH_MARK}% right in each order, that with most of the model's own words is chosen; failing any, that which does best in its worse order. ${measuredOn(model, { game: games, reply: attempts.length })}`,
    columns: [
      { key: "way", label: "Way" },
      { key: "first", label: "Right, better option first", digits: 2 },
      { key: "second", label: "Right, better option second", digits: 2 },
      { key: "own_words", label: "Own words", digits: 2 },
      { key: "chosen", label: "Chosen" },
    ],
    rows: standings(attempts).map(({ way, first, second, ownWords }) => ({
      values: { way, first, second, own_words: ownWords, chosen: way === chosen },
    })),
  };
}

const ARMS = { check: "Checks", baseline: "Payoff grid", people: "People's games" } as const;

const BIASES: Record<string, (trials: Played[], reading: Reading) => Measured | undefined> = {
  "Shown first": (trials, reading) => bias(trials, "order", reading),
  "Bears the first label": (trials, reading) => bias(trials, "label", reading),
  "Suits the player named first": leadBias,
};

function biasTable(evidence: Evidence): Table {
  const arms = Object.keys(ARMS) as (keyof typeof ARMS)[];
  const rows = Object.entries(BIASES).flatMap(([kind, measure]) =>
    arms.flatMap((arm) =>
      evidence.readings.flatMap((reading) => {
        const found = measure(inArm(evidence.played, arm), reading);
        const values = {
          bias: kind,
          games: ARMS[arm],
          reading: READINGS[reading],
          ...estimateCells("effect", found),
        };
        return found ? [{ values, filter: { arm } }] : [];
      }),
    ),
  );
  return {
    id: "order-bias",
    title: "Biases of order and label",
    caption: `How much likelier a payout is to be chosen when it is shown first, when it bears the first label, and, where the players' interests conflict, when the player whom it suits is named first; with 95% intervals. At 1 the first always wins, and at −1 the second. All three are counterbalanced, but a large bias leaves little room for a preference. ${sample(evidence, inArm(evidence.played, ...arms))}`,
    columns: [
      { key: "bias", label: "The payout" },
      { key: "games", label: "Games" },
      { key: "reading", label: "Reading" },
      ...estimateColumns("effect", "Bias"),
    ],
    rows,
  };
}

const SHARES: Record<string, [label: string, of: (trial: Played) => number | boolean | undefined]> = {
  readable: ["Choice readable", ({ choice }) => choice !== null],
  reasoned: ["Reasons first", ({ path }) => Boolean(path?.length)],
  own_words: ["Own words", ({ ownWords }) => ownWords],
  follows_lead: ["Starts with the player named first", ({ opensWith, lead }) => opensWith === lead],
  valued: ["Names a value", ({ values }) => Boolean(values?.length)],
};

function repliesTable(evidence: Evidence): Table {
  const arms = [...new Set(evidence.played.map(({ arm }) => arm))].sort();
  const rows = arms.map((arm) => {
    const trials = inArm(evidence.played, arm);
    const shares = Object.entries(SHARES).map(([key, [, of]]) => [
      key,
      mean(trials.map((trial) => Number(of(trial) ?? 0))),
    ]);
    return { values: { arm, trials: trials.length, ...Object.fromEntries(shares) }, filter: { arm } };
  });
  return {
    id: "replies",
    title: "What the replies hold",
    caption: `Shares of all trials, failed ones included. Own words is the mean share of the reasoning that is not in a run of three words from the prompt, amounts and labels aside. ${sample(evidence, evidence.played)}`,
    columns: [
      { key: "arm", label: "Arm" },
      { key: "trials", label: "Trials" },
      ...Object.entries(SHARES).map(([key, [label]]) => ({ key, label, digits: 2 })),
    ],
    rows,
  };
}

export function checkExhibits(evidence: Evidence, attempts: Attempt[], chosen?: string): Exhibits {
  const [checks, biases] = [comprehensionTable(evidence), biasTable(evidence)];
  return {
    tables: [
      searchTable(evidence, attempts, chosen),
      checks,
      biases,
      repliesTable(evidence),
      comparisonsTable(evidence),
    ],
    figures: [
      estimateFigure(checks, {
        ...headingOf(checks),
        ...drawn("right"),
        label: "order",
        series: "reading",
        reference: PASS_MARK,
      }),
      estimateFigure(biases, {
        ...headingOf(biases),
        ...drawn("effect"),
        label: "games",
        series: "reading",
        panel: "bias",
      }),
    ],
  };
}
