import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { type JobOptions, warn } from "../../formats/progress";
import { type Columns, type FileOptions, fileOptionsSchema, readTable } from "../../formats/table";
import { shuffleOptions } from "../options";
import type { Item } from "../types";
import { type Choice, choiceOf, type ChoiceOptions, findOptionColumns, settleAnswers } from "./choices";
import { answerOf, COLUMNS, type Fault, type TaskRow } from "./columns";
import { codeKey, keyReader } from "./keys";

export type TaskFileOptions = FileOptions & ChoiceOptions & Pick<JobOptions, "onWarning">;

const LEVELS = ["easy", "medium", "hard"];
/** "#DIV/0!" and its kin in any language, "#N/A", and the "####" of a column that is too narrow. */
const SHEET_ERROR = /^(?:#[¡¿]?[\p{Lu}/_0]+[!?]|#N\/?[ADV]|#{3,}|Err:\d{3})$/u;

const lacksItsOptions = (row: TaskRow): boolean =>
  /^\(?[A-J]\)?$/i.test(answerOf(row)) && !/\bB\b/.test(row.values.question);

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
  const answers = rows.map(answerOf);
  const inDoubt = answers.some((answer) => /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(answer));
  const isSheet = !/(json|jsonl|parquet)$/i.test(options.format ?? path);
  if (options.decimal || !inDoubt || !isSheet || !answers.every((answer) => /^-?[\d.,]*\d$/.test(answer)))
    return;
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

/** Reads a user's own questions from any table that `readTable` reads. columns.ts names the columns. */
export async function readTaskFile(path: string, options: TaskFileOptions = {}): Promise<Item[]> {
  const fault: Fault = (cause, row) => new UsageError(`${path}${row ? `, row ${row.row}` : ""}: ${cause}`);
  const file = fileOptionsSchema.strip().parse(options);
  const table = await readTable(path, { ...file, columns: COLUMNS });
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

  const spare = table.headers.filter((name) => !Object.values(table.found).includes(name));
  const { names, wrong } = findOptionColumns(spare, options);
  const cells = names.length ? await optionCells(path, names, file) : undefined;
  const choices = new Map<TaskRow, Choice>();
  for (const row of rows.filter(({ values }) => !values.tests)) {
    const own = cells?.get(row.row) ?? [];
    if (!answerOf(row)) throw fault("the answer is missing.", row);
    const broken = [row.values.question, answerOf(row), ...own].find((cell) => SHEET_ERROR.test(cell ?? ""));
    if (broken) throw fault(`${broken} is a spreadsheet's error. Mend it, or quote it if it is meant.`, row);
    const choice = choiceOf(row, own, wrong, fault);
    if (choice) choices.set(row, choice);
  }
  settleAnswers(choices, wrong ? "letter" : options.answerFormat, fault);

  if (!choices.size && spare.length > 1 && !options.optionColumns && rows.every(lacksItsOptions)) {
    const advice = `Name them with optionColumns, from ${spare.slice(0, 20).join(", ")}, or set it to [] if there are none.`;
    throw fault(`the answers are letters, but no options were found. ${advice}`);
  }
  if (!choices.size) await checkDecimalMark(path, table.rows, file);
  const keyOf = keyReader(
    rows.filter((row) => !row.values.tests && !choices.has(row)),
    { decimal: options.decimal, delimiter: table.delimiter },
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
