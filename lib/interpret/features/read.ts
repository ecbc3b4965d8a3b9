/** A feature's value on every token of some texts. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import type { Tensor } from "../../formats/tensor";
import { isRecord, range } from "../../formats/values";
import { vectorReadOutSchema } from "../../model/interventions";
import { checkLatents } from "../../model/latent";
import { checkRevision } from "../../model/revision";
import type { Capture, Model } from "../../model/types";
import { dot, finiteVector, norm, rowOf } from "../../model/vectors";
import { ordinaryTokens } from "../activations";
import { saeSchema } from "../dials/fit";
import { encode, type Sae } from "../sae";
import { byLatent } from "../sae/sparse";
import type { Feature } from "./types";

/** Some features at one hook, which are read in one pass. */
export interface Reader {
  hook: string;
  names: string[];
  /** Whether a value of 0 means that the feature did not fire. */
  sparse: boolean;
  /** Each feature's value on each row of [tokens, width]. */
  valuesOf(activations: Tensor, job: JobOptions): Promise<Float32Array[]>;
  /** What each feature adds at the hook, which is so wide. */
  directions(width: number): Float32Array[];
}

export function latentReader({ info }: Model, sae: Sae, latents: readonly number[]): Reader {
  checkRevision(info, sae.source.revision, "The SAE");
  checkLatents(sae, latents);
  return {
    hook: sae.source.hook,
    names: latents.map((latent) => `Latent ${latent}`),
    sparse: true,
    async valuesOf(activations, { signal }) {
      const { starts, indices, values } = byLatent(await encode(sae, activations, { signal }), sae.latents);
      return latents.map((latent) => {
        const dense = new Float32Array(activations.shape[0]);
        for (let i = starts[latent]; i < starts[latent + 1]; i++) dense[indices[i]] = values[i];
        return dense;
      });
    },
    directions: () => latents.map((latent) => rowOf(sae.decoder, latent, sae.width)),
  };
}

function linearReader(
  name: string,
  hook: string,
  directionOf: (width: number) => Float32Array,
  bias = 0,
): Reader {
  return {
    hook,
    names: [name],
    sparse: false,
    async valuesOf({ shape: [rows, width], data }) {
      const direction = directionOf(width);
      return [Float32Array.from(range(0, rows), (row) => dot(rowOf(data, row, width), direction) + bias)];
    },
    directions: (width) => [directionOf(width)],
  };
}

const index = z.int().min(0);
const SCHEMAS = {
  latent: z.strictObject({ sae: saeSchema, latent: index }),
  neuron: z.strictObject({ block: index, neuron: index }),
  direction: vectorReadOutSchema.extend({
    name: z.string().default("Direction"),
    model: z.string().optional(),
  }),
};

export function readerOf(model: Model, feature: Feature): Reader {
  const parsed = <Schema extends z.ZodType>(kind: string, schema: Schema) =>
    isRecord(feature) && kind in feature ? parseOptions(`a ${kind}'s dashboard`, schema, feature) : undefined;
  const latent = parsed("latent", SCHEMAS.latent);
  const neuron = parsed("neuron", SCHEMAS.neuron);
  const along = parsed("direction", SCHEMAS.direction);
  if (latent) return latentReader(model, latent.sae, [latent.latent]);
  if (neuron) {
    return linearReader(`Neuron ${neuron.neuron}`, `blocks.${neuron.block}.mlp.hook_post`, (width) => {
      if (neuron.neuron >= width)
        throw new UsageError(
          `Block ${neuron.block} has neurons 0 to ${width - 1}, so there is no ${neuron.neuron}.`,
        );
      return new Float32Array(width).fill(1, neuron.neuron, neuron.neuron + 1);
    });
  }
  if (!along) throw new UsageError("A feature is { sae, latent }, { block, neuron } or { hook, direction }.");
  const { name, hook, bias, revision } = along;
  if (revision !== undefined) checkRevision(model.info, revision, "The direction");
  const direction = finiteVector(along.direction, hook);
  if (!norm(direction)) throw new UsageError(`The direction for ${hook} is all zeros.`);
  const fitting = (width: number) => {
    if (width === direction.length) return direction;
    throw new UsageError(`${hook} is ${width} wide, but the direction has ${direction.length} values.`);
  };
  return linearReader(name, hook, fitting, bias);
}

/** Texts' tokens, and on each the value of every feature: [feature][text][token]. */
export interface Readings {
  width: number;
  tokens: string[][];
  values: Float32Array[][];
}

/** So many texts' activations are held at once. */
const TEXTS_AT_ONCE = 64;

export async function readFeatures<Text>(
  reader: Reader,
  texts: readonly Text[],
  capture: (text: Text) => Promise<Capture>,
  job: JobOptions,
): Promise<Readings> {
  const readings: Readings = { width: 0, tokens: [], values: reader.names.map(() => []) };
  const report = () =>
    job.onProgress?.({
      task: "Reading features",
      done: readings.tokens.length,
      total: texts.length,
      unit: "texts",
    });
  report();
  for (let from = 0; from < texts.length; from += TEXTS_AT_ONCE) {
    const captures = await Promise.all(texts.slice(from, from + TEXTS_AT_ONCE).map(capture));
    const { activations, origins } = ordinaryTokens(captures, reader.hook);
    const found = origins.length ? await reader.valuesOf(activations, job) : [];
    readings.values.forEach((all, feature) => {
      const own = captures.map(({ tokens }) => new Float32Array(tokens.length).fill(NaN));
      origins.forEach(({ capture, token }, row) => (own[capture][token] = found[feature][row]));
      all.push(...own);
    });
    readings.tokens.push(...captures.map(({ tokens }) => tokens));
    readings.width = activations.shape[1];
    report();
  }
  return readings;
}
