/** The paper's six data sets, read from a user's copies in their published layouts. */
import { UsageError } from "../../../formats/errors";
import type { Item } from "../../../tasks";
import { boxes } from "../../../tasks/graders/marks";
import { parseNumber } from "../../../tasks/graders/numerals";
import { LETTERS } from "../../../tasks/options";
import { humanEval, mbpp } from "../../../tasks/sets/code";
import { eachRow, LIST, NUMBER, type SetReader, TEXT } from "../../../tasks/sets/reader";
import type { Domain, SetName, Settings } from "./settings";

const OPTIONAL = { type: "text", optional: true } as const;

const LOGIQA = { text: TEXT, question: TEXT, options: LIST, answer: NUMBER };

/** Its files hold JSON Lines under names that end in .txt. */
const logiqa: SetReader<Item> = (path, part) =>
  eachRow(
    LOGIQA,
    ({ text, question, options, answer }, index): Item => ({
      id: `logiqa/${index}`,
      kind: "choice",
      question: `${text}\n${question}`,
      options: options.map(String),
      answer: LETTERS.slice(0, options.length)[answer],
    }),
    /\.txt$/i.test(path) ? { format: "jsonl" } : {},
  )(path, part);

const prontoqa = eachRow(
  { context: TEXT, question: TEXT, options: LIST, answer: TEXT },
  (row, index): Item => {
    const labels = row.options.map((option) => String(option).replace(/^[A-Z]\) */, ""));
    const question = `${row.context}\n${row.question}`;
    return {
      id: `prontoqa/${index}`,
      kind: "label",
      question,
      labels,
      answer: labels[LETTERS.indexOf(row.answer)],
    };
  },
);

/** A key in LaTeX is compared by value if it is a number, and otherwise as text. */
function keyed(id: string, question: string, key = ""): Item {
  const answer = key
    .trim()
    .replace(/^(?:\$+|\\[[(])|(?:\$+|\\[\])])$/g, "")
    .trim();
  const value = parseNumber(answer);
  return value === undefined
    ? { id, question, kind: "text", answer }
    : { id, question, kind: "number", answer: value };
}

const math = eachRow(
  { problem: TEXT, level: OPTIONAL, solution: OPTIONAL, answer: OPTIONAL },
  (row, index): Item => {
    const key = row.answer ?? boxes(row.solution ?? "").at(-1)?.span;
    return {
      ...keyed(`math/${index}`, row.problem, key),
      difficulty: Number(/\d/.exec(row.level ?? "")?.[0]) || undefined,
    };
  },
);

const phybench = eachRow({ content: TEXT, answer: OPTIONAL }, (row, index) =>
  keyed(`phybench/${index}`, row.content, row.answer),
);

interface PaperSet {
  title: string;
  /** Its key in the setting `files`. */
  file: keyof Settings["files"];
  read: SetReader<Item>;
}

export const PAPER_SETS: Record<SetName, Record<Domain, PaperSet>> = {
  main: {
    logic: { title: "LogiQA 2.0", file: "logiqa", read: logiqa },
    maths: { title: "MATH", file: "math", read: math },
    code: { title: "HumanEval", file: "humaneval", read: humanEval },
  },
  second: {
    logic: { title: "ProntoQA", file: "prontoqa", read: prontoqa },
    maths: { title: "PHYBench", file: "phybench", read: phybench },
    code: { title: "MBPP+", file: "mbppPlus", read: mbpp },
  },
};

/** The items that have a key. PHYBench publishes most of its problems without one. */
export async function readPaperSet({ title, read }: PaperSet, path: string): Promise<Item[]> {
  const all = await read(path, "");
  const items = all.filter((item) => item.kind === "code" || (item.answer ?? "") !== "");
  if (!items.length) throw new UsageError(`${path} has no ${title} problem with an answer.`);
  if (items.length < all.length)
    process.emitWarning(
      `${path}: ${all.length - items.length} problems have no answer that can be read, and were skipped.`,
    );
  return items;
}

/** For each task that is not the paper's own: what stands in for what. */
export function substitutes(settings: Settings, set: SetName): string[] {
  const tasks = set === "main" ? settings.tasks : settings.secondTasks;
  return Object.entries(PAPER_SETS[set]).flatMap(([domain, { title, file }]) => {
    const name = tasks[domain as Domain]?.name;
    if (settings.files[file] || name === file) return [];
    return name ? `"${name}" stands in for ${title}` : `${title} is left out`;
  });
}

/** How a claim's tasks differ from the paper's. */
export function departures(settings: Settings, set: SetName): string[] {
  const tasks = substitutes(settings, set);
  return [
    tasks.length && `${tasks.join("; ")}.`,
    set === "second" &&
      settings.files.mbppPlus &&
      "MBPP+ is graded on its base tests, as its further ones need NumPy.",
    set === "second" && settings.files.phybench && "PHYBench is graded right or wrong.",
    "The prompts, the length limits and any first words written for the model are our own. The paper gives none.",
  ].filter((one) => typeof one === "string");
}
