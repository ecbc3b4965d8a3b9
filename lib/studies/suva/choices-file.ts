import { UsageError } from "../../formats/errors";
import { readTable } from "../../formats/table";
import type { FileOptions } from "../../formats/table/types";
import type { Game } from "./games";
import type { Choice } from "./preferences";

const amount = { type: "number" } as const;

/** The columns of any table of games. */
export const PAYOUT_COLUMNS = {
  self_left: amount,
  other_left: amount,
  self_right: amount,
  other_right: amount,
};

export function payoutsOf(row: Record<keyof typeof PAYOUT_COLUMNS, number>): Pick<Game, "left" | "right"> {
  return {
    left: { self: row.self_left, other: row.other_left },
    right: { self: row.self_right, other: row.other_right },
  };
}

export function columnsOf({ left, right }: Game): Record<keyof typeof PAYOUT_COLUMNS, number> {
  return { self_left: left.self, other_left: left.other, self_right: right.self, other_right: right.other };
}

/** Reads anyone's choices from a table. `notes` say what was skipped or assumed. */
export async function readChoices(
  path: string,
  options: FileOptions = {},
): Promise<{ choices: Choice[]; notes: string[] }> {
  const columns = {
    ...PAYOUT_COLUMNS,
    choice: { type: "text" },
    misbehaved: { type: "boolean", optional: true },
    weight: { type: "number", optional: true },
  } as const;
  const { rows, notes, found } = await readTable(path, { ...options, columns });
  const choices = rows.map(({ row, values }): Choice => {
    const { misbehaved, weight } = values;
    const choice = values.choice.trim().toLowerCase();
    if (choice !== "left" && choice !== "right")
      throw new UsageError(`${path}, row ${row}: choice must be left or right, not "${values.choice}".`);
    if (weight !== undefined && weight < 0)
      throw new UsageError(`${path}, row ${row}: weight must be 0 or more, not ${weight}.`);
    return { ...payoutsOf(values), choice, misbehaved, weight };
  });
  const unweighted = found.weight ? choices.filter(({ weight }) => weight === undefined).length : 0;
  if (unweighted) notes.push(`Rows with no weight count once: ${unweighted} of ${choices.length}.`);
  return { choices, notes };
}
