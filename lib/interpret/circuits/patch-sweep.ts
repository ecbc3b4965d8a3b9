/** Activation patching (Vig et al. 2020; Meng et al. 2022), at every block and every position or head. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { callback, jobOptions, parseOptions } from "../../formats/options";
import type { Tensor } from "../../formats/tensor";
import { range } from "../../formats/values";
import type { LocalModel } from "../../model";
import { PAGE_TOKENS } from "../../model/local/graph/attention";
import { BLOCK_HOOKS } from "../../model/local/hooks";
import { promptOptions, requestSchema } from "../../model/request-options";
import type { Model, Patch, Prompt, PromptOptions, RequestOptions } from "../../model/types";
import { asLocal, logitDifference, promptSchema, tokenSchema } from "./answer";

const optionsSchema = promptOptions.extend({
  /** The prompt whose activations are copied. */
  clean: promptSchema,
  /** The prompt that receives them. Unless `last` is given, it has as many tokens. */
  corrupt: promptSchema,
  /** A hook without its block, such as `hook_resid_pre` or `attn.hook_z`. */
  hook: z.string(),
  /** The next token whose logit is measured: its text, with any leading space, or its id. */
  answer: tokenSchema.optional(),
  /** A token whose logit is subtracted. */
  against: tokenSchema.optional(),
  /** In place of `answer`: any number made from the last position's logits. */
  metric: callback<(logits: Float32Array) => number>().optional(),
  /** What one run patches: a head at all positions, which is the default at a hook with heads, or one position. */
  by: z.enum(["position", "head"]).optional(),
  /** All by default. */
  blocks: z.array(z.int()).min(1).readonly().optional(),
  /** Patches only this many tokens, counted from the end of each prompt. */
  last: z.int().positive().optional(),
  /** Steers the clean run alone. With one prompt for both, the sweep follows the steering. */
  cleanSteer: requestSchema.shape.steer,
  /** Steers the corrupt run, and every patched one. */
  corruptSteer: requestSchema.shape.steer,
  ...jobOptions,
});
type Options = z.output<typeof optionsSchema>;

/** A metric of the corrupt run, with each place in turn taken from the clean run. */
export interface PatchSweep {
  hook: string;
  by: "position" | "head";
  /** What the numbers are, in words. */
  metric: string;
  /** The metric of each run with no patch. */
  clean: number;
  corrupt: number;
  blocks: number[];
  /** The clean prompt's tokens that are patched, and the position of the first in the corrupt prompt. */
  tokens: string[];
  from: number;
  /** [blocks][tokens or heads]. */
  values: number[][];
}

/** Enough to fill the engine's batches, and few enough that their patches take little memory. */
const RUNS_AT_ONCE = 64;

const SWEPT_HOOKS = BLOCK_HOOKS.filter((hook) => hook !== "attn.hook_pattern");

function checkHook(hook: string): void {
  if (SWEPT_HOOKS.includes(hook)) return;
  const advice =
    hook === "hook_embed"
      ? 'It lies in no block. To patch each token\'s embedding, give { hook: "hook_resid_pre", blocks: [0] }.'
      : `Give one of these, without a block: ${SWEPT_HOOKS.join(", ")}.`;
  throw new UsageError(`patchSweep cannot sweep "${hook}". ${advice}`);
}

function metricOf(model: LocalModel, { answer, against, metric }: Options) {
  if (answer !== undefined && !metric) return logitDifference(model, answer, against);
  if (!metric || (answer ?? against) !== undefined)
    throw new UsageError("patchSweep takes either an answer, with or without against, or a metric.");
  const of = (logits: Float32Array): number => {
    const value = metric(logits);
    if (Number.isFinite(value)) return value;
    throw new UsageError(`The metric should return a finite number, not ${String(value).slice(0, 40)}.`);
  };
  return { name: "the metric", of };
}

/** The first position that some steering can reach. */
function steeredFrom(model: LocalModel, prompt: Prompt, steer: RequestOptions["steer"], form: PromptOptions) {
  const starts = [steer ?? []].flat().map((one) => {
    const where = one.kind === "block-attention" ? one.to : (one.positions ?? "all");
    if (where === "reply") return model.tokenize(prompt, form).ids.length - 1;
    if (typeof where === "string") return 0;
    return "from" in where ? where.from : model.tokenize(prompt, { ...form, span: where }).from;
  });
  return Math.min(...starts);
}

/**
 * Positions in the corrupt prompt: the sweep covers `from` to `end`, and before `first` the two runs are the
 * same, so that a patch there changes nothing. The clean prompt is `longer` by some tokens.
 */
function align(model: LocalModel, options: Options, form: PromptOptions) {
  const [clean, corrupt] = [options.clean, options.corrupt].map((prompt) => model.tokenize(prompt, form));
  const end = corrupt.ids.length;
  const { last = end } = options;
  const longer = clean.ids.length - end;
  const lengths = `The clean prompt has ${end + longer} tokens and the corrupt one ${end}`;
  if (longer && !options.last)
    throw new UsageError(
      `${lengths}. Make them equal (see model.tokenize), or patch only their ends with last.`,
    );
  if (last > Math.min(end, end + longer)) throw new UsageError(`${lengths}, so last cannot be ${last}.`);
  const differs = longer ? 0 : corrupt.ids.findIndex((id, i) => id !== clean.ids[i]);
  const first = Math.min(
    differs < 0 ? Infinity : differs,
    steeredFrom(model, options.clean, options.cleanSteer, form),
    steeredFrom(model, options.corrupt, options.corruptSteer, form),
  );
  if (first === Infinity)
    throw new UsageError("The clean and the corrupt run are the same: change a token, or steer one of them.");
  const from = end - last;
  return {
    from,
    first: Math.min(Math.max(from, first), end - 1),
    end,
    longer,
    tokens: clean.tokens.slice(-last),
  };
}

/** A capture's rows `from` up to `to`, as a patch. Its first row is that of position `start`. */
function patchOf(hook: string, { shape, data }: Tensor, [start, from, to]: number[]): Patch {
  const width = shape[1];
  const values = {
    shape: [to - from, width],
    data: data.subarray((from - start) * width, (to - start) * width),
  };
  return { kind: "patch", hook, values, positions: { from, to } };
}

/**
 * Runs the corrupt prompt once for each block and each position or head, with that one activation copied from
 * the clean run. A place that brings the metric near the clean run's carries the difference between the two.
 *
 * @example
 * ```ts
 * import { loadModel, patchSweep } from "affect-lab";
 *
 * const model = await loadModel("openai-community/gpt2", { precision: "f32" });
 * const clean = { text: "When Mary and John went to the store, John gave a drink to" };
 * const corrupt = { text: "When Kate and Paul went to the store, Mark gave a drink to" };
 * const names = { answer: " Mary", against: " John" };
 * const { values } = await patchSweep(model, { clean, corrupt, ...names, hook: "attn.hook_z", blocks: [9] });
 * console.log(values[0][6].toFixed(2)); // 0.95
 * ```
 */
export async function patchSweep(model: Model, options: z.input<typeof optionsSchema>): Promise<PatchSweep> {
  const local = asLocal(model, "patchSweep");
  const settled = parseOptions("patchSweep", optionsSchema, options);
  const { hook, tools, thinking, prefill, onProgress, signal } = settled;
  const { blocks = range(0, local.info.shape.blocks) } = settled;
  checkHook(hook);
  const at = (block: number, name = hook) => `blocks.${block}.${name}`;
  const heads = blocks.map((block) => local.hookShape(at(block)).heads);
  const { by = heads[0] ? "head" : "position" } = settled;
  if (by === "head" && !heads[0]) throw new UsageError(`${hook} has no heads. Sweep it by position.`);
  const metric = metricOf(local, settled);
  const form = { tools, thinking, prefill };
  const { from, first, end, longer, tokens } = align(local, settled, form);

  const measure = async (prompt: Prompt, steer: RequestOptions["steer"]) => {
    const run = await local.capture(prompt, { ...form, steer, hooks: ["logits"], pool: "last", signal });
    return metric.of(run.activations.logits.data);
  };
  // Reading to the last block lets a capture share its prefix with the runs that go on to the logits.
  const deepest = at(local.info.shape.blocks - 1, "hook_resid_post");
  const read = async (prompt: Prompt, steer: RequestOptions["steer"], name: string, from: number) => {
    const hooks = [...blocks.map((block) => at(block, name)), deepest];
    return (await local.capture(prompt, { ...form, steer, hooks, span: { from }, signal })).activations;
  };
  // The engine reuses whole pages of tokens, so a patched run begins at the start of one.
  const pageStart = (position: number) => position - (position % PAGE_TOKENS);
  const [clean, corrupt, donor, streams] = await Promise.all([
    measure(settled.clean, settled.cleanSteer),
    measure(settled.corrupt, settled.corruptSteer),
    read(settled.clean, settled.cleanSteer, hook, first + longer),
    read(settled.corrupt, settled.corruptSteer, "hook_resid_pre", pageStart(first)),
  ]);

  const values = heads.map((count) => Array<number>(by === "head" ? count! : end - from).fill(corrupt));
  const cells = values.flatMap((line, row) =>
    range(by === "head" ? 0 : first - from, line.length).map((column) => ({ row, column })),
  );
  const patchesOf = (block: number, column: number): Patch[] => {
    const span = by === "head" ? [first, end] : [from + column, from + column + 1];
    const stream = at(block, "hook_resid_pre");
    return [
      // Given the stream that the corrupt run had here, the engine leaves out all earlier blocks.
      patchOf(stream, streams[stream], [pageStart(first), pageStart(span[0]), end]),
      {
        ...patchOf(at(block), donor[at(block)], [first, ...span]),
        ...(by === "head" && { heads: [column] }),
      },
    ];
  };
  let [started, done] = [0, 0];
  const report = () => onProgress?.({ task: `Patching ${hook}`, done, total: cells.length, unit: "runs" });
  const work = async () => {
    while (started < cells.length) {
      const { row, column } = cells[started++];
      const steer = [settled.corruptSteer ?? [], patchesOf(blocks[row], column)].flat();
      values[row][column] = await measure(settled.corrupt, steer);
      done++;
      report();
    }
  };
  report();
  await Promise.all(range(0, RUNS_AT_ONCE).map(work)).finally(() => (started = cells.length));
  return { hook, by, metric: metric.name, clean, corrupt, blocks: [...blocks], tokens, from, values };
}
