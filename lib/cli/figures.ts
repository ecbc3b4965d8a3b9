import { join, resolve } from "node:path";
import type { Command } from "commander";
import { formatCount } from "../view/format";

const COMMAND = "affect-lab figures";

interface Flags {
  out?: string;
  study?: string[];
}

async function figuresCommand(dirs: string[], flags: Flags): Promise<void> {
  const { findStudy } = await import("../studies/find.js");
  const { figureFiles } = await import("../studies/results/figures.js");
  const { addSheets } = await import("../view/files/index.js");
  const studies = await Promise.all((flags.study ?? []).map(findStudy));
  const { files, sheets } = await figureFiles(dirs, COMMAND, studies);
  const out = resolve(flags.out ?? join(dirs[0], "figures"));
  addSheets(out, files, sheets, COMMAND);
  const count = (kind: "table" | "figure") =>
    formatCount(sheets.flatMap((sheet) => sheet[`${kind}s`]).length, kind);
  console.log(`${count("figure")} and ${count("table")}. Index: ${join(out, "README.md")}`);
}

/** Adds `affect-lab figures`. */
export function addFiguresCommand(program: Command): void {
  const collect = (file: string, earlier: string[] = []) => [...earlier, file];
  program
    .command("figures")
    .description("write a run's figures as SVG and PNG, and its tables as CSV, Markdown and LaTeX")
    .argument("<dir...>", "run folders, or a folder of them")
    .option("--out <dir>", "the folder to write (default: figures, in the first folder)")
    .option("--study <file>", "your own study's file, if it compares runs; may repeat", collect)
    .action(figuresCommand);
}
