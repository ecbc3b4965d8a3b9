import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { messageOf, UsageError } from "../formats/errors";
import type { JobOptions } from "../formats/progress";
import { checkStampReplaceable } from "../formats/replaceable";
import type { Tensor } from "../formats/safetensors";
import { stamp } from "../formats/stamp";
import type { CaptureOptions, Model, Prompt } from "../model";
import { interruptible } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";

const [KIND, VERSION] = ["capture", 1];
const TEXTS_AT_ONCE = 32;

interface Flags extends ModelFlags, Pick<CaptureOptions, "pool"> {
  input: string;
  hook: string[];
  out: string;
  column?: string;
  chat?: boolean;
}

interface Input {
  prompt: Prompt;
  /** The file and row, for messages. */
  where: string;
}

async function readInputs({ input, column, chat }: Flags, warn: (message: string) => void): Promise<Input[]> {
  const { readTable } = await import("../formats/table/index.js");
  const columns = {
    text: { type: "text", optional: true, verbatim: true },
    ids: { type: "list", optional: true },
  } as const;
  const { rows, notes } = await readTable(input, {
    columns,
    names: column ? { text: column } : undefined,
  });
  notes.forEach(warn);
  return rows.map(({ row, values: { text, ids } }) => {
    const where = `${input}, row ${row}`;
    if (ids && !column) return { where, prompt: { ids: ids as number[] } };
    if (!text) throw new UsageError(`${where} has neither text nor ids`);
    return { where, prompt: chat ? text : { text } };
  });
}

async function capture(model: Model, inputs: Input[], flags: Flags, job: JobOptions): Promise<void> {
  const { streamSafetensors } = await import("../formats/safetensors-stream.js");
  const { hook: hooks, pool, out } = flags;
  const captureRow = async ({ prompt, where }: Input, i: number): Promise<[string, Tensor][]> => {
    try {
      const { activations } = await model.capture(prompt, { hooks, pool, signal: job.signal });
      return Object.entries(activations).map(([hook, tensor]) => [`${i}.${hook}`, tensor]);
    } catch (error) {
      throw new (error instanceof UsageError ? UsageError : Error)(`${where}: ${messageOf(error)}`, {
        cause: error,
      });
    }
  };
  const report = (done: number) =>
    job.onProgress?.({ task: "Capturing", done, total: inputs.length, unit: "texts" });
  async function* tensors(): AsyncGenerator<[string, Tensor]> {
    for (let first = 0; first < inputs.length; first += TEXTS_AT_ONCE) {
      report(first);
      const group = inputs.slice(first, first + TEXTS_AT_ONCE);
      yield* (await Promise.all(group.map((input, i) => captureRow(input, first + i)))).flat();
    }
    report(inputs.length);
  }
  const { id, revision, precision } = model.info;
  const names = inputs.flatMap((_, i) => [...new Set(hooks)].map((hook) => `${i}.${hook}`));
  await streamSafetensors(out, names, tensors(), { ...stamp(KIND, VERSION), model: id, revision, precision });
  console.log(`Wrote ${names.length} tensors to ${resolve(out)}`);
}

/** Adds `affect-lab capture`. */
export function addCaptureCommand(program: Command): void {
  const command = program
    .command("capture")
    .description("write the activations of each text in a table, as tensors named <row>.<hook>")
    .requiredOption("--input <file>", "a table with a text column, or JSON Lines with ids")
    .requiredOption("--hook <name...>", "such as blocks.14.hook_resid_post, or logits; may repeat")
    .requiredOption("--out <file>", "the safetensors file to write")
    .option("--column <name>", "the column that holds the texts (default: text)")
    .option("--chat", "send each text as a user's message, through the chat template")
    .addOption(new Option("--pool <how>", "one vector for each text").choices(["mean", "last"]));
  addLocalModelOptions(command).action((flags: Flags) =>
    interruptible(async (job) => {
      if (resolve(flags.out) === resolve(flags.input)) throw new UsageError("--out would overwrite --input");
      checkStampReplaceable(flags.out, KIND);
      const inputs = await readInputs(flags, job.onWarning ?? console.warn);
      await withModel(flags, job, (model) => capture(model, inputs, flags, job));
    }),
  );
}
