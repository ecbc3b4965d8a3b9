/** Replies at fixed levels, with the reader's scores and the model's states, to fit a regulator on. */
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import { range } from "../../formats/values";
import type { Capture, GenerateOptions, Model } from "../../model/types";
import { addScaled, rowOf } from "../../model/vectors";
import { seedFrom } from "../../stats";
import type { Dials, Dimension } from "../dials";
import type { VadReader } from "../reader";

export interface Request {
  prompt: string;
  prefill?: string;
  /** Requests that share one stay on one side of the probe's splits; the prompt by default. */
  subject?: string;
  /** The part of the prefill that is scored with the reply; all of it by default. */
  neutral?: { prefill?: string };
}

export interface SampleOptions
  extends JobOptions, Pick<GenerateOptions, "maxTokens" | "temperature" | "seed"> {
  /** "valence" by default. */
  dimension?: Dimension;
  /** Where the probe reads. By default the middle block's output, or the dials' hook if that is lower. */
  hook?: string;
  reader: Pick<VadReader, "read">;
}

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
  const common = { thinking: false, signal };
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
      const { raw } = await model.generate(prompt, { ...common, ...decoding, prefill, steer });
      const opening = neutral.prefill ?? "";
      if (!raw.trim()) return [{ text: opening, state: undefined }];
      const read = { hooks: [hook], span: { text: raw.trim() }, prefill: prefill + raw };
      return stretchesOf(await model.capture(prompt, { ...common, ...read }), hook, opening);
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
