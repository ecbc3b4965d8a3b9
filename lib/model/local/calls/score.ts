import type { EncodedPrompt } from "../../text";
import type { Prompt, RequestOptions, Score } from "../../types";
import type { Head } from "../engine/protocol";
import { editsOf, hiddenOf } from "./edits";
import { checkFit, type Parts } from "./parts";
import { runJob } from "./sinks";

async function scoreOne(
  parts: Parts,
  prompt: EncodedPrompt,
  targets: number[],
  { steer, signal }: RequestOptions,
): Promise<Score> {
  const { codec } = parts;
  checkFit(prompt.ids, parts);
  if (!targets.length) return { logProb: 0, tokens: [], tokenLogProbs: [] };
  const whole = [...prompt.ids, ...targets];
  checkFit(whole, parts);
  const head: Head = { kind: "score", from: prompt.ids.length - 1, targets };
  const edits = editsOf(steer, prompt, whole.length, parts);
  const job = { ids: whole.slice(0, -1), edits, hidden: hiddenOf(steer, prompt, parts), reads: [], head };
  const { logProbs } = await runJob(parts, job, { signal });
  return {
    logProb: logProbs.reduce((a, b) => a + b),
    tokens: codec.pieces(targets),
    tokenLogProbs: logProbs,
  };
}

export async function score(
  parts: Parts,
  prompt: Prompt,
  continuations: readonly string[],
  options: RequestOptions,
): Promise<Score[]> {
  const encoded = parts.codec.encodePrompt(prompt, options);
  const { ids, targets } = encoded.continuedBy(continuations);
  return Promise.all(targets.map((own) => scoreOne(parts, { ...encoded, ids }, own, options)));
}
