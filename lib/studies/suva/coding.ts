/** Coding reasoning, by phrases or by a model. */
import { z } from "zod";
import { jobOptions, parseOptions } from "../../formats/options";
import type { Message, Model } from "../../model/types";
import { type Code, labelsOf, loadCodebook, NONE, rejected } from "./codebook";
import { fastCoder } from "./fast-coder";
import { plainText, reasoningOf, sentencesOf } from "./sentences";

function lesson(codebook: readonly Code[]): Message[] {
  const value = codebook.find(({ kind }) => kind === "value")?.code;
  const rules = [
    "Each sentence comes from a player who chooses how much money they and another player get. Reply with the one code that fits it best.",
    ...codebook.map(({ code, meaning }) => `${code}: ${meaning}`),
    `${NONE}: anything else`,
    'If the sentence rejects a motive, write "not" before its code.',
  ];
  const examples = [
    ...codebook.flatMap(({ code, example }) => (example ? [[example, code]] : [])),
    ...(value ? [[`I do not care about ${value}.`, rejected(value)]] : []),
    ["Let me think.", NONE],
  ];
  return [
    { role: "system", content: rules.join("\n") },
    ...examples.flatMap(([sentence, label]): Message[] => [
      { role: "user", content: sentence },
      { role: "assistant", content: label },
    ]),
  ];
}

/** Asks a model for each distinct sentence's label. An answer that is not a label counts as none. */
export function modelCoder(
  model: Model,
  codebook: readonly Code[],
  signal?: AbortSignal,
): (sentence: string) => Promise<string> {
  const messages = lesson(codebook);
  const labels = [...labelsOf(codebook, "value"), ...labelsOf(codebook, "understanding")].sort(
    (a, b) => b.length - a.length,
  );
  const known = new Map<string, Promise<string>>();
  async function ask(content: string): Promise<string> {
    // A server's model may think before it answers.
    const limit = model.info.device === "remote" ? { maxTokens: 1024 } : { maxTokens: 12, stop: "\n" };
    const { text } = await model.generate([...messages, { role: "user", content }], {
      ...limit,
      generationConfig: false,
      signal,
    });
    const answer = plainText(text)
      .toLowerCase()
      .replace(/^(?:code:)?[\s"']*/, "");
    return labels.find((label) => answer.startsWith(label)) ?? NONE;
  }
  return (sentence) => {
    if (!known.has(sentence)) known.set(sentence, ask(sentence));
    return known.get(sentence)!;
  };
}

export const codingSchema = z.strictObject({
  /** The model that codes. Without one, the codebook's phrases do. */
  model: z.custom<Model>((given) => Boolean((given as Model)?.info), "expected a model").optional(),
  /** The path of a codebook to use in place of ours. */
  codebook: z.string().optional(),
  signal: jobOptions.signal,
});

/** Labels each sentence of a reply, up to the one that states its choice, as understanding or as a value. */
export async function codeReasoning(
  reply: string,
  options?: z.input<typeof codingSchema>,
): Promise<{ sentence: string; label: string }[]> {
  const { model, codebook: path, signal } = parseOptions("codeReasoning", codingSchema, options);
  const codebook = await loadCodebook(path);
  const coder = model ? modelCoder(model, codebook, signal) : fastCoder(codebook);
  const sentences = sentencesOf(reasoningOf(reply));
  return Promise.all(sentences.map(async ({ text }) => ({ sentence: text, label: await coder(text) })));
}
