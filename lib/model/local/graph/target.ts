import { join } from "node:path";
import type { Precision } from "../../types";
import { type LinearSource, linearsOf, outputsOf } from "../families/architecture";
import type { Grain } from "../stages";
import type { Layout } from "./attention";
import { BYTES_PER_WEIGHT, type Encoding } from "./encoding";

/** What a built graph depends on. */
export interface Target extends Layout {
  revision: string;
  precision: Precision;
}

export const graphFile = (folder: string, grain: Grain): string => join(folder, `${grain}.onnx`);

export function encodingOf(
  source: LinearSource,
  { model, precision, gpu }: Omit<Target, "revision">,
): Encoding {
  // A router is small, and a rounding error there picks another expert.
  const isRouter = model.blocks.some(({ router }) => router?.scores === source);
  if (precision === "f32" || isRouter) return gpu ? "columns32" : "f32";
  // The head loses most from rounding, so it keeps 8 bits.
  if (precision === "q4" && source !== model.head) return "groups4";
  return gpu ? "groups8" : "rows8";
}

/** The bytes that each projection takes in memory. */
export function linearBytes(target: Omit<Target, "revision">): number[] {
  return linearsOf(target.model).map(
    (source) => source.inputs * outputsOf(source) * BYTES_PER_WEIGHT[encodingOf(source, target)],
  );
}

/** The bytes that the weights take in memory. */
export function weightBytes(target: Omit<Target, "revision">): number {
  return linearBytes(target).reduce((a, b) => a + b);
}
