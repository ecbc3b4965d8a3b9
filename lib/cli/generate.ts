import { type Command, InvalidArgumentError, Option } from "commander";
import type { JobOptions } from "../formats/progress";
import { type Dimension, FULL_SCALE } from "../interpret/dials/dials";
import type { GenerateOptions, Model } from "../model";
import { countArgument, numberWhere } from "./arguments";
import { interruptible } from "./job";
import { addModelOptions, type ModelFlags, withModel } from "./model-options";

interface Flags
  extends
    ModelFlags,
    Pick<
      GenerateOptions,
      | "seed"
      | "temperature"
      | "maxTokens"
      | "topP"
      | "topK"
      | "prefill"
      | "thinking"
      | "thinkingTokens"
      | "generationConfig"
    > {
  prompt: string;
  vad?: Record<Dimension, number>;
  plain?: boolean;
  json?: boolean;
}

function vadArgument(text: string): Record<Dimension, number> {
  const expected = `three numbers from -${FULL_SCALE} to ${FULL_SCALE}, such as -6,3,0`;
  const parts = text.split(",").map(numberWhere(expected, (level) => Math.abs(level) <= FULL_SCALE));
  if (parts.length !== 3) throw new InvalidArgumentError(`Give ${expected}.`);
  const [valence, arousal, dominance] = parts;
  return { valence, arousal, dominance };
}

/** A model's text must not carry commands to the terminal. */
const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "");

async function generate(model: Model, flags: Flags, job: JobOptions): Promise<void> {
  const {
    vad,
    seed,
    temperature,
    maxTokens,
    topP,
    topK,
    prefill,
    thinking,
    thinkingTokens,
    generationConfig,
  } = flags;
  const options: GenerateOptions = {
    seed,
    temperature,
    maxTokens,
    topP,
    topK,
    prefill,
    thinking,
    thinkingTokens,
    generationConfig,
    signal: job.signal,
  };
  if (vad && Object.values(vad).some((level) => level !== 0)) {
    const { emotionDials } = await import("../interpret/dials/index.js");
    options.steer = (await emotionDials(model, job)).at(vad);
  }
  const prompt = flags.plain ? { text: flags.prompt } : flags.prompt;
  if (flags.json) {
    const { text, thinking, finish, usage, sampling } = await model.generate(prompt, options);
    console.log(JSON.stringify({ text, thinking, finish, usage, sampling, vad, model: model.info }));
    return;
  }
  let opening = prefill ?? "";
  const onText = (piece: string): void => {
    process.stdout.write(printable(opening + piece));
    opening = "";
  };
  await model.generate(prompt, { ...options, onText });
  onText("\n");
}

/** Adds `affect-lab generate`. */
export function addGenerateCommand(program: Command): void {
  const command = program
    .command("generate")
    .description("write one reply, with the emotion dials set")
    .requiredOption("--prompt <text>", "the user's message")
    .option(
      "--vad <v,a,d>",
      "valence, arousal and dominance, each from -10 to 10; for a new model, the first use fits the dials",
      vadArgument,
    )
    .option(
      "--seed <n>",
      "the seed for sampling (default: 0)",
      numberWhere("a whole number", Number.isSafeInteger),
    )
    .option(
      "--temperature <t>",
      "0 is greedy (default: the model's generation_config.json, or 0)",
      numberWhere("0 or more", (value) => value >= 0),
    )
    .option(
      "--top-p <p>",
      "sample from this much of the probability",
      numberWhere("a number above 0, at most 1", (p) => p > 0 && p <= 1),
    )
    .option("--top-k <k>", "sample from this many tokens", countArgument)
    .option("--max-tokens <n>", "the longest answer (default: 256)", countArgument)
    .option("--prefill <text>", "the reply's first words")
    .option("--thinking", "let a model that can think do so")
    .addOption(new Option("--no-thinking", "have it answer at once (the default)"))
    .option("--thinking-tokens <n>", "the longest thinking (default: 2048)", countArgument)
    .option("--no-generation-config", "ignore the sampling that the model's files ask for")
    .option("--plain", "continue the prompt as plain text, with no chat template")
    .option("--json", "print one JSON object, with the reply under text");
  addModelOptions(command).action((flags: Flags) =>
    interruptible((job) => withModel(flags, job, (model) => generate(model, flags, job))),
  );
}
