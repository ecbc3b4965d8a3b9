/** The words of each call. The instruction and worked examples come first, so a local model computes them once. */
import { z } from "zod";
import { UsageError } from "../../../formats/errors";
import { packagePath } from "../../../formats/paths";
import { readTable } from "../../../formats/table";
import type { Message } from "../../../model/types";

/** Each kind of call, with the fields that its request may name in braces. */
const FIELDS = {
  plan: ["question"],
  replan: ["question", "plan", "problem"],
  check: ["question", "plan", "options"],
  execute: ["evidence", "task"],
  guess: ["evidence", "question"],
  review: ["question", "work", "confidence", "options"],
  diagnose: ["question", "work"],
  select: ["question", "options"],
} as const;

export type Call = keyof typeof FIELDS;
export type Fields = Record<string, string>;
export type Prompts = Record<Call, { instruction: string; request: string; examples: Fields[] }>;

const PLACEHOLDER = /\{(\w+)\}/g;
const examplesSchema = z.array(z.object({ reply: z.string() }).catchall(z.string()));
const text = { type: "text" } as const;
const columns = { call: text, instruction: text, request: text, examples: { type: "json" } } as const;

/**
 * Our prompts, with those of a user's table in place of the calls that it has.
 *
 * A row has a `call`, an `instruction`, a `request` with fields in braces, and `examples`: a list of those
 * fields, each with its `reply`. Ours were chosen on pilot questions, unsteered, to keep the default model
 * off floor and ceiling; `replan` does not show the old plan, which that model copies.
 */
export async function loadPrompts(path?: string): Promise<Prompts> {
  const prompts: Partial<Prompts> = {};
  for (const file of [packagePath("data", "stimuli", "e-steer", "agent.json"), ...(path ? [path] : [])]) {
    for (const { row, values } of (await readTable(file, { columns })).rows) {
      const fault = (cause: string) => new UsageError(`${file}, row ${row}: ${cause}.`);
      const { instruction, request } = values;
      const call = values.call as Call;
      if (!Object.hasOwn(FIELDS, call))
        throw fault(`"${call}" is not one of ${Object.keys(FIELDS).join(", ")}`);
      const examples = examplesSchema.safeParse(values.examples).data;
      if (!examples) throw fault('examples must be a list of objects of text, each with a "reply"');
      const known: readonly string[] = FIELDS[call];
      for (const [, name] of request.matchAll(PLACEHOLDER)) {
        if (!known.includes(name)) throw fault(`{${name}} is not one of ${known.join(", ")}`);
        if (examples.some((example) => !(name in example))) throw fault(`an example has no "${name}"`);
      }
      prompts[call] = { instruction, request, examples };
    }
  }
  return prompts as Prompts;
}

/** The conversation for one call. */
export function messagesFor({ instruction, request, examples }: Prompts[Call], fields: Fields): Message[] {
  const asking = (values: Fields): Message => ({
    role: "user",
    content: request.replace(PLACEHOLDER, (_, name: string) => values[name]).trim(),
  });
  return [
    { role: "system", content: instruction },
    ...examples.flatMap((example): Message[] => [
      asking(example),
      { role: "assistant", content: example.reply },
    ]),
    asking(fields),
  ];
}
