import type { Row } from "../../formats/table";

/** The columns of a task file. The aliases cover GPQA, AIME, HLE, MMLU, ARC and GSM8K as published. */
export const COLUMNS = {
  question: { type: "text", aliases: ["problem", "prompt", "query", "input"] },
  answer: {
    type: "scalar",
    optional: true,
    aliases: ["correct answer", "final answer", "answer key", "target", "gold", "label"],
  },
  options: { type: "json", optional: true, aliases: ["choices"] },
  id: { type: "text", optional: true, aliases: ["task id", "question id", "record id"] },
  difficulty: { type: "text", optional: true, aliases: ["level"] },
  context: { type: "text", optional: true, aliases: ["passage"] },
  image: { type: "json", optional: true },
  tests: { type: "text", optional: true, aliases: ["hidden tests"] },
  visibleTests: { type: "text", optional: true },
  entry: { type: "text", optional: true, aliases: ["entry point"] },
  language: { type: "text", optional: true },
} as const;

export type TaskRow = Row<typeof COLUMNS>;

export const answerOf = (row: TaskRow): string => String(row.values.answer ?? "").trim();

/** Makes the error for a fault in the file, or in one of its rows. */
export type Fault = (cause: string, row?: TaskRow) => Error;
