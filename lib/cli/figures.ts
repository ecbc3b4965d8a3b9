import { join, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { ALL_FORMATS, DEFAULT_FORMATS, type Format } from "../view/files/formats";
import { formatCount } from "../view/format";

const COMMAND = "affect-lab figures";

interface Flags {
  out?: string;
  study?: string[];
  format?: Format[];
  font?: string;
  fontSize?: number;
}

function formatList(text: string, earlier: Format[] = []): Format[] {
  const formats = text.toLowerCase().split(/\s*,\s*/) as Format[];
  if (formats.every((format) => ALL_FORMATS.includes(format))) return [...earlier, ...formats];
  throw new InvalidArgumentError(`The formats are ${ALL_FORMATS.join(", ")}.`);
}

function pixels(text: string): number {
  if (Number(text) >= 4 && Number(text) <= 48) return Number(text);
  throw new InvalidArgumentError("Give a number of pixels from 4 to 48.");
}

async function figuresCommand(dirs: string[], flags: Flags): Promise<void> {
  const { findStudy } = await import("../studies/find.js");
  const { figureFiles } = await import("../studies/results/figures.js");
  const { resultsFolder } = await import("../studies/results/stored.js");
  const { addSheets, formatsIn } = await import("../view/files/index.js");
  const { facesOf } = await import("../view/picture/font-files.js");
  const { format: asked = DEFAULT_FORMATS, font: family, fontSize: size } = flags;
  // A font that is missing should stop the command, not each figure.
  if (family) facesOf(family);
  const studies = await Promise.all((flags.study ?? []).map(findStudy));
  const out = resolve(flags.out ?? join(dirs[0] ?? "runs", "figures"));
  // A paper may include the files that are there, so they are renewed too.
  const formats = [...new Set([...asked, ...formatsIn(out)])];
  const look = { formats, font: { ...(family && { family }), ...(size && { size }) } };
  const { files, sheets } = await figureFiles(dirs.length ? dirs : [resultsFolder()], COMMAND, studies, look);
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
    .description("write a run's figures as PNG, SVG or PDF, and its tables as Markdown, CSV or LaTeX")
    .argument("[dir...]", "run folders, or a folder of them (default: the stored results)")
    .option("--out <dir>", "the folder to write (default: figures, in the first folder or in runs)")
    .option("--format <list>", `any of ${ALL_FORMATS.join(",")} (default: all but pdf)`, formatList)
    .option("--font <family>", 'the font of every label, such as "Times New Roman"')
    .option("--font-size <pixels>", "the size of every label (default: 12, which is 9 points)", pixels)
    .option("--study <file>", "your own study's file, if it compares runs; may repeat", collect)
    .action(figuresCommand);
}
