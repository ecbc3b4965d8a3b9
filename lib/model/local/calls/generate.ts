import { UsageError } from "../../../formats/errors";
import { decodingOf, samplingUsed } from "../../generate-options";
import { parseReply } from "../../text";
import type { GenerateOptions, Prompt, Reply } from "../../types";
import { planControls } from "./controls";
import { editsOf, hiddenOf } from "./edits";
import { checkFit, type Parts } from "./parts";
import { planReadOuts } from "./read-outs";
import { ReplyText } from "./reply-text";
import { runJob } from "./sinks";

/** Below this, the smallest logits overflow when divided, and sampling is greedy in any case. */
const COLDEST = 1e-6;

/** The most tokens that the reply can have. It is less than `wanted` only where the model's context ends. */
function roomFor(wanted: number, ids: readonly number[], parts: Parts): number {
  const room = checkFit(ids, parts, 1) - ids.length;
  if (room < Math.min(wanted, parts.target.model.context - ids.length) && wanted !== Infinity) {
    throw new UsageError(
      `The prompt has ${ids.length} tokens and the reply may take ${wanted}, but the memory budget holds ` +
        `${parts.cacheTokens}; raise memoryBudget, or lower maxTokens or thinkingTokens`,
    );
  }
  return Math.min(wanted, room);
}

/** Refuses a reply that ran out of room, unless the caller set no length and the model's context is full. */
function checkNotCutShort(tokens: number, { maxTokens }: GenerateOptions, { target }: Parts): void {
  if (tokens < target.model.context)
    throw new UsageError(`The reply filled the memory budget at ${tokens} tokens; raise memoryBudget`);
  if (maxTokens !== undefined && maxTokens !== Infinity) {
    throw new UsageError(
      `The reply reached the end of the model's context (${tokens} tokens) before its maxTokens of ${maxTokens}; ` +
        "shorten the prompt or lower maxTokens",
    );
  }
}

export async function generate(parts: Parts, prompt: Prompt, options: GenerateOptions): Promise<Reply> {
  const { codec } = parts;
  const decoding = decodingOf(options, options.generationConfig === false ? {} : codec.samplingDefaults());
  const { sampling } = decoding;
  if (sampling.temperature < COLDEST) sampling.temperature = 0;
  const asGiven = codec.encodePrompt(prompt, options);
  // A last space is taken off the prompt, and the reply made to start with one: token healing.
  const healed = asGiven.withoutLastSpace();
  const firstTokens = healed && codec.spacedIds(parts.target.model.vocabulary);
  const encoded = { ...asGiven, ids: healed ?? asGiven.ids };
  const { ids, thinkingOpen, replyLead } = encoded;
  // Plain text may merely end in the tag, which is no request for thinking.
  const isChat = typeof prompt === "string" || Array.isArray(prompt);
  const thinks = options.thinking ? thinkingOpen || codec.canThink : thinkingOpen && isChat;
  const thinkingTokens = thinks ? decoding.thinkingTokens : undefined;
  const maxTokens = roomFor(decoding.maxTokens + (thinkingTokens ?? 0), ids, parts);

  const { read = [] } = options;
  const readOuts = planReadOuts(read, encoded, parts);
  const from = ids.length - 1;
  const { controls, edits, reads, finish } = planControls(options.control, readOuts.reads, encoded, parts);
  const logProbs = read.includes("logprob");
  const entropy = read.includes("entropy") || controls.some((control) => control.read === "entropy");
  const drawing = { sampling, maxTokens, endIds: codec.endIds, firstTokens };
  const text = new ReplyText(codec, {
    ...decoding,
    thinkingTokens,
    thinkingOpen,
    healed: !!healed,
    onText: options.onText,
  });
  const result = await runJob(
    parts,
    {
      ids,
      edits: [...editsOf(options.steer, encoded, from + maxTokens, parts), ...edits],
      hidden: hiddenOf(options.steer, encoded, parts),
      reads,
      controls,
      head: { kind: "generate", from, ...drawing, logProbs, entropy },
    },
    { signal: options.signal, onToken: (token) => text.push(token) },
  );
  text.end();
  const finished = text.stopped ? "stop" : result.ended && !text.spent ? "end" : "length";
  if (finished === "length" && !text.spent) checkNotCutShort(ids.length + text.ids.length, options, parts);
  const written = text.raw.startsWith(replyLead) ? text.raw.slice(replyLead.length) : text.raw;

  return {
    ...parseReply(written, { thinkingOpen, tools: options.tools }),
    raw: text.raw,
    finish: finished,
    tokens: text.tokens,
    ids: text.ids,
    ...readOuts.finish(result, text.ids.length),
    ...finish(result, text.ids.length),
    usage: { promptTokens: ids.length, replyTokens: text.ids.length },
    sampling: samplingUsed(sampling),
  };
}
