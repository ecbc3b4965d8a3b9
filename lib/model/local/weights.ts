/** A model's weights by TransformerLens's names, in its shapes: activations multiply them from the left. */
import { UsageError } from "../../formats/errors";
import { suggestion } from "../../formats/options";
import { sizeOf, type Tensor, transpose } from "../../formats/tensor";
import { range } from "../../formats/values";
import { streamMatrix } from "./build/matrix";
import type { Checkpoint } from "./checkpoint";
import {
  type Architecture,
  biasName,
  type LinearSource,
  outputsOf,
  vectorsOf,
} from "./families/architecture";
import { headPieces } from "./hooks";

/** More than this is asked for a block at a time. */
const MOST_STACKED = 2 ** 29;

interface Weight {
  shape: number[];
  read(checkpoint: Checkpoint): Float32Array;
}

function joined(parts: Iterable<Float32Array>, length: number): Float32Array {
  const all = new Float32Array(length);
  let filled = 0;
  for (const part of parts) all.set(part, (filled += part.length) - part.length);
  return all;
}

/** [outputs, inputs], with its constant folded in. */
const rowsOf = (checkpoint: Checkpoint, source: LinearSource): Float32Array =>
  joined(streamMatrix(checkpoint, source).pieces(), outputsOf(source) * source.inputs);

/** A projection as [inputs, outputs], with its constant folded in. */
export const columnsOf = (checkpoint: Checkpoint, source: LinearSource): Float32Array =>
  transpose(rowsOf(checkpoint, source), outputsOf(source), source.inputs);

const biasOf = (checkpoint: Checkpoint, source: LinearSource): Float32Array =>
  streamMatrix(checkpoint, source).bias ?? new Float32Array(outputsOf(source));

function normWeights(model: Architecture, prefix: string, name?: string): Record<string, Weight> {
  const vectors = vectorsOf(model);
  const own = (key: string, name: string) =>
    vectors
      .filter((source) => source.name === name)
      .map((source) => [
        key,
        { shape: source.shape, read: (checkpoint: Checkpoint) => checkpoint.vector(source) },
      ]);
  return name ? Object.fromEntries([...own(`${prefix}.w`, name), ...own(`${prefix}.b`, biasName(name))]) : {};
}

function attentionWeights(model: Architecture, block: number): Record<string, Weight> {
  const { width } = model;
  const { qkv, attentionOut } = model.blocks[block];
  const weights: Record<string, Weight> = {};
  for (const role of ["q", "k", "v"] as const) {
    const { start, size, stride, count } = headPieces(model, block, role);
    const byHead = (all: Float32Array, each: number) =>
      range(0, count).map((head) => all.subarray((start + head * stride) * each).subarray(0, size * each));
    weights[`attn.W_${role.toUpperCase()}`] = {
      shape: [count, width, size],
      read: (checkpoint) =>
        joined(
          byHead(rowsOf(checkpoint, qkv), width).map((rows) => transpose(rows, size, width)),
          count * width * size,
        ),
    };
    weights[`attn.b_${role.toUpperCase()}`] = {
      shape: [count, size],
      read: (checkpoint) => joined(byHead(biasOf(checkpoint, qkv), 1), count * size),
    };
  }
  const { size } = headPieces(model, block, "v");
  const shape = [attentionOut.inputs / size, size, width];
  weights["attn.W_O"] = { shape, read: (checkpoint) => columnsOf(checkpoint, attentionOut) };
  weights["attn.b_O"] = { shape: [width], read: (checkpoint) => biasOf(checkpoint, attentionOut) };
  return weights;
}

/** The experts of a mixture lie side by side, as their neurons do in the hooks. */
function mlpWeights(model: Architecture, block: number): Record<string, Weight> {
  const { width } = model;
  const { mlps } = model.blocks[block];
  const hidden = mlps[0].down.inputs;
  const neurons = mlps.length * hidden;
  const halfOf = (half: number, each: number, read: typeof rowsOf) => (checkpoint: Checkpoint) =>
    joined(
      mlps.map(({ up }) => read(checkpoint, up).subarray(half * hidden * each, (half + 1) * hidden * each)),
      neurons * each,
    );
  const reading = (name: string, half: number): Record<string, Weight> => ({
    [`mlp.W_${name}`]: {
      shape: [width, neurons],
      read: (checkpoint) => transpose(halfOf(half, width, rowsOf)(checkpoint), neurons, width),
    },
    [`mlp.b_${name}`]: { shape: [neurons], read: halfOf(half, 1, biasOf) },
  });
  return {
    ...(model.mlp === "gelu" ? reading("in", 0) : { ...reading("gate", 0), ...reading("in", 1) }),
    "mlp.W_out": {
      shape: [neurons, width],
      read: (checkpoint) =>
        joined(
          mlps.map(({ down }) => columnsOf(checkpoint, down)),
          neurons * width,
        ),
    },
    "mlp.b_out": { shape: [width], read: (checkpoint) => biasOf(checkpoint, mlps[0].down) },
  };
}

function blockWeights(model: Architecture, block: number): Record<string, Weight> {
  const { attentionNorm, mlpNorm, postNorms, headNorms } = model.blocks[block];
  const norms = {
    ln1: attentionNorm,
    ln1_post: postNorms?.attention,
    ln2: mlpNorm,
    ln2_post: postNorms?.mlp,
    "attn.q_norm": headNorms?.query,
    "attn.k_norm": headNorms?.key,
  };
  return Object.assign(
    attentionWeights(model, block),
    mlpWeights(model, block),
    ...Object.entries(norms).map(([prefix, name]) => normWeights(model, prefix, name)),
  );
}

/** With `tokens`, those that have an axis as long as the vocabulary have those tokens' alone. */
function outerWeights(model: Architecture, tokens?: readonly number[]): Record<string, Weight> {
  const { width, vocabulary, context, embedding, head, positions } = model;
  const count = tokens?.length ?? vocabulary;
  const byToken = (checkpoint: Checkpoint, name: string, scale: number): Float32Array => {
    const rows = tokens?.map((id) => checkpoint.read(name, id, id + 1));
    const data = rows ? joined(rows, count * width) : checkpoint.read(name);
    for (let i = 0; i < data.length; i++) data[i] *= scale;
    return data;
  };
  const unembedding = `${head.parts[0].name}.weight`;
  return {
    W_E: {
      shape: [count, width],
      read: (checkpoint) => byToken(checkpoint, embedding.name, embedding.scale),
    },
    ...(positions && {
      W_pos: { shape: [context, width], read: (checkpoint) => checkpoint.read(positions) },
    }),
    W_U: {
      shape: [width, count],
      read: (checkpoint) => transpose(byToken(checkpoint, unembedding, head.scale), count, width),
    },
    // No family has a bias on its unembedding.
    b_U: { shape: [count], read: () => new Float32Array(count) },
    ...normWeights(model, "ln_final", model.finalNorm),
  };
}

/** TransformerLens also has those outside the blocks under their modules' names. */
const plain = (name: string): string => name.replace(/^(embed|pos_embed|unembed)\./, "");

/** Finds a weight by its name. That of a block's weight without the block, such as `W_O`, stacks all blocks'. */
export function weightOf(model: Architecture, name: string, tokens?: readonly number[]): Weight {
  const outer = outerWeights(model, tokens);
  if (tokens && !["W_E", "W_U", "b_U"].includes(plain(name)))
    throw new UsageError(`Only W_E, W_U and b_U have a part for each token, so ${name} takes no tokens.`);
  if (Object.hasOwn(outer, plain(name))) return outer[plain(name)];

  const [, number, inner = name] = /^blocks\.(\d+)\.(.+)$/.exec(name) ?? [];
  if (Number(number) >= model.blocks.length)
    throw new UsageError(
      `There is no weight "${name}": this model has blocks 0 to ${model.blocks.length - 1}.`,
    );
  const tables = (number ? [Number(number)] : [...model.blocks.keys()]).map((block) =>
    blockWeights(model, block),
  );
  const known = Object.keys(tables[0]);
  const key = known.find((key) => key === inner || key.replace(/^(attn|mlp)\./, "") === inner);
  if (!key) {
    throw new UsageError(
      `This model has no weight "${name}".${suggestion(inner, number ? known : [...Object.keys(outer), ...known])} ` +
        `It has ${Object.keys(outer).join(", ")}, and after blocks.N.: ${known.join(", ")}.`,
    );
  }
  const each = tables.map((table) => table[key]);
  if (number) return each[0];
  const shape = [each.length, ...each[0].shape];
  const alike = each.every((one) => String(one?.shape) === String(each[0].shape));
  if (!alike || sizeOf(shape) > MOST_STACKED) {
    const why = alike ? "would take over 2 GB" : "differ in shape";
    throw new UsageError(`The blocks' ${name} ${why}. Ask for one at a time, such as blocks.0.${key}.`);
  }
  return {
    shape,
    read: (checkpoint) =>
      joined(
        each.map((one) => one.read(checkpoint)),
        sizeOf(shape),
      ),
  };
}

/** Reads from a checkpoint that is open only meanwhile. */
export function readWeight({ shape, read }: Weight, open: () => Checkpoint): Tensor {
  const checkpoint = open();
  try {
    return { shape, data: read(checkpoint) };
  } finally {
    checkpoint.close();
  }
}
