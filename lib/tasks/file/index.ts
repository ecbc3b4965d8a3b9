import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { type JobOptions, warn } from "../../formats/progress";
import { type Columns, type FileOptions, readTable } from "../../formats/table";
import { shuffleOptions } from "../options";
import type { Item } from "../types";
import { type Choice, choiceOf, type ChoiceOptions, findOptionColumns, settleAnswers } from "./choices";
import { COLUMNS, type Fault, type TaskRow } from "./columns";
import { codeKey, keyReader } from "./keys";

export type TaskFileOptions = FileOptions & ChoiceOptions & Pick<JobOptions, "onWarning">;

const LEVELS = ["easy", "medium", "hard"];

/** From "3", "Level 3" or "hard". */
function difficultyOf(text = ""): number | undefined {
  const number = /^(?:level )?(-?\d+(?:[.,]\d+)?)$/i.exec(text)?.[1];
  return number ? Number(number.replace(",", ".")) : LEVELS.indexOf(text.toLowerCase()) + 1 || undefined;
}

/** The cells of the option columns by row. Which columns those are is known only after a first reading. */
async function optionCells(path: string, names: string[], options: FileOptions) {
  const keys = names.map((_, index) => `option column ${index + 1}`);
  const columns = Object.fromEntries(keys.map((key) => [key, { type: "text", optional: true } as const]));
  const { rows } = await readTable(path, {
    ...options,
    columns: { ...COLUMNS, ...columns } as Columns,
    names: { ...options.names, ...Object.fromEntries(keys.map((key, index) => [key, names[index]])) },
  });
  return new Map(rows.map(({ row, values }) => [row, keys.map((key) => values[key] as string | undefined)]));
}

/** Has `readTable` refuse a sheet whose answers are all numbers, but could have either decimal mark. */
async function checkDecimalMark(path: string, rows: TaskRow[], options: FileOptions): Promise<void> {
  const answers = rows.map(({ values }) => values.answer ?? "");
  const inDoubt = answers.some((answer) => /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(answer));
  const isSheet = !/(json|jsonl|parquet)$/i.test(options.format ?? path);
  if (!inDoubt || !isSheet || !answers.every((answer) => /^-?[\d.,]*\d$/.test(answer))) return;
  await readTable(path, {
    ...options,
    columns: { ...COLUMNS, answer: { ...COLUMNS.answer, type: "number" } },
  });
}

/** Gives each row its own id. Without an id column it comes from the content, so sorting the file keeps it. */
function idGiver(fault: Fault): (row: TaskRow, content: unknown) => string {
  const used = new Map<string, number>();
  return (row, content) => {
    const id = row.values.id ?? hashValue(content).slice(0, 12);
    const earlier = used.get(id) ?? 0;
    if (earlier && row.values.id) throw fault(`the id "${id}" is used by an earlier row too.`, row);
    used.set(id, earlier + 1);
    return earlier ? `${id}-${earlier + 1}` : id;
  };
}

/** Reads a user's own questions from any table that `readTable` reads. See docs/tasks.md for the columns. */
export async function readTaskFile(path: string, options: TaskFileOptions = {}): Promise<Item[]> {
  const fault: Fault = (cause, row) => new UsageError(`${path}${row ? `, row ${row.row}` : ""}: ${cause}`);
  const table = await readTable(path, { ...options, columns: COLUMNS });
  if (!table.found.answer && !table.found.tests) {
    const advice = 'Name it with the names option, as in { answer: "Solution" }.';
    throw fault(`there is no column "answer". It has ${table.headers.slice(0, 20).join(", ")}. ${advice}`);
  }
  const rows = table.rows.filter(({ values }) => !values.image);
  if (!rows.length) throw fault("every question needs an image, and only text is supported.");
  const skipped = table.rows.length - rows.length;
  const notes = skipped
    ? [...table.notes, `${skipped} of the rows need an image, and were skipped.`]
    : table.notes;
  for (const note of notes) warn(options, `${path}: ${note}`);

  const taken = Object.values(table.found);
  const { names, wrong } = findOptionColumns(
    table.headers.filter((name) => !taken.includes(name)),
    options,
  );
  const cells = names.length ? await optionCells(path, names, options) : undefined;
  const choices = new Map<TaskRow, Choice>();
  for (const row of rows.filter(({ values }) => !values.tests)) {
    if (!row.values.answer) throw fault("the answer is missing.", row);
    const choice = choiceOf(row, cells?.get(row.row) ?? [], wrong, fault);
    if (choice) choices.set(row, choice);
  }
  settleAnswers(choices, wrong ? "letter" : options.answerFormat, fault);

  if (!choices.size) await checkDecimalMark(path, table.rows, options);
  const keyOf = keyReader(
    rows.filter((row) => !row.values.tests && !choices.has(row)),
    options.decimal,
    fault,
  );
  const idOf = idGiver(fault);
  return rows.map((row) => {
    const { question, context, tests } = row.values;
    const choice = choices.get(row);
    const difficulty = difficultyOf(row.values.difficulty);
    const content = {
      question: question.trim(),
      ...(context && { documents: [{ title: "Context", text: context, supporting: true }] }),
      ...(choice ? { kind: "choice" as const, ...choice } : tests ? codeKey(row, fault) : keyOf(row)),
    };
    const item = { id: idOf(row, content), ...content, ...(difficulty !== undefined && { difficulty }) };
    // With the right answer in a column of its own, it would otherwise always be (A).
    return wrong ? shuffleOptions(item, "file") : item;
  });
}
