import { type Command, Option } from "commander";
import type { JobOptions } from "../formats/progress";
import type { Model } from "../model";
import type { HeartOptions } from "../studies/heart";
import { METHODS } from "../studies/heart/types";
import { countArgument, numberWhere } from "./arguments";
import { interruptible } from "./job";
import { addModelOptions, type ModelFlags, withModel } from "./model-options";

type Passed = "method" | "rounds" | "candidates" | "schedule" | "cues" | "temperature" | "maxTokens" | "seed";

interface Flags extends ModelFlags, Pick<HeartOptions, Passed> {
  prompt: string;
  verifier: "terminal" | "vote" | "pick";
  json?: boolean;
}

async function solve(model: Model, flags: Flags, { signal }: JobOptions): Promise<void> {
  const { heart } = await import("../studies/heart/heart.js");
  const { outcomeOf } = await import("../studies/heart/show.js");
  const { openTerminal, printable } = await import("../studies/heart/terminal.js");
  const { method, rounds, candidates, schedule, cues, temperature, maxTokens, seed } = flags;
  const options = { method, rounds, candidates, schedule, cues, temperature, maxTokens, seed, signal };
  // Opened once, so that rulings can be piped in too.
  const person = flags.verifier === "terminal" ? openTerminal() : undefined;
  const verifier = person?.check ?? flags.verifier;
  const result = await heart(model, flags.prompt, { ...options, verifier }).finally(() => person?.close());

  const outcome = outcomeOf({ ...result, verifier: flags.verifier });
  console.error(`\n${outcome} (generations: ${result.usage.generations}).`);
  const record = { ...result, verifier: flags.verifier, model: model.info };
  console.log(flags.json ? JSON.stringify(record) : printable(result.final.text));
}

/** Adds `affect-lab heart`. */
export function addHeartCommand(program: Command): void {
  const verifier = new Option("--verifier <name>", "you, a majority vote, or the model's own pick");
  const command = program
    .command("heart")
    .description("answer a question, and revise under emotional cues until you accept")
    .requiredOption("--prompt <text>", "the question")
    .addOption(verifier.choices(["terminal", "vote", "pick"]).default("terminal"))
    .addOption(new Option("--method <name>", "heart, or a baseline (default: heart)").choices(METHODS))
    .option("--rounds <n>", "the most rounds of revision (default: 4)", countArgument)
    .option("--candidates <n>", "generations in each round", countArgument, 2)
    .option("--schedule <name>", "which emotions each round has (default: positive-first)")
    .option("--cues <name>", "a wording, or a table of cues (default: english)")
    .option(
      "--temperature <t>",
      "0 is greedy (default: 0.4)",
      numberWhere("0 or more", (value) => value >= 0),
    )
    .option("--max-tokens <n>", "the longest reply (default: 1024)", countArgument)
    .option("--seed <n>", "the seed (default: 0)", numberWhere("a whole number", Number.isSafeInteger))
    .option("--json", "print one JSON object, with every attempt");
  addModelOptions(command).action((flags: Flags) =>
    interruptible((job) => withModel(flags, job, (model) => solve(model, flags, job))),
  );
}
