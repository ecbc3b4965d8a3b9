/** llama.cpp's control vectors: a GGUF file whose tensor `direction.N` is added to the output of block N. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readGguf } from "../../formats/gguf";
import { jobOptions, parseOptions } from "../../formats/options";
import { warn } from "../../formats/progress";
import { checkStamp } from "../../formats/stamp";
import { allFinite } from "../../formats/tensor";
import { checkRevision } from "../../model/revision";
import { type Addition, CapabilityError, type Model, type ModelInfo } from "../../model/types";

export const [ARCHITECTURE, KIND, VERSION] = ["controlvector", "control-vector", 1];

export const hookAfter = (block: number): string => `blocks.${block}.hook_resid_post`;

export function shapeOf({ info }: Model): NonNullable<ModelInfo["shape"]> {
  if (info.shape) return info.shape;
  throw new CapabilityError("internals", `A control vector needs a local model, which ${info.id} is not`);
}

const importSchema = z.strictObject({
  /** What every direction is multiplied by, as in `--control-vector-scaled`; 1 by default. */
  strength: z.number().optional(),
  /** The first and the last block to steer, as in `--control-vector-layer-range`; all by default. */
  blocks: z.tuple([z.int(), z.int()], "expected [first, last]").readonly().optional(),
  ...jobOptions,
});

/** llama.cpp and transformers name some families differently: "granite" and "granitemoehybrid". */
function isSameFamily(...names: string[]): boolean {
  const [a, b] = names.map((name) => name.replace("mistral", "llama").replace(/[^a-z\d]/gi, ""));
  return a.startsWith(b) || b.startsWith(a);
}

/**
 * Reads a control vector of llama.cpp, repeng or ours, as the additions that do the same to this model.
 *
 * repeng and `llama-cvector-generator` write directions of length 1 for many blocks, so start at the strength
 * that you used there. The second files a direction under the block after the one that it was read at, and it
 * is added where llama.cpp adds it. Another width or a missing block is refused, and another family gives a
 * warning.
 */
export function importControlVector(
  model: Model,
  path: string,
  given?: z.input<typeof importSchema>,
): Addition[] {
  const options = parseOptions("importControlVector", importSchema, given);
  const { family, blocks, width } = shapeOf(model);
  const { id, revision } = model.info;
  const { strength = 1, blocks: [first, last] = [1, blocks - 1] } = options;
  const { metadata, vectors } = readGguf(path, ARCHITECTURE);
  if (metadata.has("affect_lab.format")) {
    const [format, version] = ["format", "version"].map((key) => String(metadata.get(`affect_lab.${key}`)));
    checkStamp(path, { format, version }, KIND, VERSION);
    checkRevision(model.info, String(metadata.get("affect_lab.revision")), path);
  }
  const directions = [...vectors].map(([name, direction]) => {
    const block = Number(/^direction\.([1-9]\d*)$/.exec(name)?.[1]);
    if (!block) throw new Error(`${path} holds ${name}; a control vector has only direction.1 and up`);
    if (block >= blocks)
      throw new UsageError(`${path} steers block ${block}, but ${id} has blocks 0 to ${blocks - 1}`);
    if (direction.length !== width) {
      throw new UsageError(`${path}: ${name} has ${direction.length} values, but ${id} is ${width} wide`);
    }
    if (!allFinite(direction)) throw new Error(`${path}: ${name} holds NaN or infinite values`);
    return { block, direction };
  });
  const chosen = directions.filter(({ block }) => block >= first && block <= last);
  if (!chosen.length) throw new UsageError(`${path} has no direction for blocks ${first} to ${last}`);
  const hint = String(metadata.get("controlvector.model_hint") ?? family);
  if (!isSameFamily(hint, family))
    warn(options, `${path} was made for a ${hint} model, but ${id} is a ${family}`);
  return chosen
    .sort((a, b) => a.block - b.block)
    .map(({ block, direction }) => ({
      hook: hookAfter(block),
      revision,
      direction,
      strength,
      positions: "all",
    }));
}
