import { z } from "zod";
import { groupBy } from "../../formats/values";
import { LETTERS, splitOptions } from "../options";
import { answerOf, type Fault, type TaskRow } from "./columns";

const answerFormatSchema = z.enum(["letter", "text", "index-from-0", "index-from-1"]);
/** How a file's answer column points at an option. */
type AnswerFormat = z.input<typeof answerFormatSchema>;

export const choiceOptionsSchema = z.strictObject({
  /** The columns that hold one option each, in order. Found if named A, (A), "option 1", "Answer A"… */
  optionColumns: z.array(z.string()).readonly().optional(),
  /** The columns that hold one wrong answer each. Found if named "incorrect answer 1", "distractor 1"… */
  wrongColumns: z.array(z.string()).readonly().optional(),
  /** Needed only where the whole file fits several formats that disagree. */
  answerFormat: answerFormatSchema.optional(),
});
export type ChoiceOptions = z.input<typeof choiceOptionsSchema>;

export interface Choice {
  question: string;
  options: string[];
  answer: string;
}

const OPTION_COLUMN = /^((?:ANSWER)?(?:OPTION|CHOICE)|ANSWER|ANS|OPT?|ALTERNATIVE|ENDING|)(\d+|[A-Z])$/;

const wholeNumber = (text: string): number => (/^\d+(\.0)?$/.test(text) ? Number(text) : NaN);

const FORMATS: Record<AnswerFormat, (answer: string, options: string[]) => number> = {
  letter: (answer) => LETTERS.indexOf(/^\(?([A-Z])[).]?$/.exec(answer.toUpperCase())?.[1] ?? "?"),
  text: (answer, options) =>
    options.includes(answer)
      ? options.indexOf(answer)
      : options.findIndex((option) => option.toLowerCase() === answer.toLowerCase()),
  "index-from-0": wholeNumber,
  "index-from-1": (answer) => wholeNumber(answer) - 1,
};

/** The columns that hold one option each, and whether they hold only the wrong ones. */
export function findOptionColumns(
  headers: string[],
  given: ChoiceOptions,
): { names: string[]; wrong: boolean } {
  const named = given.wrongColumns ?? given.optionColumns;
  if (named) return { names: [...named], wrong: Boolean(given.wrongColumns) };
  const bare = (name: string) => name.replace(/[\s_\-.:#()[\]]/g, "").toUpperCase();
  const wrong = headers.filter((name) =>
    /^(?:(?:INCORRECT|WRONG)(?:ANSWER|OPTION|CHOICE|(?=\d))|DISTRACTOR)(?:\d*|[A-J])$/.test(bare(name)),
  );
  if (wrong.length) return { names: wrong, wrong: true };
  const series = groupBy(
    headers.flatMap((name) => {
      const [, stem, place] = OPTION_COLUMN.exec(bare(name)) ?? [];
      return place && (stem || /\D/.test(place)) ? { name, stem, place } : [];
    }),
    ({ stem, place }) => `${stem} ${/\d/.test(place)}`,
  );
  // Letters are options only as a run from A: x and y, or "options", are something else.
  const runs = [...series.values()].map((columns) =>
    columns
      .sort((a, b) => a.place.localeCompare(b.place, "en", { numeric: true }))
      .filter(({ place }, index) => /\d/.test(place) || place === LETTERS[index])
      .map(({ name }) => name),
  );
  return { names: runs.find((run) => run.length > 1) ?? [], wrong: false };
}

/** The options in one cell: a list, `{ A: "red", B: "blue" }`, or ARC's `{ text: […], label: […] }`. */
function labelledOptions(cell: unknown): { texts: string[]; labels?: string[] } | undefined {
  if (typeof cell !== "object" || cell === null) return undefined;
  const fields = cell as Record<string, unknown>;
  const keys = Object.keys(fields).sort();
  let [texts, labels]: [unknown[], unknown] = [keys.map((key) => fields[key]), keys];
  if (Array.isArray(cell)) [texts, labels] = [cell, undefined];
  else if (Array.isArray(fields.text)) [texts, labels] = [fields.text, fields.label];
  if (texts.some((text) => typeof text === "object")) return undefined;
  return { texts: texts.map(String), labels: Array.isArray(labels) ? labels.map(String) : undefined };
}

/** A row's options, from its cells, its list or the end of its question; undefined if it has none. */
export function choiceOf(
  row: TaskRow,
  cells: (string | undefined)[],
  wrong: boolean,
  fault: Fault,
): Choice | undefined {
  const { question, options: list } = row.values;
  let answer = answerOf(row);
  let options = cells.slice(0, cells.findLastIndex((cell) => cell !== undefined) + 1);
  if (wrong && options.length) [options, answer] = [[answer, ...options.filter(Boolean)], "A"];
  if (!options.length && list !== undefined) {
    const labelled = labelledOptions(list);
    if (!labelled) throw fault('the options must be a list of texts, such as ["red", "green"].', row);
    if (labelled.labels?.includes(answer)) answer = LETTERS[labelled.labels.indexOf(answer)];
    options = labelled.texts;
  }
  if (!options.length) {
    const inline = FORMATS.letter(answer, []) >= 0 ? splitOptions(question) : undefined;
    return inline && { ...inline, answer };
  }
  if (options.length < 2 || options.length > LETTERS.length) {
    throw fault(`there must be 2 to ${LETTERS.length} options, not ${options.length}.`, row);
  }
  const gap = options.findIndex((option) => !option?.trim());
  if (gap >= 0) throw fault(`option ${LETTERS[gap]} is empty.`, row);
  return { question, options: options.map((option) => String(option).trim()), answer };
}

/** Rewrites each answer as a letter. The format is settled for the whole file, since one row rarely shows it. */
export function settleAnswers(
  choices: Map<TaskRow, Choice>,
  format: AnswerFormat | undefined,
  fault: Fault,
): void {
  const entries = [...choices];
  const readings = (format ? [format] : answerFormatSchema.options).map((name) => {
    const letters = entries.map(
      ([, { answer, options }]) => LETTERS.slice(0, options.length)[FORMATS[name](answer, options)],
    );
    return { name, letters, misses: letters.filter((letter) => !letter).length };
  });
  const [best] = readings.sort((a, b) => a.misses - b.misses);
  if (best.misses) {
    const [row, { answer }] = entries[best.letters.findIndex((letter) => !letter)];
    throw fault(`the answer "${answer}" names none of the row's options (read as ${best.name}).`, row);
  }
  const rival = readings.find(({ misses, letters }) => !misses && letters.join() !== best.letters.join());
  if (rival)
    throw fault(`the answers could be ${best.name} or ${rival.name}. Set answerFormat to one of these.`);
  entries.forEach(([, choice], index) => (choice.answer = best.letters[index]));
}
