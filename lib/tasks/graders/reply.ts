import { UsageError } from "../../formats/errors";
import type { Reply } from "../../model/types";

/** A model's reply, or just its text, which then counts as finished. */
export type Gradable = string | Pick<Reply, "text" | "finish">;

/** What a reply says outside its thinking, and whether it was cut short. */
export interface Spoken {
  text: string;
  cutShort: boolean;
}

/** An answer in standard form, or why there is none. */
export type Reading = { answer: string; reason?: undefined } | { answer?: undefined; reason: string };

export const CUT_SHORT = "the reply was cut short before an answer";

/** Takes out thinking. Some templates open the block in the prompt, so a closing tag alone counts. */
export function spoken(reply: Gradable): Spoken {
  const { text, finish } = typeof reply === "string" ? { text: reply, finish: "end" } : (reply ?? {});
  if (typeof text !== "string") throw new UsageError("Give the item first, and then the reply or its text.");
  const afterThinking = text.split(/<\/think(?:ing)?>/).at(-1) ?? "";
  const [said, ...unfinished] = afterThinking.split(/<think(?:ing)?>/);
  return {
    text: said.replaceAll("\r\n", "\n").replace(/<\/?response>/g, ""),
    cutShort: finish === "length" || unfinished.length > 0,
  };
}
