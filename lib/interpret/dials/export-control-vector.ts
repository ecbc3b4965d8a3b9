import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { type Gguf, writeGguf } from "../../formats/gguf";
import { jobOptions, parseOptions } from "../../formats/options";
import { mapWithProgress, warn } from "../../formats/progress";
import { checkReplaceable } from "../../formats/replaceable";
import { stamp } from "../../formats/stamp";
import { allFinite } from "../../formats/tensor";
import { interventionSchema, oneOrMore } from "../../model/interventions";
import { checkRevision } from "../../model/revision";
import type { Addition, Model, Prompt } from "../../model/types";
import { addScaled, finiteVector, norm, rowOf } from "../../model/vectors";
import { median } from "../../stats/describe";
import { ordinaryTokens } from "../activations";
import { writtenContrast } from "./contrasts";
import { ARCHITECTURE, hookAfter, importControlVector, KIND, shapeOf, VERSION } from "./control-vector";
import { gapBetween } from "./control-vector-gap";
import { writtenPairs } from "./stimuli";

const PAIRS_FOR_NORM = 4;

/** The block whose output an addition changes, if the format can say what it does. */
function blockOf(addition: Addition, model: Model): number {
  const { kind = "add", hook, positions = "all", direction, strength = 1 } = addition;
  const { blocks, width } = shapeOf(model);
  if (kind !== "add") throw new UsageError(`A control vector can only add, not ${kind}`);
  if (positions !== "all" && positions !== "reply") {
    throw new UsageError(`A control vector acts on every position, not on ${JSON.stringify(positions)}`);
  }
  checkRevision(model.info, addition.revision ?? model.info.revision, `The vector for ${hook}`);
  const [, number, side] = /^blocks\.(\d+)\.hook_resid_(pre|post)$/.exec(hook) ?? [];
  const block = Number(number) - (side === "pre" ? 1 : 0);
  if (!(block >= 1 && Number(number) < blocks)) {
    throw new UsageError(
      `A control vector acts on the output of blocks 1 to ${blocks - 1}, so not on ${hook}`,
    );
  }
  if (direction.length !== width) {
    throw new UsageError(`${hook} is ${width} wide, but the direction has ${direction.length} values`);
  }
  if (!Number.isFinite(strength)) throw new UsageError(`The strength for ${hook} is ${strength}`);
  return block;
}

/** The median length of the state at a hook: over the prompts' tokens, or else over some written replies. */
async function typicalNorm(model: Model, hook: string, options: ExportOptions): Promise<number> {
  const { prompts, onProgress, signal } = options;
  const chats = async () =>
    Object.values(await writtenPairs())
      .flatMap((pairs) => pairs.slice(0, PAIRS_FOR_NORM))
      .flatMap((pair) => Object.values(writtenContrast(pair)) as Prompt[]);
  const span = prompts ? undefined : { message: 1 };
  const captures = await mapWithProgress(
    prompts ?? (await chats()),
    (prompt) => model.capture(prompt, { hooks: [hook], span, signal }),
    { onProgress, task: `Measuring the norm at ${hook}`, unit: "prompts" },
  );
  const { shape, data } = ordinaryTokens(captures, hook).activations;
  if (!shape[0]) throw new UsageError("The prompts have no ordinary tokens to measure the norm on.");
  return median(Array.from({ length: shape[0] }, (_, token) => norm(rowOf(data, token, shape[1]))));
}

const optionsSchema = z.strictObject({
  /** Where the state's norm and the file's effect are measured; by default, on texts of ours. */
  prompts: z.array(z.custom<Prompt>()).min(1).readonly().optional(),
  ...jobOptions,
});
type ExportOptions = z.input<typeof optionsSchema>;

/**
 * Writes additions, such as those of `dials.at`, as a file for `llama.cpp --control-vector`. The file adds
 * a fixed vector at every position. If the additions do not, the difference is measured, warned of and noted in
 * the file. The additions that do just what the file does are returned.
 *
 * A relative strength becomes one length: the strength times the median norm at that hook. Dials are summed;
 * to keep them apart, export each at 10 and use `--control-vector-scaled valence.gguf:0.6`. Only additions to
 * the outputs of blocks 1 and up can be written, and no span of positions.
 *
 * The difference is in how both shift the 100 likeliest next tokens after six prompts. The file keeps it
 * under `affect_lab.differs`, beside `affect_lab.version` (1) and `affect_lab.revision`, which llama.cpp does
 * not check.
 */
export async function exportControlVector(
  model: Model,
  steer: Addition | readonly Addition[],
  path: string,
  given?: ExportOptions,
): Promise<Addition[]> {
  const options = parseOptions("exportControlVector", optionsSchema, given);
  parseOptions("exportControlVector", z.object({ steer: oneOrMore(interventionSchema) }), { steer });
  const { family, width } = shapeOf(model);
  const additions = [steer].flat().map((addition) => ({ ...addition, block: blockOf(addition, model) }));
  if (!additions.length)
    throw new UsageError("There is nothing to export. Set a dial to a level other than 0.");
  checkReplaceable(path, "a control vector", new RegExp(`^GGUF.*${ARCHITECTURE}`, "s"));
  const [sums, norms] = [new Map<number, Float32Array>(), new Map<number, number>()];
  for (const { block, hook, direction, strength = 1, relative } of additions.sort(
    (a, b) => a.block - b.block,
  )) {
    if (relative && !norms.has(block)) norms.set(block, await typicalNorm(model, hook, options));
    const vector = finiteVector(direction, hook);
    const sum = sums.get(block) ?? new Float32Array(width);
    addScaled(sum, vector, relative ? (strength * norms.get(block)!) / norm(vector) : strength);
    if (!allFinite(sum)) throw new UsageError(`The direction for ${hook} is all zeros, or not finite`);
    sums.set(block, sum);
  }
  const vectors = new Map([...sums].map(([block, sum]) => [`direction.${block}`, sum]));
  const exported = [...sums].map(([block, direction]) => ({ hook: hookAfter(block), direction }));
  const differs = await gapBetween(model, [steer].flat(), exported, options);
  // llama.cpp refuses any other tensor, so our own facts go among the keys.
  const ours = {
    ...stamp(KIND, VERSION),
    model: model.info.id,
    revision: model.info.revision,
    ...(differs && { differs }),
  };
  const metadata: Gguf["metadata"] = new Map<string, string | number>([
    ["general.architecture", ARCHITECTURE],
    ["controlvector.model_hint", family],
    ["controlvector.layer_count", vectors.size],
    ...Object.entries(ours).map(([key, value]) => [`affect_lab.${key}`, value] as const),
  ]);
  writeGguf(path, { metadata, vectors });
  if (differs) warn(options, differs);
  return importControlVector(model, path);
}
