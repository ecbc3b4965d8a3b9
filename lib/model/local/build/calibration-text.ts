import { readJson } from "../../../formats/json";
import { packagePath } from "../../../formats/paths";
import { range } from "../../../formats/values";
import type { TextCodec } from "../../text";
import type { Message } from "../../types";
import type { Architecture } from "../families/architecture";

/** Rounding takes time in proportion to this. */
const MOST_TOKENS = 256;

/** The tokens on which a model's rounding is calibrated: a short chat in its own template, if it has one. */
export function calibrationIds(codec: TextCodec, { context, vocabulary }: Architecture): number[] {
  const rows = readJson(packagePath("data", "stimuli", "calibration.json")) as {
    question: string;
    answer: string;
  }[];
  const chat = rows.flatMap(({ question, answer }): Message[] => [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ]);
  const length = Math.min(MOST_TOKENS, context);
  for (const prompt of [chat, { text: chat.map(({ content }) => content).join("\n\n") }]) {
    try {
      return codec
        .encodePrompt(prompt)
        .ids.filter((id) => id < vocabulary)
        .slice(0, length);
    } catch {
      // A base model has no template, and a checkpoint may come without a tokenizer.
    }
  }
  return range(0, length).map((i) => Math.floor(((i + 0.5) * vocabulary) / length));
}
