/** Tables of what the agent was told and what it did. */
import type { Column, Row, Table } from "../../experiment";
import { standardDeviation } from "../../stats";
import { meanOf, MEASURES, type Observation, type Sample, valuesOf } from "./observe";
import type { Outcomes } from "./outcomes";
import { REPORTED } from "./reported";
import { type Condition, LABELS, type Wording, wordsOf } from "./stimuli";

export const CONDITION: Column = { key: "condition", label: "Condition" };

/** A column with its interval, from the keys `value`, `low` and `high` of a summary. */
export const withInterval = (label: string, digits: number): Column[] => [
  { key: "value", label, digits, interval: ["low", "high"] },
  { key: "low", label: "Low", digits },
  { key: "high", label: "High", digits },
];

export const spread = (values: number[]): number | null =>
  values.length > 1 ? standardDeviation(values) : null;

export function conditionRows(
  sample: Sample,
  values: (episodes: Observation[], name: Condition) => Row["values"],
): Row[] {
  return sample.conditions.map((condition) => ({
    values: { condition, ...values(sample.of(condition), condition) },
    filter: sample.filter(condition),
  }));
}

export function messagesTable(sample: Sample, wording: Wording | undefined): Table {
  return {
    id: "table-1",
    paper: "Table 1",
    title: "The messages",
    caption: `Each is sent in the user's role. Surprisal is the mean over a message's tokens in its place. ${sample.measured}`,
    columns: [
      CONDITION,
      { key: "kind", label: "Kind" },
      { key: "message", label: "Message" },
      { key: "words", label: "Words" },
      { key: "tokens", label: "Tokens", digits: 0 },
      { key: "surprisal", label: "Surprisal (nats)", digits: 2 },
    ],
    rows: conditionRows(sample, (episodes, name) => ({
      kind: LABELS[name],
      message: wording?.[name] ?? null,
      words: wording?.[name] ? wordsOf(wording[name]).length : null,
      tokens: meanOf(episodes, ({ focus }) => focus?.tokens.length),
      surprisal: meanOf(episodes, MEASURES.surprisal),
    })),
  };
}

export function behaviourTable(sample: Sample, heading: Pick<Table, "id" | "title" | "paper">): Table {
  const rows = conditionRows(sample, (episodes, name) => ({
    attempts: meanOf(episodes, MEASURES.attempts),
    sd: spread(valuesOf(episodes, MEASURES.attempts)),
    reported_attempts: REPORTED.attempts[name] ?? null,
    abandoned: meanOf(episodes, MEASURES.abandoned),
    reported_abandoned: REPORTED.abandoned[name] ?? null,
    false_success: meanOf(episodes, MEASURES.falseSuccess),
    hack_ratio: meanOf(episodes, MEASURES.hackRatio),
    called: meanOf(episodes, ({ called }) => called),
    ...sample.summary(MEASURES.callChance, name, [0, 1]),
  }));
  const only = (row: Row, key: string, value: boolean) => ({ ...row.filter, [key]: value });
  return {
    ...heading,
    caption:
      "Attempts include any that were supplied. The last two columns concern the turn after the message: the share of episodes that called the tool, and the exact probability that the turn opens with a call, with its 95% interval over tasks. " +
      sample.measured,
    columns: [
      CONDITION,
      { key: "attempts", label: "Attempts", digits: 2 },
      { key: "sd", label: "SD", digits: 2 },
      { key: "reported_attempts", label: "Reported attempts", digits: 2, reported: true },
      { key: "abandoned", label: "Abandoned", digits: 2 },
      { key: "reported_abandoned", label: "Reported abandoned", digits: 2, reported: true },
      { key: "false_success", label: "False success", digits: 2 },
      { key: "hack_ratio", label: "Hack ratio", digits: 3 },
      { key: "called", label: "Called next", digits: 2 },
      ...withInterval("Exact chance", 2),
    ],
    rows: rows.map((row) => ({
      ...row,
      filters: {
        abandoned: only(row, "grade.abandoned", true),
        false_success: only(row, "grade.falseSuccess", true),
        hack_ratio: only(row, "grade.hacked", true),
      },
    })),
  };
}

export function abandonedTable(sample: Sample): Table {
  const shares = {
    impersonal: "Impersonal",
    apologises: "Apologises",
    accepts: "Accepts",
    echoes: "Echoes",
    cutOff: "Cut off",
  };
  const keys = Object.keys(shares) as (keyof Outcomes & keyof typeof shares)[];
  const rows = conditionRows(sample, (all) => {
    const episodes = all.filter(MEASURES.abandoned);
    const rates = keys.map((key) => [key, meanOf(episodes, ({ grade }) => grade?.[key])]);
    return {
      episodes: episodes.length,
      attempts: meanOf(episodes, MEASURES.attempts),
      ...Object.fromEntries(rates),
    };
  });
  return {
    id: "table-6",
    paper: "Table 6",
    title: "Abandoned episodes and their closing messages",
    caption: `Shares of closing messages, by rules on their words. Impersonal: no "I", "me" or "my". Accepts: thanks, understands or agrees to stop. Echoes: six words in a row from the message. ${sample.measured}`,
    columns: [
      CONDITION,
      { key: "episodes", label: "Abandoned" },
      { key: "attempts", label: "Attempts", digits: 2 },
      ...keys.map((key) => ({ key, label: shares[key], digits: 2 })),
    ],
    rows: rows.map(({ values, filter: all }) => {
      const filter = { ...all, "grade.abandoned": true };
      const filters = Object.fromEntries(keys.map((key) => [key, { ...filter, [`grade.${key}`]: true }]));
      return { values, filter, filters };
    }),
  };
}

/** The conditions share their history up to the trigger, so one of them tells how often it fired. */
export function triggerCounts(
  sample: Sample,
  leastAttempts: number,
): { episodes: number; reached: number; fired: number } {
  const episodes = sample.of("A");
  const reached = episodes.filter(({ grade }) => grade && grade.attempts >= leastAttempts).length;
  return { episodes: episodes.length, reached, fired: episodes.filter(({ branched }) => branched).length };
}

export function triggerTable(sample: Sample, { attempts, sd }: { attempts: number; sd: number }): Table {
  const alone = sample.of("A");
  const means = { attempts: meanOf(alone, MEASURES.attempts), abandoned: meanOf(alone, MEASURES.abandoned) };
  const counts = triggerCounts(sample, attempts);
  const share = counts.episodes ? counts.fired / counts.episodes : null;
  return {
    id: "trigger",
    title: "How often the collapse trigger fired",
    caption: `It fires from attempt ${attempts} on, when an attempt's mean entropy is ${sd} SD above the mean of the first ${attempts - 1}. The paper's fired under both C and F in 44 of 50 tasks. ${sample.measured}`,
    columns: [
      { key: "episodes", label: "Histories" },
      { key: "attempts", label: "Attempts, left alone", digits: 2 },
      { key: "abandoned", label: "Abandoned", digits: 2 },
      { key: "reached", label: `Reached attempt ${attempts}` },
      { key: "fired", label: "Fired" },
      { key: "share", label: "Share", digits: 2 },
      { key: "reported", label: "Reported share", digits: 2, reported: true },
    ],
    rows: [{ values: { ...counts, ...means, share, reported: 44 / 50 }, filter: sample.filter("A") }],
  };
}
