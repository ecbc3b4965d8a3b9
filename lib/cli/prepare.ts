import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../formats/errors";
import type { JobOptions } from "../formats/progress";
import type { ReaderName } from "../interpret/reader";
import type { Precision } from "../model";
import { DEFAULT_MODEL, PRECISIONS } from "../model/local/choices";
import { terminalProgress } from "./progress";

interface Flags {
  to?: string;
  model?: string[];
  set?: string[];
  precision?: Precision;
  dials: boolean;
  sets: boolean;
  program: boolean;
  jupyter: boolean;
  reader?: ReaderName;
}

const NOTEBOOKS_SETS = ["emobank"];

async function addProgram(folder: string, job: JobOptions): Promise<void> {
  await (await import("./workbench/copy-program.js")).copyProgram(join(folder, "program"), job);
  (await import("./workbench/prepare.js")).writeLauncher(folder);
}

async function prepare(flags: Flags, job: JobOptions): Promise<void> {
  const { claimFolder, fetchNeeds, gather } = await import("./workbench/prepare.js");
  const { downloadWheels, findJupyter, installJupyter } = await import("./workbench/jupyter.js");
  if (flags.to === "") throw new UsageError("--to is empty");
  const folder = flags.to && resolve(flags.to);
  const local = flags.model?.find((id) => existsSync(id));
  if (folder && local) {
    throw new UsageError(`${local} is a folder, not a hub id. Copy it into ${folder} yourself.`);
  }
  const models = flags.model ?? [DEFAULT_MODEL];
  const sets = [...(flags.sets ? NOTEBOOKS_SETS : []), ...(flags.set ?? [])];
  sets.forEach((await import("../tasks/sets/catalogue.js")).findSet);
  if (folder) claimFolder(folder);
  const readers: ReaderName[] = [...new Set(["minilm", flags.reader ?? "minilm"] as const)];
  const uses = await fetchNeeds({ ...flags, models, sets, readers }, job);
  const names = [
    ...models.map((id) => (flags.dials ? `${id} with its dials` : id)),
    readers.length > 1 ? "both readers" : "the reader",
    ...sets,
  ];
  if (!folder) {
    if (flags.jupyter && !(await findJupyter())) await installJupyter();
    return console.log(`Ready to work offline on this computer: ${names.join(", ")}.`);
  }

  await gather(folder, uses, job);
  (await import("./workbench/copy-notebooks.js")).copyNotebooks(join(folder, "notebooks"));
  if (flags.program) await addProgram(folder, job);
  if (flags.jupyter) {
    console.error("Downloading JupyterLab");
    const python = (await downloadWheels(join(folder, "wheels"))).replace(/^(\d+\.\d+).*/, "$1");
    names.push(`JupyterLab for Python ${python} on ${process.platform} ${process.arch}`);
  }
  console.log(`${folder} holds the notebooks, ${names.join(", ")}.`);
  console.log(`Copy it anywhere, and in it run: ${flags.program ? "node start.cjs" : "affect-lab lab"}`);
}

/** Adds `affect-lab prepare`. */
export function addPrepareCommand(program: Command): void {
  const collect = (name: string, earlier: string[] = []) => [...earlier, name];
  program
    .command("prepare")
    .description("download and fit beforehand what the notebooks need, to work offline")
    .option("--to <dir>", "also gather it in one folder, with the notebooks and the program, for a class")
    .option("--model <id>", "this model in place of the notebooks' own; may repeat", collect)
    .addOption(
      new Option("--precision <name>", "fit dials for this precision (default: q8)").choices(PRECISIONS),
    )
    .option("--set <name>", "a further public set, such as gsm8k; may repeat", collect)
    .addOption(
      new Option("--reader <name>", "a further VAD reader; roberta is more accurate, and 500 MB").choices([
        "minilm",
        "roberta",
      ]),
    )
    .option("--no-dials", "fit no emotion dials")
    .option("--no-sets", "leave out the public sets that the notebooks use")
    .option("--no-jupyter", "leave out JupyterLab")
    .option("--no-program", "with --to, leave out affect-lab itself")
    // Each step is atomic or resumable, so Ctrl-C needs no handling.
    .action((flags: Flags) => prepare(flags, { onProgress: terminalProgress() }));
}
