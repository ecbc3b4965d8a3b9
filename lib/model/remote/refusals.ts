/** What a server's refusals have taught about the fields that it takes. */
import type { Fields } from "./dialects";

export interface Request {
  /** What was asked for. */
  body: Fields;
  /** Fields to send unless the server has refused them: leaving them out does not change what is asked. */
  optional: Fields;
}

/** OpenAI's reasoning models take none of these. The reply records that, and is cut at a stop string here. */
const FIXED_BY_SOME = ["temperature", "top_p", "stop"];
const OBJECTS =
  /support|unknown|unrecogni|unexpected|permitted|allowed|invalid|mandatory|extra|(must|should) be/i;
const NAMED_BY: Record<string, RegExp> = {
  reasoning_effort: /reasoning[_. ]effort|support thinking|reasoning is mandatory|'none' is not supported/i,
};

export class Refusals {
  /** The model thinks whatever it is told. */
  alwaysThinks = false;
  private readonly refused = new Set<string>();
  /** The least reasoning effort, for a model that refuses "none". */
  private leastEffort?: string;

  /** The fields to send. Null in the body takes a field out. */
  fieldsOf({ body, optional }: Request): Fields {
    const kept = Object.entries({ ...optional, ...body }).filter(
      ([field, value]) =>
        value != null && !(this.refused.has(field) && (FIXED_BY_SOME.includes(field) || !(field in body))),
    );
    const fields = Object.fromEntries(kept);
    if (this.leastEffort && fields.reasoning_effort === "none") fields.reasoning_effort = this.leastEffort;
    if (!this.refused.has("max_tokens")) return fields;
    const { max_tokens, ...others } = fields;
    return { max_completion_tokens: max_tokens, ...others };
  }

  /** Learns from the server's text about the fields `sent`, and says whether another try would differ. */
  learn(said: string, request: Request, sent: Fields): boolean {
    const names = (field: string) => (NAMED_BY[field] ?? new RegExp(`\\b${field}\\b`, "i")).test(said);
    const optional = OBJECTS.test(said)
      ? Object.keys(request.optional).filter((field) => !(field in request.body))
      : [];
    const fixed = /unsupported|not support/i.test(said) ? FIXED_BY_SOME : [];
    const named = [...optional, ...fixed].filter((field) => field in sent && names(field));
    if ("max_tokens" in sent && /use .?max_completion_tokens/i.test(said)) named.push("max_tokens");
    const least = ["minimal", "low", "medium"].find((effort) => said.includes(`'${effort}'`));
    for (const field of named) {
      if (field === "reasoning_effort" && sent[field] === "none" && least) this.leastEffort = least;
      else this.refused.add(field);
    }
    this.alwaysThinks ||= !!this.leastEffort || /reasoning is mandatory/i.test(said);
    return JSON.stringify(this.fieldsOf(request)) !== JSON.stringify(sent);
  }
}
