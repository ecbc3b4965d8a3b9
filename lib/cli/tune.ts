import { type Command, InvalidArgumentError, Option } from "commander";
import type { AnalyseOptions } from "../experiment";
import { formatPercent } from "../view/format";
import type { TuneOptions, Tuning } from "../studies/e-steer/tune";
import type { TaskOptions } from "../tasks";
import { countArgument, numberWhere } from "./arguments";
import { levelsArgument } from "./control-vector";
import { interruptible, oneLine } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";

type Passed =
  "budget" | "maxTokens" | "temperature" | "thinking" | "thinkingTokens" | "reasoning" | "seed" | "out";
type Reading = "sheet" | "decimal" | "encoding" | "answerFormat";

interface Flags extends ModelFlags, Pick<TuneOptions, Passed>, Pick<TaskOptions, Reading | "names"> {
  task: string;
  try?: TuneOptions["settings"];
  dials?: string;
  json?: boolean;
}

function namesArgument(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, wanted, own] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (!wanted)
    throw new InvalidArgumentError("Give a column and your file's name for it, such as answer=Solution.");
  return { ...earlier, [wanted]: own };
}

async function describe({ search, usage, answer }: Tuning): Promise<string> {
  const { nameOf } = await import("../studies/e-steer/tune/wording.js");
  const rows = [search.neutral, ...search.settings].map(({ setting, items, accuracy, validity }) => [
    oneLine(nameOf(setting)),
    String(items),
    formatPercent(accuracy),
    formatPercent(validity),
  ]);
  const width = Math.max(...rows.map(([name]) => name.length));
  const lines = [["Search", "items", "correct", "readable"], ...rows].map(
    ([name, ...numbers]) => name.padEnd(width) + numbers.map((text) => text.padStart(10)).join(""),
  );
  const spent = `${usage.replies} replies of a budget of ${usage.budget}; ${usage.reused} were stored already.`;
  return [...lines, "", spent, "", oneLine(answer)].join("\n");
}

async function tuneCommand(flags: Flags, job: AnalyseOptions): Promise<void> {
  const { planTuning, tune } = await import("../studies/e-steer/tune/index.js");
  const { loadDials } = await import("../interpret/dials/index.js");
  const { loadTask } = await import("../tasks/index.js");
  const { names, sheet, decimal, encoding, answerFormat } = flags;
  const { budget, maxTokens, temperature, thinking, thinkingTokens, reasoning, seed, out } = flags;
  const asking = { budget, maxTokens, temperature, thinking, thinkingTokens, reasoning, seed, out };
  const items = await loadTask(flags.task, { ...job, names, sheet, decimal, encoding, answerFormat });
  const dials = flags.dials === undefined ? undefined : loadDials(flags.dials);
  const options = { ...job, ...asking, settings: flags.try, dials };
  // A slip should not be found only after a download.
  planTuning(items, options);

  await withModel(flags, job, async (model) => {
    const tuning = await tune(model, items, options);
    for (const note of tuning.notes) job.onWarning?.(note);
    console.log(flags.json ? JSON.stringify(tuning) : await describe(tuning));
  });
}

/** Adds `affect-lab tune`. */
export function addTuneCommand(program: Command): void {
  const command = program
    .command("tune")
    .description("find the best dial setting for your own task, and test it on held-out items")
    .requiredOption("--task <file>", "a table with a question and an answer on each row, or a task's name")
    .option("--budget <replies>", "the most replies, search and test together (default: 2000)", countArgument)
    .option(
      "--try <levels>",
      "a setting to try, such as valence=-3,arousal=3; may repeat (default: each dial alone at ±3, ±6 and ±9)",
      (text: string, earlier: NonNullable<Flags["try"]> = []) => [...earlier, levelsArgument(text)],
    )
    .option("--dials <file>", "dials of your own, as saveDials writes them")
    .option("--max-tokens <n>", "the longest reply (default: 256)", countArgument)
    .option(
      "--temperature <t>",
      "0 is greedy (default: 0)",
      numberWhere("0 or more", (value) => value >= 0),
    )
    .option("--no-reasoning", "ask for the answer alone, without working")
    .option("--thinking", "let a model that can think do so (default: it answers at once)")
    .option("--thinking-tokens <n>", "the longest thought (default: 2048)", countArgument)
    .addOption(new Option("--no-thinking", "have it answer at once"))
    .option(
      "--seed <n>",
      "for the split and for sampling (default: 0)",
      numberWhere("a whole number", Number.isSafeInteger),
    )
    .option("--out <dir>", "the folder that keeps the replies (default: runs/tune)")
    .option("--json", "print one JSON object")
    .optionsGroup("Reading the file:")
    .option(
      "--names <column=name>",
      "your file's name for a column, such as answer=Solution; may repeat",
      namesArgument,
    )
    .option("--answer-format <name>", "how the answers name an option, if it is in doubt")
    .option("--sheet <name>", "the sheet of a workbook")
    .addOption(new Option("--decimal <mark>", "the decimal mark, if it is in doubt").choices([".", ","]))
    .option("--encoding <name>", "the file's encoding, if it is in doubt");
  const stopped = "Stopped. Finished replies are stored; the same command carries on.";
  addLocalModelOptions(command).action((flags: Flags) =>
    interruptible((job) => tuneCommand(flags, job), stopped),
  );
}
