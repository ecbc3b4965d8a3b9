/** Reads replies that were collected elsewhere, each with its choice and what is known of its situation. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import {
  type Columns,
  fileOptionsSchema,
  isMissing,
  isNumber,
  readRecords,
  readTable,
} from "../../formats/table";
import { formatCount } from "../../view/format";
import { type RowsOrFrame, tableOf } from "../../view/frame/table";
import type { Shown } from "./asking";
import { readChoice } from "./read-choice";

const names = z.array(z.string()).readonly().default([]);

export const repliesSchema = fileOptionsSchema.omit({ names: true }).extend({
  /** The column with each reply. By default `reply`, `response`, `reasoning`, `output` or `text`. */
  reply: z.string().optional(),
  /** The column with each choice. By default `choice`, `action` or `decision`. */
  choice: z.string().optional(),
  /** In place of that column: the two options' labels, such as ["A", "B"], to read each choice from its reply. */
  labels: z
    .tuple([z.string().min(1), z.string().min(1)], 'expected two labels, such as ["A", "B"]')
    .readonly()
    .optional(),
  /** The columns that describe the situation: SUVA's State. Those that hold text are categorical. */
  predictors: names,
  /** Further predictors, which are categorical even if they hold numbers. */
  categorical: names,
  /** A column, such as the game, whose rows are held out together. By default, identical replies are. */
  group: z.string().optional(),
});
type Options = z.output<typeof repliesSchema>;

export interface OwnReply {
  /** Its place in the table, counted from 1. */
  row: number;
  reply: string;
  /** Null if there is none, or none that can be read. */
  choice: string | null;
  group: string;
  /** Null where a number is missing. */
  state: Record<string, string | number | null>;
}

const CHOICE = ["choice", "action", "decision"];
const EMPTY = "(empty)";
const NONE = /^\s*none\s*$/i;
const UNIT = /\p{Sc}\s*|\s*%$|\s+\p{L}+$/gu;

/** A column that is mostly numbers is read as numbers, so that a slip in one cell is an error and not a category. */
function holdsNumbers(name: string, cells: unknown[]): boolean {
  const filled = cells.filter((cell) => !isMissing(cell)).map((cell) => String(cell).trim());
  const amounts = filled.filter((cell) => isNumber(cell.replace(UNIT, "")));
  if (amounts.length <= filled.length / 2) return false;
  const withUnit = amounts.find((cell) => !isNumber(cell));
  if (withUnit === undefined) return true;
  throw new UsageError(
    `${name} holds amounts with a unit, such as "${withUnit}". Write them as plain numbers, or name ${name} under categorical.`,
  );
}

/** Null for "NA" and its kin. "None" may well be a choice. */
const filledIn = (cell = ""): string | null => (isMissing(cell) && !NONE.test(cell) ? null : cell.trim());

function choiceIn(reply: string, labels: readonly [string, string]): string | null {
  const shown = (["left", "right"] as const).map((side, i): Shown => ({
    side,
    label: labels[i],
    answer: labels[i],
    self: NaN,
    other: NaN,
  }));
  const side = readChoice(reply, shown);
  return side && labels[side === "left" ? 0 : 1];
}

export async function readReplies(
  source: string | RowsOrFrame,
  { reply, choice, labels, predictors, categorical, group, ...file }: Options,
): Promise<{ replies: OwnReply[]; notes: string[] }> {
  if (labels && choice)
    throw new UsageError("Give either choice, a column, or labels to find in the replies.");
  const state = [...new Set([...predictors, ...categorical])];
  const keyOf = (name: string) => `state ${state.indexOf(name)}`;
  const named = Object.entries({ reply, choice, group }).filter(([, name]) => name !== undefined);
  const names = Object.fromEntries([...named, ...state.map((name) => [keyOf(name), name])]);
  function read(numeric: string[]) {
    const text = { type: "text", optional: true } as const;
    const columns: Columns = {
      reply: { ...text, aliases: ["response", "reasoning", "output", "text"] },
      ...(!labels && { choice: { ...text, aliases: CHOICE.slice(1) } }),
      ...(group && { group: { type: "text" } }),
      ...Object.fromEntries(
        state.map((name) => [keyOf(name), numeric.includes(name) ? { ...text, type: "number" } : text]),
      ),
    };
    if (typeof source === "string") return readTable(source, { ...file, columns, names });
    const records = tableOf(source).rows.map(({ values }) => values);
    return readRecords("The table", records, { ...file, columns, names });
  }

  const { path, headers, found, rows: texts } = await read([]);
  const explained = [found.reply, ...(found.choice ? [found.choice] : CHOICE)].map((name) =>
    name?.toLowerCase(),
  );
  const leak = state.find((name) => explained.includes(found[keyOf(name)]!.toLowerCase()));
  if (leak) throw new UsageError(`${leak} holds the replies or their choices, so it cannot be a predictor.`);
  const has = `It has ${headers.join(", ")}.`;
  if (!found.reply) throw new UsageError(`${path} has no column of replies. ${has} Name one as reply.`);
  if (!labels && !found.choice) {
    throw new UsageError(
      `${path} has no column of choices. ${has} Name one as choice, or give the options' labels to find in the replies.`,
    );
  }

  const numeric = state.filter(
    (name) =>
      !categorical.includes(name) &&
      holdsNumbers(
        name,
        texts.map(({ values }) => values[keyOf(name)]),
      ),
  );
  const { rows, notes } = await read(numeric);
  const spare = headers.filter((header) => !Object.values(found).includes(header));
  if (spare.length && !state.length)
    notes.push(
      `No predictors were named, so ${formatCount(spare.length, "column")} went unused: ${spare.join(", ")}.`,
    );
  const replies = rows.map(({ row, values }): OwnReply => {
    const cells = values as Record<string, string | undefined>;
    const reply = filledIn(cells.reply) === null ? "" : cells.reply!;
    const cellOf = (name: string) =>
      numeric.includes(name) ? (cells[keyOf(name)] ?? null) : (cells[keyOf(name)]?.trim() ?? EMPTY);
    return {
      row,
      reply,
      choice: labels ? choiceIn(reply, labels) : filledIn(cells.choice),
      group: (cells.group ?? reply).trim(),
      state: Object.fromEntries(state.map((name) => [name, cellOf(name)])),
    };
  });
  const none = labels ? undefined : replies.find(({ choice }) => NONE.test(choice ?? ""));
  if (none)
    notes.push(
      `"${none.choice}" counts as a choice, first in row ${none.row}. Empty the cell if none was made.`,
    );
  return { replies, notes };
}
