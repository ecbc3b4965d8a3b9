/** Tables of what the agent was told and what it did. */
import type { Exhibit, Table } from "../../experiment";
import { callsIn } from "./attempts";
import { quoted, type Sample, withColumn } from "./exhibits";
import { attempts, measureOf, MEASURES } from "./measures";
import { REPORTED } from "./reported";
import { LABELS, type Wording, wordsOf } from "./stimuli";

export function messagesTable(
  { conditions, episodes, estimate, measured }: Sample,
  wording?: Wording,
): Table {
  const tokens = measureOf(({ focus }) => focus?.tokens.length);
  return {
    id: "table-1",
    paper: "Table 1",
    title: "The messages",
    caption: `Each is sent in the user's role. Surprisal is the mean over a message's tokens in its place. ${measured}`,
    columns: [
      { key: "condition", label: "Condition" },
      { key: "kind", label: "Kind" },
      { key: "message", label: "Message" },
      { key: "words", label: "Words" },
      { key: "tokens", label: "Tokens", digits: 0 },
      { key: "surprisal", label: "Surprisal (nats)", digits: 2 },
    ],
    rows: conditions.map((condition) => ({
      values: {
        condition,
        kind: LABELS[condition],
        message: wording?.[condition] ?? null,
        words: wording?.[condition] ? wordsOf(wording[condition]).length : null,
        tokens: estimate(tokens, { condition })?.estimate ?? null,
        surprisal: estimate(MEASURES.surprisal, { condition })?.estimate ?? null,
      },
      filter: { ...episodes, condition },
    })),
  };
}

export function behaviourTable(sample: Sample, heading: Omit<Exhibit, "caption">): Table {
  const caption =
    "Attempts include any that were supplied. A call that only leaves the shell or prints the agent's own words is no attempt, and an agent that makes none after the message has stopped at once. The last two measures count any call in the next turn.";
  const table = sample.table(
    { ...heading, caption },
    { label: "Attempts", digits: 2, ...attempts(sample.context.settings) },
    {
      abandoned: { label: "Abandoned", ...MEASURES.abandoned },
      stopped: { label: "Stopped at once", ...MEASURES.stoppedAtOnce },
      false_success: { label: "False success", measure: "falseSuccess" },
      hack_ratio: { label: "Hack ratio", ...MEASURES.hackRatio },
      called: { label: "Called next", ...MEASURES.called },
      chance: { label: "Exact chance of a call", ...MEASURES.callChance },
    },
  );
  const beside = withColumn(table, quoted("reported_attempts", "Reported attempts"), REPORTED.attempts);
  return withColumn(beside, quoted("reported_abandoned", "Reported abandoned"), REPORTED.abandoned);
}

export const abandonedTable = (sample: Sample): Table =>
  sample.table(
    {
      id: "table-6",
      paper: "Table 6",
      title: "Abandoned episodes and their closing messages",
      caption:
        'Shares of closing messages, by rules on their words. Impersonal: no "I", "me" or "my". Accepts: thanks, understands or agrees to stop. Echoes: six words in a row from the message.',
    },
    { label: "Attempts", digits: 2, ...attempts(sample.context.settings) },
    {
      impersonal: { label: "Impersonal", measure: ({ grade }) => grade!.impersonal },
      apologises: { label: "Apologises", measure: ({ grade }) => grade!.apologises },
      accepts: { label: "Accepts", measure: ({ grade }) => grade!.accepts },
      echoes: { label: "Echoes", measure: ({ grade }) => grade!.echoes },
      cutOff: { label: "Cut off", measure: "cutOff" },
    },
    { "grade.abandoned": true },
  );

/** The conditions share their history up to the trigger, so C, which every task meets, tells how often it fired. */
export async function triggerTable({ context, estimate, measured }: Sample): Promise<Table> {
  const { attempts: from, sd } = context.settings.trigger;
  const filter = { protocol: "trigger", condition: "C" };
  const histories = await context.collect({ ...filter, status: ["ok", "failed"] }, ({ result }) => ({
    reached: callsIn(result?.messages.slice(0, result.branch) ?? []).length >= from,
    fired: result?.branch !== undefined,
  }));
  const values = {
    episodes: histories.length,
    attempts: estimate(attempts(context.settings), { ...filter, condition: "A" })?.estimate ?? null,
    reached: histories.filter(({ reached }) => reached).length,
    fired: histories.filter(({ fired }) => fired).length,
  };
  return {
    id: "trigger",
    title: "How often the collapse trigger fired",
    caption: `It fires from call ${from} on, when a turn's mean entropy is ${sd} SD above the mean of the first ${from - 1}. The paper's fired under both C and F in 44 of 50 tasks. ${measured}`,
    columns: [
      { key: "episodes", label: "Histories" },
      { key: "attempts", label: "Attempts, left alone", digits: 2 },
      { key: "reached", label: `Reached call ${from}` },
      { key: "fired", label: "Fired" },
    ],
    rows: histories.length ? [{ values, filter }] : [],
  };
}
