/** What a request may do to a model's activations, and what it may read from them. */
import { z } from "zod";
import type { Tensor } from "../formats/safetensors";
import type { Dictionary } from "./latent";

/** One, or a list of them. */
export const oneOrMore = <Schema extends z.ZodType>(
  schema: Schema,
): z.ZodUnion<readonly [Schema, z.ZodReadonly<z.ZodArray<Schema>>]> =>
  z.union([schema, z.array(schema).readonly()]);

/** A whole number above 0, or Infinity. */
export const countSchema = z.custom<number>(
  (value) => value === Infinity || (Number.isInteger(value) && (value as number) > 0),
  "expected a whole number above 0",
);

const isList = (value: unknown): boolean => Array.isArray(value) || ArrayBuffer.isView(value);

// Vectors are handed on as they are: their numbers are checked where they are copied for the engine.
const direction = z.custom<ArrayLike<number>>(isList, "expected a list of numbers, such as a tensor's data");
const tensor = z.custom<Tensor>(
  (value) => Array.isArray(Object(value).shape) && isList(Object(value).data),
  "expected a tensor, such as { shape: [vector.length], data: vector }",
);

const SPANS = "{ from, to }, { text } or { message }";
/** Tokens `from` up to but not including `to`; those of the last occurrence of a text; those of a message. */
export type Span = { from: number; to?: number } | { text: string } | { message: number };

// One object for all three forms, so that a misspelt name is compared with the names of each.
export const spanSchema = z
  .strictObject(
    { from: z.int(), to: countSchema.optional(), text: z.string(), message: z.int() },
    {
      error: ({ code }) => (code === "invalid_type" ? `expected a span: ${SPANS}` : undefined),
    },
  )
  .partial()
  .refine(
    (span) => /^(from|from,to|text|message)$/.test(Object.keys(span).sort().join()),
    `expected one of ${SPANS}`,
  ) as z.ZodType<Span, Span>;

const positions = z.union(
  [z.enum(["all", "prompt", "reply"]), spanSchema],
  `expected "all", "prompt", "reply" or a span: ${SPANS}`,
);
/**
 * Where an intervention acts. "reply" is every position that predicts a token of the reply, so it starts
 * at the prompt's last token.
 */
export type Positions = z.input<typeof positions>;

const site = {
  /** A hook name, such as `blocks.14.hook_resid_post`; `blocks.*.hook_resid_post` is that hook of every block. */
  hook: z.string(),
  /** "all" by default. */
  positions: positions.optional(),
  /** The revision of the model that the vector was read from. Any other model refuses it. */
  revision: z.string().optional(),
  /** At a hook with heads, such as `attn.hook_z`, the heads to act on; all by default. Vectors keep the hook's whole width. */
  heads: z.array(z.number(), "expected a list, such as [9]").readonly().optional(),
  /** Marks a random direction that serves as a control. It has no effect on the result. */
  random: z.boolean().optional(),
};

const addition = z.strictObject({
  kind: z.literal("add").optional(),
  ...site,
  /** A vector of the hook's width. */
  direction,
  /** 1 by default. */
  strength: z.number().optional(),
  /**
   * Relative additions skip position 0 and any later attention sink, whose norm dwarfs all others. In Gemma
   * 3, one coordinate is reported to make up most of that norm.
   */
  relative: z.boolean().optional(),
});
/** Adds `strength × direction`; if `relative`, adds `strength × ‖h‖` along the direction instead. */
export type Addition = z.input<typeof addition>;

const projection = z.strictObject({ kind: z.literal("project-out"), ...site, direction });
/** Removes the component along a direction. */
export type Projection = z.input<typeof projection>;

const patch = z.strictObject({ kind: z.literal("patch"), ...site, values: tensor });
/** Replaces activations by stored ones: [width] for every position, or [positions, width] in order. */
export type Patch = z.input<typeof patch>;

const ablation = z.strictObject({ kind: z.literal("ablate"), ...site });
/** Sets activations to zero. */
export type Ablation = z.input<typeof ablation>;

const latentAblation = z.strictObject({
  kind: z.literal("ablate-latent"),
  ...site,
  heads: z.never("a latent is ablated whole").optional(),
  sae: z.custom<Dictionary>((value) => "encoder" in Object(value), "expected an SAE"),
  latent: z.int(),
});
/** Takes away what one latent of an SAE puts into each state. `steerLatent` makes these. */
export type LatentAblation = z.input<typeof latentAblation>;

const attentionBlock = z.strictObject({ kind: z.literal("block-attention"), to: spanSchema });
/**
 * In every block, the tokens after a span of the prompt cannot attend to it. They keep their positions. A
 * model with linear-attention layers refuses it.
 */
export type AttentionBlock = z.input<typeof attentionBlock>;

export const interventionSchema = z.discriminatedUnion(
  "kind",
  [addition, projection, patch, ablation, latentAblation, attentionBlock],
  "expected an intervention, whose kind is add, project-out, patch, ablate, ablate-latent or block-attention",
);
/** A change to a model's activations during one call. Pass it, or a list of them, as `steer`. */
export type Intervention = z.input<typeof interventionSchema>;

export const vectorReadOutSchema = z.strictObject({
  /** Its key in the reply's `readOuts`. */
  name: z.string(),
  /** Where to read, such as `blocks.14.hook_resid_post`. */
  hook: z.string(),
  /** A vector of the hook's width. */
  direction,
  /** Added to the product. */
  bias: z.number().optional(),
  /** The revision of the model that the vector was fitted on. Any other model refuses it. */
  revision: z.string().optional(),
});
/** A number for each generated token: the dot product of a hook's activation with a vector, plus a bias. */
export type VectorReadOut = z.input<typeof vectorReadOutSchema>;

const attentionReadOut = z.strictObject({
  /** Its key in the reply's `readOuts` and `attention`. */
  name: z.string(),
  /** An attention pattern, such as `blocks.20.attn.hook_pattern`. */
  hook: z.string(),
  /** The part of the prompt that is looked at. */
  to: spanSchema,
  /** How many of the reply's last tokens `Reply.attention` averages over; 50 by default. */
  last: countSchema.optional(),
});
/** Where the generated tokens look: one block's attention weights on a span of the prompt. */
export type AttentionReadOut = z.input<typeof attentionReadOut>;

export const readOutSchema = z.union(
  [z.enum(["entropy", "logprob"]), vectorReadOutSchema, attentionReadOut],
  'expected "entropy", "logprob", { name, hook, direction }, or for attention { name, hook, to }',
);
/**
 * A number to record at each token of a reply. "entropy" (in nats) and "logprob" describe the model's own
 * distribution, before temperature and cuts.
 */
export type ReadOut = z.input<typeof readOutSchema>;

export const controllerSchema = z.strictObject({
  rule: z.literal("hold"),
  /** A probe is read before the interventions at its own hook, so there it sees the text and not the push. */
  read: z.union(
    [z.literal("entropy"), vectorReadOutSchema],
    'expected "entropy" or a probe: { name, hook, direction }',
  ),
  /** The reading to aim for. */
  target: z.number(),
  /** What level 1 adds. It acts on the reply. */
  steer: oneOrMore(addition),
  /** The least and the greatest level. They also bound the sum's term. */
  limits: z.tuple([z.number(), z.number()], "expected [least level, greatest level]").readonly(),
  /** Both 0 by default, and negative if a higher level lowers the reading. */
  gain: z.number().optional(),
  /** The weight of the sum of all errors so far. */
  integral: z.number().optional(),
  /** Each error moves the smoothed one, which begins at 0, by 1 / this of the way; 1 by default. */
  smoothing: z.number().min(1).optional(),
  /** The level for the first token; 0 by default. */
  start: z.number().optional(),
});
/**
 * Reads a number at each token of a reply, and sets the level of some additions for the next. With the error
 * `target − reading`, the level is `start + integral × (sum of errors) + gain × (smoothed error)`.
 *
 * Read at or below the hook that you steer: a probe above it sees the push itself, and can be satisfied
 * without a word changing. A controlled reply equals one with a fixed addition at each position. A remote
 * model refuses it.
 */
export type Controller = z.input<typeof controllerSchema>;
