import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import type { Tensor } from "../../formats/safetensors";
import { checkRevision } from "../../model/revision";
import { requestSchema } from "../../model/request-options";
import type { Capture, Model, Patch, Prompt } from "../../model/types";
import { mean } from "../../stats/describe";
import { ordinaryTokens } from "../activations";
import { decode, encode } from "./code";
import { openRows } from "./rows";
import { survey } from "./scaling";
import type { Sae } from "./types";
import { rowOf } from "../../model/vectors";

const textSchema = z.strictObject({
  prompt: z.custom<Prompt>((prompt) => prompt !== undefined, "expected a prompt"),
  options: requestSchema.pick({ tools: true, thinking: true, prefill: true }).optional(),
  /** The first position that is measured and replaced; earlier tokens are only context. 0 by default. */
  from: z.int().min(0).optional(),
});
export type SaeText = z.input<typeof textSchema>;

export interface SaeEvaluation {
  /** 1 − squared error / squared distance from the mean of these tokens. */
  explainedVariance: number;
  /** The mean number of latents that fire on a token. */
  l0: number;
  /** The share of latents that fire on none of these tokens. It is overstated when they are few. */
  deadShare: number;
  /**
   * (ablated − spliced) / (ablated − clean). Zeroing is so harmful that this flatters an SAE: read
   * `loss.spliced − loss.clean` beside it.
   */
  lossRecovered: number;
  /** Next-token loss in nats: untouched, with the SAE's output in the activations' place, and with zeros. */
  loss: { clean: number; spliced: number; ablated: number };
  tokens: number;
}

/** Logits are large (400 kB a token for a vocabulary of 100,000), so only a few texts run together. */
const TEXTS_AT_ONCE = 4;

/** The loss of each position's prediction; the last position has no token to predict. */
function nextTokenLosses(logits: Tensor, ids: readonly number[]): number[] {
  return ids.slice(1).map((next, position) => {
    const row = rowOf(logits.data, position, logits.shape[1]);
    let [highest, sum] = [-Infinity, 0];
    for (let i = 0; i < row.length; i++) if (row[i] > highest) highest = row[i];
    for (let i = 0; i < row.length; i++) sum += Math.exp(row[i] - highest);
    return highest + Math.log(sum) - row[next];
  });
}

/** How well an SAE rebuilds activations [tokens, width], and what it makes of them. */
export async function measureReconstruction(
  sae: Sae,
  activations: Tensor,
  signal?: AbortSignal,
): Promise<{ quality: Omit<SaeEvaluation, "loss" | "lossRecovered">; rebuilt: Tensor }> {
  const [tokens] = activations.shape;
  const code = await encode(sae, activations, { signal });
  const rebuilt = decode(sae, code);
  const { spread } = (await survey(openRows(activations), { signal })).scaling;
  const squaredError = activations.data.reduce((sum, value, i) => sum + (value - rebuilt.data[i]) ** 2, 0);
  const fired = code.indices.filter((_, i) => code.values[i] !== 0);
  const quality = {
    explainedVariance: 1 - squaredError / tokens / spread ** 2,
    l0: fired.length / tokens,
    deadShare: 1 - new Set(fired).size / sae.latents,
    tokens,
  };
  return { quality, rebuilt };
}

/** Measures an SAE on held-out texts. Sinks and special tokens are neither counted nor replaced. */
export async function evaluateSae(
  model: Model,
  sae: Sae,
  texts: readonly SaeText[],
  options?: JobOptions,
): Promise<SaeEvaluation> {
  const { onProgress, signal } = parseOptions("evaluateSae", z.strictObject(jobOptions), options);
  parseOptions("evaluateSae", z.object({ texts: z.array(textSchema) }), { texts });
  const { revision, hook } = sae.source;
  checkRevision(model.info, revision, "The SAE");
  if (texts.length === 0) throw new UsageError("There are no texts to evaluate the SAE on.");
  let done = 0;

  async function runAll(hooks: string[], patches: Patch[] = []) {
    const results: { capture: Capture; losses: number[] }[] = [];
    async function run({ prompt, options, from = 0 }: SaeText, steer?: Patch) {
      const request = { ...options, hooks: [...hooks, "logits"], span: { from }, steer, signal };
      const capture = await model.capture(prompt, request);
      const { logits, ...activations } = capture.activations;
      onProgress?.({ task: "Evaluating the SAE", done: ++done, total: 3 * texts.length, unit: "passes" });
      return { capture: { ...capture, activations }, losses: nextTokenLosses(logits, capture.ids) };
    }
    for (let first = 0; first < texts.length; first += TEXTS_AT_ONCE) {
      const group = texts.slice(first, first + TEXTS_AT_ONCE);
      results.push(...(await Promise.all(group.map((text, i) => run(text, patches[first + i])))));
    }
    return results;
  }

  const untouched = await runAll([hook]);
  const captures = untouched.map(({ capture }) => capture);
  const { activations, origins } = ordinaryTokens(captures, hook);
  const predicting = origins.filter(({ capture, token }) => token + 1 < captures[capture].ids.length);
  if (predicting.length < 2)
    throw new UsageError("The texts have too few ordinary tokens to evaluate an SAE.");
  const lossOf = (runs: typeof untouched) =>
    mean(predicting.map(({ capture, token }) => runs[capture].losses[token]));

  async function lossWith(replacement: Float32Array): Promise<number> {
    const patches = captures.map(({ from, ids, activations }): Patch => {
      const values = { shape: activations[hook].shape, data: activations[hook].data.slice() };
      return { kind: "patch", hook, positions: { from, to: from + ids.length }, values };
    });
    origins.forEach(({ capture, token }, row) => {
      patches[capture].values.data.set(rowOf(replacement, row, sae.width), token * sae.width);
    });
    return lossOf(await runAll([], patches));
  }

  const { quality, rebuilt } = await measureReconstruction(sae, activations, signal);
  const clean = lossOf(untouched);
  const spliced = await lossWith(rebuilt.data);
  const ablated = await lossWith(new Float32Array(rebuilt.data.length));
  return {
    ...quality,
    lossRecovered: (ablated - spliced) / (ablated - clean),
    loss: { clean, spliced, ablated },
  };
}
