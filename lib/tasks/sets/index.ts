import { readFileSync } from "node:fs";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Item } from "../types";
import { findSet } from "./catalogue";
import { humanEval, humanEvalJs, mbjsp, mbpp } from "./code";
import { type FetchOptions, fetchOptionsSchema, setFile } from "./fetch";
import { arcEasy, bbh, gsm8k, hotpotqa, svamp } from "./questions";
import type { SetReader } from "./reader";
import { TEXT_READERS, type TextRow } from "./texts";

export { listSets, type PublicSet } from "./catalogue";
export { type FetchOptions, fetchOptionsSchema } from "./fetch";
export type { TextRow } from "./texts";

const TASK_READERS: Record<string, SetReader<Item> | undefined> = {
  "arc-easy": arcEasy,
  bbh,
  gsm8k,
  hotpotqa,
  humaneval: humanEval,
  "humaneval-x-js": humanEvalJs,
  mbjsp,
  mbpp,
  svamp,
};

/** The local paths of a public set's files, fetched if need be, with their hashes checked. */
export async function fetchSet(name: string, options?: FetchOptions): Promise<string[]> {
  const { set, files } = findSet(name);
  const paths = [];
  for (const file of files) paths.push(await setFile(set, file, options));
  return paths;
}

async function readSet<Row>(name: string, read: SetReader<Row>, options?: FetchOptions): Promise<Row[]> {
  const { files } = findSet(name);
  const paths = await fetchSet(name, options);
  return (await Promise.all(paths.map((path, index) => read(path, files[index].part)))).flat();
}

/** All the items of a public set, or of one part, in the published order. */
export async function loadSet(name: string, options?: FetchOptions): Promise<Item[]> {
  const read = TASK_READERS[findSet(name).set.name];
  if (!read) throw new UsageError(`${name} holds texts with no answers to grade: read it with loadTexts.`);
  return readSet(name, read, options);
}

/** The rows of a public set of prompts, stories or rated sentences, in the published order. */
export async function loadTexts(name: string, options?: FetchOptions): Promise<TextRow[]> {
  options = parseOptions("loadTexts", fetchOptionsSchema, options);
  const { set } = findSet(name);
  const read = TEXT_READERS[set.name];
  if (!read) throw new UsageError(`${name} is a task: read it with loadTask.`);
  if (name === "goemotions/labels") throw new UsageError("goemotions has texts in train, dev and test.");
  const rows = (await readSet(name, read, options)).map((row): TextRow => ({
    ...row,
    id: `${set.name}/${row.id}`,
  }));
  if (set.name !== "goemotions") return rows;
  const [labelFile] = await fetchSet("goemotions/labels", options);
  const names = readFileSync(labelFile, "utf8").split("\n");
  return rows.map((row) => ({
    ...row,
    labels: (row.labels as string[]).map((label) => names[Number(label)]),
  }));
}
