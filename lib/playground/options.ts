import { z } from "zod";
import { jobOptions } from "../formats/options";
import { isRecord } from "../formats/values";
import { type Dials, FULL_SCALE } from "../interpret/dials/dials";
import type { Probe } from "../interpret/probes";
import { oneOrMore } from "../model/interventions";
import type { Addition, VectorReadOut } from "../model/types";

/** The user's own object, not a copy, so that the copied code can call it by its name. */
const objectWith = <T>(keys: string[], expected: string) =>
  z.custom<T>((value) => isRecord(value) && keys.some((key) => key in value), `expected ${expected}`);

export const MAX_TOKENS = 2048;

/** What the page can change. */
export const settingsSchema = z.strictObject({
  /** Where the sliders start, by name: from −10 to 10, and 0 by default. */
  levels: z.record(z.string(), z.number().min(-FULL_SCALE).max(FULL_SCALE)).optional(),
  /** What shades the tokens: "entropy" by default, "logprob", or a probe's name. */
  shade: z.string().optional(),
  /** 0 by default, which is greedy. */
  temperature: z.number().min(0).optional(),
  /** 0 by default. Both replies get the same. */
  seed: z.int().optional(),
  /** The longest reply; 80 by default. */
  maxTokens: z.int().min(1).max(MAX_TOKENS).optional(),
});
export type Settings = Required<z.output<typeof settingsSchema>>;

export const optionsSchema = settingsSchema.extend({
  /** Dials of your own, such as those of `traitDials`. Each gets a slider. */
  dials: oneOrMore(objectWith<Dials>(["at"], "dials, such as traitDials gives")).optional(),
  /** A slider for each name. Its addition, such as `{ hook, direction, strength }`, is what +10 adds. */
  directions: z
    .record(z.string(), objectWith<Addition>(["direction"], "an addition: { hook, direction, strength }"))
    .optional(),
  /** Probes, or read-outs such as the `readOuts` of `emotionProbes`, that can shade the tokens. */
  probes: oneOrMore(
    objectWith<Probe | VectorReadOut>(["readOut", "direction"], "a probe, or { name, hook, direction }"),
  ).optional(),
  /** False leaves out the sliders of `emotionDials`, which take minutes to fit for a new model. */
  emotions: z.boolean().default(true),
  /** A first message. The call waits for its replies. */
  prompt: z.string().min(1).optional(),
  /** Continues plain text, for a model with no chat template. */
  plain: z.boolean().default(false),
  /** The port on 127.0.0.1; any free one by default. */
  port: z.int().min(1).max(65535).optional(),
  ...jobOptions,
});
/** The sliders, shading and first state of a `playground`. */
export type PlaygroundOptions = z.input<typeof optionsSchema>;
export type CheckedOptions = z.output<typeof optionsSchema>;
