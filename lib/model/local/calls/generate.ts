import { UsageError } from "../../../formats/errors";
import { decodingOf } from "../../generate-options";
import { parseReply } from "../../text";
import type { GenerateOptions, Prompt, ReadOut, Reply } from "../../types";
import { editsOf, projectionOf } from "./edits";
import { checkFit, type Parts } from "./parts";
import { ReplyText } from "./reply-text";

/** Below this, the smallest logits overflow when divided, and sampling is greedy in any case. */
const COLDEST = 1e-6;

export async function generate(parts: Parts, prompt: Prompt, options: GenerateOptions): Promise<Reply> {
  const { target, codec, engine } = parts;
  const { maxTokens: wanted, stop, ...sampling } = decodingOf(options);
  if (sampling.temperature < COLDEST) sampling.temperature = 0;
  const encoded = codec.encodePrompt(prompt, options);
  const { ids } = encoded;
  const maxTokens = Math.min(wanted, checkFit(ids, parts, 1) - ids.length);

  const { read = [] } = options;
  const vectors = read.filter((readOut) => typeof readOut !== "string");
  const names = read.map((readOut) => (typeof readOut === "string" ? readOut : readOut.name));
  const unknown = read.find(
    (readOut) => typeof readOut === "string" && !["entropy", "logprob"].includes(readOut),
  );
  if (unknown)
    throw new UsageError(`Unknown read-out "${unknown}"; give "entropy", "logprob" or a named vector`);
  if (new Set(names).size < names.length)
    throw new UsageError(`Read-outs need different names: ${names.join(", ")}`);

  const from = ids.length - 1;
  const [logProbs, entropy] = [read.includes("logprob"), read.includes("entropy")];
  const text = new ReplyText(codec, stop, options.onText);
  const result = await engine.run(
    {
      ids,
      edits: editsOf(options.steer, encoded, from + maxTokens, target),
      reads: vectors.map((vector) => projectionOf(vector, from, target)),
      head: { kind: "generate", from, sampling, maxTokens, endIds: codec.endIds, logProbs, entropy },
    },
    { signal: options.signal, onToken: (token) => text.push(token) },
  );
  text.end();

  const series = (readOut: ReadOut): number[] => {
    if (typeof readOut === "string") return readOut === "entropy" ? result.entropies : result.logProbs;
    return Array.from(result.reads[vectors.indexOf(readOut)], (value) => value + (readOut.bias ?? 0));
  };
  return {
    ...parseReply(text.raw, { thinkingOpen: encoded.thinkingOpen, tools: options.tools }),
    raw: text.raw,
    finish: text.stopped ? "stop" : result.ended ? "end" : "length",
    tokens: text.tokens,
    ids: text.ids,
    readOuts: Object.fromEntries(
      read.map((readOut, i) => [names[i], series(readOut).slice(0, text.ids.length)]),
    ),
    usage: { promptTokens: ids.length, replyTokens: text.ids.length },
  };
}
