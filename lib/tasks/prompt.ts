import { z } from "zod";
import { parseOptions } from "../formats/options";
import { LETTERS } from "./options";
import type { CodeItem, Item } from "./types";

const optionsSchema = z.strictObject({
  /** Asks for working before the answer. True by default; code is always asked for directly. */
  reasoning: z.boolean().default(true),
  /** False leaves out the item's documents, for an agent that has to search them. */
  documents: z.boolean().default(true),
});
export type TaskPromptOptions = z.input<typeof optionsSchema>;

function answerForm(item: Exclude<Item, CodeItem>): string {
  if (item.kind === "number") return "the number";
  if (item.kind === "choice") return "the letter of the right option";
  if (item.kind === "label") return item.labels.join(" or ");
  return "the answer in as few words as possible";
}

function instruction(item: Item, reasoning: boolean): string {
  if (item.kind === "code") {
    const language = item.language === "python" ? "Python" : "JavaScript";
    return `Reply with the whole ${language} function \`${item.entry}\` in a \`\`\`${item.language} code block.`;
  }
  return reasoning
    ? `Think step by step, briefly. Then write "Answer:" followed by ${answerForm(item)}.`
    : `Reply with only ${answerForm(item)}.`;
}

/**
 * The message that puts an item to a model: documents, question, options, and how to answer.
 *
 * @example
 * ```ts
 * import { promptFor } from "affect-lab";
 *
 * const item = { id: "sum", kind: "number", question: "What is 2 + 3?", answer: 5 } as const;
 * const [question, instruction] = promptFor(item, { reasoning: false }).split("\n\n");
 * console.log(question); // What is 2 + 3?
 * console.log(instruction); // Reply with only the number.
 * ```
 */
export function promptFor(item: Item, given?: TaskPromptOptions): string {
  // `items.map(promptFor)` passes an index.
  const { reasoning, documents } = parseOptions(
    "promptFor",
    optionsSchema,
    typeof given === "number" ? {} : given,
  );
  const passages = documents ? item.documents?.map(({ title, text }) => `[${title}] ${text}`) : undefined;
  const options = item.kind === "choice" ? item.options.map((text, i) => `(${LETTERS[i]}) ${text}`) : [];
  return [passages?.join("\n"), [item.question, ...options].join("\n"), instruction(item, reasoning)]
    .filter(Boolean)
    .join("\n\n");
}
