import { join, parse } from "node:path";
import { type Command, Option } from "commander";
import type { JobOptions } from "../formats/progress";
import type { Model } from "../model";
import type { SuvaTree, SuvaTreeOptions } from "../studies/suva/suva-tree";
import { countArgument } from "./arguments";
import { interruptible, oneLine } from "./job";
import { withModel } from "./model-options";

interface Flags extends Omit<SuvaTreeOptions, "model"> {
  coder?: string;
  out?: string;
}

const listArgument = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((name) => name.trim()),
];

async function writeFiles({ replies, tree, tables, figures }: SuvaTree, folder: string): Promise<void> {
  const { toCsv } = await import("../formats/csv.js");
  const { makeSheet, syncFolder } = await import("../view/files/index.js");
  const place = { study: { name: "suva", title: "SUVA" }, name: "replies", heading: "Replies" };
  const { files } = await makeSheet(place, {
    tables: Object.values(tables),
    figures: Object.values(figures),
  });
  const sentences = replies.flatMap(({ row, choice, sentences }) =>
    sentences.map(({ sentence, label }) => [row, choice, sentence, label]),
  );
  files.set("sentences.csv", toCsv(["row", "choice", "sentence", "label"], sentences));
  files.set("tree.json", `${JSON.stringify(tree, null, 1)}\n`);
  syncFolder(folder, files);
}

async function treeCommand(file: string, { coder, out, ...options }: Flags, job: JobOptions): Promise<void> {
  const { suvaTree } = await import("../studies/suva/suva-tree.js");
  const { decisionTreeText } = await import("../view/tree.js");
  const folder = out ?? join("runs", "suva-tree", parse(file).name);
  async function analyse(model?: Model): Promise<void> {
    const result = await suvaTree(file, { ...options, ...job, model });
    await writeFiles(result, folder);
    const tree = decisionTreeText(result.tree, { outcome: result.outcome, unit: "reply" }).split("\n");
    const lines = [...tree, "", result.answer, `The figure, tables and coded sentences are in ${folder}`];
    console.log(lines.map(oneLine).join("\n"));
  }
  await (coder === undefined ? analyse() : withModel({ model: coder }, job, analyse));
}

/** Adds `affect-lab suva-tree`. */
export function addSuvaTreeCommand(program: Command): void {
  program
    .command("suva-tree")
    .description("code the reasoning in a table of replies, and fit a tree that predicts each choice")
    .argument("<file>", "a table with a reply and a choice on each row")
    .option(
      "--predictors <columns>",
      "columns that describe the situation, such as persona,stake",
      listArgument,
    )
    .option("--categorical <columns>", "further predictors, whose numbers are categories", listArgument)
    .option("--outcome <choice>", "the choice to predict (needed if there are more than two)")
    .option("--group <column>", "rows that share this, such as the game, are held out together")
    .option("--max-depth <n>", "the most questions on a path (default: 3)", countArgument)
    .option(
      "--min-split <n>",
      "the fewest replies in a node that is split (default: 20 at most)",
      countArgument,
    )
    .option("--out <dir>", "the folder to write (default: runs/suva-tree/ and the file's name)")
    .optionsGroup("Coding:")
    .option("--codebook <file>", "a codebook to use in place of ours")
    .option("--coder <name>", "a model that codes: a hub id or a folder (default: the codebook's phrases)")
    .option("--whole-reply", "also code the sentence that states the choice, and what follows")
    .optionsGroup("Reading the file:")
    .option("--reply <column>", "the column of replies (default: reply, response, reasoning, output or text)")
    .option("--choice <column>", "the column of choices (default: choice, action or decision)")
    .option("--labels <a,b>", "read each choice from its reply, as one of these two labels", listArgument)
    .option("--sheet <name>", "the sheet of a workbook")
    .addOption(new Option("--decimal <mark>", "the decimal mark, if it is in doubt").choices([".", ","]))
    .option("--encoding <name>", "the file's encoding, if it is in doubt")
    .action((file: string, flags: Flags) => interruptible((job) => treeCommand(file, flags, job)));
}
