/** Low-rank changes of weights (Hu et al. 2021), with DoRA's magnitudes (Liu et al. 2024), as PEFT stores them. */
import type { SafetensorsFile, Tensor } from "../../../formats/safetensors";
import { transpose } from "../../../formats/tensor";
import { addScaled, norm, rowOf } from "../../vectors";
import type { AdapterSettings } from "./settings";

/** Adds `scale × left · right` to a matrix, and then gives its rows the lengths in `magnitudes`, if any. */
export interface LowRank {
  /** [rows, rank] */
  left: Tensor;
  /** [rank, columns] */
  right: Tensor;
  scale: number;
  magnitudes?: Float32Array;
}

const PART = /^(.+)\.lora_(A\.weight|B\.weight|embedding_A|embedding_B|magnitude_vector(?:\.weight)?)$/;

/** The name that an adapter's tensor, or the module that it belongs to, has in the model. */
export function modelName(name: string): string {
  return name.replace(/^base_model\.model\./, "").replace(/\.base_layer\./, ".");
}

/** The names of an adapter's tensors that replace the model's own, such as a retrained head. */
export function replacements(file: SafetensorsFile): string[] {
  return file.names.filter((name) => !PART.test(name));
}

/** The modules that an adapter changes, as it names them. */
export function adaptedModules(file: SafetensorsFile): string[] {
  return [...new Set(file.names.flatMap((name) => PART.exec(name)?.[1] ?? []))];
}

function transposed({ shape: [rows, columns], data }: Tensor): Tensor {
  return { shape: [columns, rows], data: transpose(data, rows, columns) };
}

/** Reads the change to one module, whose matrix is [rows, columns]. */
export function readLowRank(
  file: SafetensorsFile,
  module: string,
  [rows, columns]: number[],
  { alpha, alphas, stabilised }: AdapterSettings,
): LowRank {
  const has = (part: string) => file.names.includes(`${module}.lora_${part}`);
  const read = (part: string, fits: (shape: number[]) => boolean): Tensor => {
    const name = `${module}.lora_${part}`;
    if (fits(file.shape(name))) return file.read(name);
    throw new Error(
      `${file.path}: ${name} has shape [${file.shape(name)}], which does not fit the model's ` +
        `[${rows},${columns}]. Was the adapter made for another model?`,
    );
  };
  const isEmbedding = has("embedding_A");
  const [inputs, outputs] = isEmbedding ? [rows, columns] : [columns, rows];
  const isDown = (shape: number[]) => shape.length === 2 && shape[0] > 0 && shape[1] === inputs;
  const a = read(isEmbedding ? "embedding_A" : "A.weight", isDown);
  const rank = a.shape[0];
  const b = read(isEmbedding ? "embedding_B" : "B.weight", (shape) => `${shape}` === `${[outputs, rank]}`);
  const lengths = ["magnitude_vector", "magnitude_vector.weight"].find(has);
  if (lengths && isEmbedding) throw new Error(`${file.path}: DoRA on an embedding is not supported`);
  const own = alphas.find(([pattern]) => new RegExp(`^(.*\\.)?(${pattern})$`).test(modelName(module)));
  return {
    left: isEmbedding ? transposed(a) : b,
    right: isEmbedding ? transposed(b) : a,
    scale: (own?.[1] ?? alpha) / (stabilised ? Math.sqrt(rank) : rank),
    magnitudes: lengths ? read(lengths, (shape) => `${shape}` === `${rows}`).data : undefined,
  };
}

/** Applies a change, in place, to the rows of a matrix from row `from` on. */
export function merge(data: Float32Array, from: number, { left, right, scale, magnitudes }: LowRank): void {
  const [rank, width] = right.shape;
  for (let index = 0; index * width < data.length; index++) {
    const row = rowOf(data, index, width);
    for (let r = 0; r < rank; r++) {
      addScaled(row, rowOf(right.data, r, width), scale * left.data[(from + index) * rank + r]);
    }
    if (magnitudes) addScaled(row, row, magnitudes[from + index] / norm(row) - 1);
  }
}
