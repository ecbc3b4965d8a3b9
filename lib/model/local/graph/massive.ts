/**
 * Finds the MLP channels that build the attention sink. On the first token a few of them reach tens of
 * thousands (Sun et al. 2024, "Massive activations"), which magnifies their weights' rounding errors into
 * the keys and values that every later token attends to. Just those weights are kept in f32.
 */
import { median } from "../../../stats/describe";
import { addScaled, dot, norm, rowOf } from "../../vectors";
import type { Checkpoint } from "../checkpoint";
import {
  type Architecture,
  biasName,
  type BlockSource,
  type LinearSource,
  outputsOf,
} from "../families/architecture";
import { biasOf, rowsOf } from "./linear";

/** An MLP is massive if its largest channel is this many times the median block's. */
const MASSIVE_RATIO = 30;
const CHANNELS_KEPT = 32;

function apply(checkpoint: Checkpoint, source: LinearSource, x: Float32Array): Float32Array {
  const y = biasOf(checkpoint, source) ?? new Float32Array(outputsOf(source));
  let output = 0;
  for (const piece of rowsOf(checkpoint, source)) {
    for (let row = 0; row * x.length < piece.length; row++)
      y[output++] += dot(rowOf(piece, row, x.length), x);
  }
  return y;
}

/** Without a name, `x` stays as it is. */
function normed(
  x: Float32Array,
  name: string | undefined,
  checkpoint: Checkpoint,
  model: Architecture,
): Float32Array {
  if (!name) return x;
  const isLayer = model.norm === "layer";
  const mean = isLayer ? x.reduce((a, b) => a + b) / x.length : 0;
  const centred = x.map((value) => value - mean);
  const rms = Math.sqrt(norm(centred) ** 2 / x.length + model.normEpsilon);
  const gains = checkpoint.vector({ name, offset: Number(model.norm === "rms-from-one") });
  const result = gains.map((gain, i) => (gain * centred[i]) / rms);
  if (isLayer) addScaled(result, checkpoint.read(biasName(name)), 1);
  return result;
}

/** Only the largest channels matter here, so GELU is taken as the SiLU that is nearest to it. */
function activate(x: Float32Array, { mlp, mlpWidth }: Architecture): Float32Array {
  const sharpness = mlp ? 1.702 : 1;
  return x
    .subarray(0, mlpWidth)
    .map((gate, i) => (gate / (1 + Math.exp(-sharpness * gate))) * (mlp === "gelu" ? 1 : x[mlpWidth + i]));
}

/** Passes a first token through one block, in place, and returns the MLP's hidden layer. */
function passAlone(
  stream: Float32Array,
  block: BlockSource,
  checkpoint: Checkpoint,
  model: Architecture,
): Float32Array {
  const { heads, kvHeads, headWidth } = model;
  const from = (source: LinearSource, name: string) =>
    apply(checkpoint, source, normed(stream, name, checkpoint, model));
  const add = (source: LinearSource, x: Float32Array, name?: string) =>
    addScaled(stream, normed(apply(checkpoint, source, x), name, checkpoint, model), 1);
  // A token that is alone attends to itself, so each head gives its own value.
  const values = from(block.qkv, block.attentionNorm).subarray(-kvHeads * headWidth);
  const z = new Float32Array(heads * headWidth);
  for (let head = 0; head < heads; head++) {
    z.set(rowOf(values, Math.floor((head * kvHeads) / heads), headWidth), head * headWidth);
  }
  add(block.attentionOut, z, block.postNorms?.attention);
  const hidden = activate(from(block.mlpIn, block.mlpNorm), model);
  add(block.mlpOut, hidden, block.postNorms?.mlp);
  return hidden;
}

/** For each projection that receives massive activations, the inputs to keep exact. */
export async function massiveChannels(
  checkpoint: Checkpoint,
  model: Architecture,
  beforeBlock: (block: number) => Promise<void>,
): Promise<Map<LinearSource, number[]>> {
  // Whatever token comes first becomes the sink.
  const stream = checkpoint.embed([Math.floor(model.vocabulary / 100)], [0]);
  const found: { source: LinearSource; channels: number[]; peak: number }[] = [];
  for (const [index, block] of model.blocks.entries()) {
    await beforeBlock(index);
    const sizes = passAlone(stream, block, checkpoint, model).map(Math.abs);
    const channels = [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a]).slice(0, CHANNELS_KEPT);
    if (Number.isFinite(sizes[channels[0]]))
      found.push({ source: block.mlpOut, channels, peak: sizes[channels[0]] });
  }
  const limit = found.length ? MASSIVE_RATIO * median(found.map(({ peak }) => peak)) : 0;
  return new Map(found.filter(({ peak }) => peak > limit).map(({ source, channels }) => [source, channels]));
}
