import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../formats/errors";
import type { JobOptions } from "../formats/progress";
import { FULL_SCALE } from "../interpret/dials/dials";
import { DIMENSIONS } from "../interpret/dials/types";
import type { Addition, Model } from "../model/types";
import { norm } from "../model/vectors";
import { countArgument, numberWhere } from "./arguments";
import { interruptible, oneLine } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";

interface ExportFlags extends ModelFlags {
  levels: Record<string, number>;
  dials?: string;
  out: string;
}

interface ImportFlags extends ModelFlags {
  strength?: number;
  blocks?: [number, number];
  prompt?: string;
  maxTokens?: number;
}

/** A parser for a flag that sets dials by name. */
export function levelsArgument(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const expected = `names with levels from -${FULL_SCALE} to ${FULL_SCALE}, such as valence=6,arousal=-3`;
  const level = numberWhere(expected, (value) => Math.abs(value) <= FULL_SCALE);
  const pairs = text.split(",").map((part) => part.split("="));
  if (pairs.some((pair) => pair.length !== 2)) throw new InvalidArgumentError(`Give ${expected}.`);
  return { ...earlier, ...Object.fromEntries(pairs.map(([name, value]) => [name.trim(), level(value)])) };
}

function blocksArgument(text: string): [number, number] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  if (!(Number(first) <= Number(last)))
    throw new InvalidArgumentError("Give a block, or a range such as 10-20.");
  return [Number(first), Number(last)];
}

function printAdditions(steer: Addition[]): void {
  for (const { hook, direction, strength = 1 } of steer) {
    const length = Math.abs(strength) * norm(Float32Array.from(direction));
    console.log(`${hook}: adds a vector of length ${length.toPrecision(4)} at every position`);
  }
}

/** Before the model is loaded and its dials fitted, which may take minutes. */
function checkExport({ levels, dials, out }: ExportFlags): void {
  if (!/\.gguf$/i.test(out)) throw new UsageError(`--out should end in .gguf, but is ${out}`);
  const unknown = Object.keys(levels).find((name) => !DIMENSIONS.some((known) => known === name));
  if (!dials && unknown !== undefined) {
    throw new UsageError(`There is no dial "${unknown}"; the dials are ${DIMENSIONS.join(", ")}`);
  }
}

async function exportVector(model: Model, flags: ExportFlags, job: JobOptions): Promise<void> {
  const { emotionDials, exportControlVector, loadDials } = await import("../interpret/dials/index.js");
  const dials = flags.dials ? loadDials(flags.dials) : await emotionDials(model, job);
  printAdditions(await exportControlVector(model, dials.at(flags.levels), flags.out, job));
  console.log(`Wrote ${resolve(flags.out)}. Give it to llama.cpp with --control-vector.`);
}

async function importVector(model: Model, path: string, flags: ImportFlags, job: JobOptions): Promise<void> {
  const { importControlVector } = await import("../interpret/dials/index.js");
  const { strength, blocks, prompt, maxTokens } = flags;
  const steer = importControlVector(model, path, { ...job, strength, blocks });
  printAdditions(steer);
  if (prompt === undefined) return;
  const options = { maxTokens, generationConfig: false, signal: job.signal };
  const [plain, steered] = await Promise.all([
    model.generate(prompt, options),
    model.generate(prompt, { ...options, steer }),
  ]);
  console.log(`\nWithout it: ${oneLine(plain.text)}\n\nWith it: ${oneLine(steered.text)}`);
}

/** Adds `affect-lab control-vector export` and `import`. */
export function addControlVectorCommand(program: Command): void {
  const command = program
    .command("control-vector")
    .description("exchange steering vectors with llama.cpp and repeng");
  const exporter = command
    .command("export")
    .description("write a setting of the dials as a GGUF control vector")
    .requiredOption("--levels <list>", "such as valence=6,arousal=-3", levelsArgument)
    .requiredOption("--out <file>", "the .gguf file to write")
    .option("--dials <file>", "a file of saveDials (default: the model's emotion dials)");
  addLocalModelOptions(exporter).action((flags: ExportFlags) =>
    interruptible((job) => {
      checkExport(flags);
      return withModel(flags, job, (model) => exportVector(model, flags, job));
    }),
  );
  const importer = command
    .command("import <file>")
    .description("check a GGUF control vector against the model, and try it on a prompt")
    .option(
      "--strength <x>",
      "what its directions are multiplied by (default: 1)",
      numberWhere("a number", () => true),
    )
    .option("--blocks <first-last>", "the blocks to steer (default: all in the file)", blocksArgument)
    .option("--prompt <text>", "print the greedy reply to this, without the vector and with it")
    .option("--max-tokens <n>", "the longest reply (default: 256)", countArgument);
  addLocalModelOptions(importer).action((path: string, flags: ImportFlags) =>
    interruptible((job) => withModel(flags, job, (model) => importVector(model, path, flags, job))),
  );
}
