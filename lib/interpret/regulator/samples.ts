/** Replies at fixed levels, with the reader's scores and the model's states, to fit a regulator on. */
import { z } from "zod";
import { jobOptions } from "../../formats/options";
import { mapWithProgress } from "../../formats/progress";
import { range } from "../../formats/values";
import { generateSchema } from "../../model/request-options";
import type { Capture, Model } from "../../model/types";
import { addScaled, rowOf } from "../../model/vectors";
import { seedFrom } from "../../stats";
import { type Dials, type Dimension, DIMENSIONS } from "../dials";
import type { VadReader } from "../reader";

export const requestSchema = z.strictObject({
  /** The user's message. */
  prompt: z.string(),
  /** The first words of the reply, written for the model. */
  prefill: z.string().optional(),
  /** Requests that share one stay on one side of the probe's splits; the prompt by default. */
  subject: z.string().optional(),
  /** The part of the prefill that is scored with the reply; all of it by default. */
  neutral: z.strictObject({ prefill: z.string().optional() }).optional(),
});
export type Request = z.input<typeof requestSchema>;

export const sampleSchema = generateSchema.pick({ maxTokens: true, temperature: true, seed: true }).extend({
  /** "valence" by default. */
  dimension: z.enum(DIMENSIONS).optional(),
  /** Where the probe reads. By default the middle block's output, or the dials' hook if that is lower. */
  hook: z.string().optional(),
  /** Scores the replies that it learns from: the result of `loadVadReader`. */
  reader: z.custom<Pick<VadReader, "read">>((value) => "read" in Object(value), "expected a VAD reader"),
  ...jobOptions,
});
type SampleOptions = z.input<typeof sampleSchema>;

/** Some of a reply: the reader's score, and its tokens' mean state. */
interface Stretch {
  score: number;
  state: Float32Array;
}

/** `stretches` has the whole reply and then its thirds, or nothing if it is blank. */
export type Sample<R = Request> = R & { level: number; score: number; stretches: Stretch[] };

const PARTS = 3;

/** A probe above the dial would read the push itself. At or below it, it can read only the text. */
export function probeHook({ info }: Model, { source }: Dials<Dimension>, hook?: string): string {
  const middle = Math.max(0, Math.floor(info.shape!.blocks / 2) - 1);
  return (
    hook ?? (Number(source.hook.split(".")[1]) <= middle ? source.hook : `blocks.${middle}.hook_resid_post`)
  );
}

/** Thirds teach the probe what to read early in a reply, and give it more examples for the same tokens. */
function stretchesOf({ tokens, sinks, activations }: Capture, hook: string, opening: string) {
  const { data, shape } = activations[hook];
  const edge = (part: number) => Math.round((tokens.length * part) / PARTS);
  const thirds = tokens.length < 2 * PARTS ? [] : range(0, PARTS).map((part) => [edge(part), edge(part + 1)]);
  return [[0, tokens.length], ...thirds].map(([from, to]) => {
    const kept = range(from, to).filter((token) => !sinks?.[hook][token]);
    const state = new Float32Array(shape[1]);
    for (const token of kept) addScaled(state, rowOf(data, token, shape[1]), 1 / kept.length);
    const text = (from ? "" : opening) + tokens.slice(from, to).join("");
    return { text, state: kept.length ? state : undefined };
  });
}

/** Answers each request at its level, and reads the reply again without steering. */
export async function writeSamples<R extends Request & { level: number }>(
  model: Model,
  dials: Dials<Dimension>,
  requests: readonly R[],
  options: SampleOptions,
): Promise<Sample<R>[]> {
  const {
    dimension = "valence",
    maxTokens = 48,
    temperature = 0.7,
    seed = 0,
    reader,
    onProgress,
    signal,
  } = options;
  const hook = probeHook(model, dials, options.hook);
  const written = await mapWithProgress(
    requests,
    async ({ prompt, prefill = "", neutral = { prefill }, level }, index) => {
      const steer = dials.at({ [dimension]: level });
      const decoding = {
        maxTokens,
        temperature,
        seed: seedFrom("regulator", seed, index),
        generationConfig: false,
      };
      const { raw } = await model.generate(prompt, { ...decoding, prefill, steer, signal });
      const opening = neutral.prefill ?? "";
      if (!raw.trim()) return [{ text: opening, state: undefined }];
      const read = { hooks: [hook], span: { text: raw.trim() }, prefill: prefill + raw };
      return stretchesOf(await model.capture(prompt, { ...read, signal }), hook, opening);
    },
    { task: "Fitting the regulator", unit: "replies", onProgress },
  );
  const texts = written.flat().map(({ text }) => text);
  const scores = (await reader.read(texts, { onProgress, signal })).map((score) => score[dimension]);
  return written.map((parts, index) => {
    const own = scores.splice(0, parts.length);
    const stretches = parts.flatMap(({ state }, part) => (state ? [{ score: own[part], state }] : []));
    return { ...requests[index], score: own[0], stretches };
  });
}
