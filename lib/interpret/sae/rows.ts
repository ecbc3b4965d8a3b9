/** Training reads activations by rows, so that it is the same whether they lie in memory or in a file. */
import { UsageError } from "../../formats/errors";
import { SafetensorsFile } from "../../formats/safetensors";
import { checkStamp } from "../../formats/stamp";
import type { Tensor } from "../../formats/tensor";
import { checkShape } from "./check";
import type { Sae } from "./types";

/** The format that `saveActivations` writes, and the name of its tensor. */
export const ACTIVATIONS = { name: "activations", version: 1 };

export interface Rows {
  tokens: number;
  width: number;
  /** Where they were read, if the file says. */
  source?: Sae["source"];
  /** Rows `from` up to `to`, which must not be changed. */
  read(from: number, to: number): Float32Array;
  close(): void;
}

function fileRows(file: SafetensorsFile): Rows {
  const { path, names, metadata } = file;
  const isOurs = metadata.format?.startsWith("affect-lab/");
  if (isOurs) checkStamp(path, metadata, ACTIVATIONS.name, ACTIVATIONS.version);
  const shape = names.length === 1 ? file.shape(names[0]) : [];
  if (shape.length !== 2 || shape[1] < 1) {
    throw new UsageError(`${path} should hold one tensor, of shape [tokens, width]`);
  }
  const { model, revision, hook } = metadata;
  return {
    tokens: shape[0],
    width: shape[1],
    source: isOurs ? { model, revision, hook } : undefined,
    read: (from, to) => file.read(names[0], from, to).data,
    close: () => file.close(),
  };
}

/** Opens activations [tokens, width], or a safetensors file that holds them as its only tensor. */
export function openRows(activations: Tensor | string): Rows {
  if (typeof activations !== "string") {
    checkShape(activations);
    const [tokens, width] = activations.shape;
    return {
      tokens,
      width,
      read: (from, to) => activations.data.subarray(from * width, to * width),
      close() {},
    };
  }
  const file = new SafetensorsFile(activations);
  try {
    return fileRows(file);
  } catch (error) {
    file.close();
    throw error;
  }
}
