import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { hashFile, hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { cachePath } from "../../formats/paths";
import type { Repository } from "../hub";

const SINGLE = "model.safetensors";
const INDEX = "model.safetensors.index.json";

const indexSchema = z.object({ weight_map: z.record(z.string(), z.string()) });

/** Whether a repository holds a whole model. Some trainers save a `config.json` beside an adapter. */
export async function holdsModel({ find }: Repository): Promise<boolean> {
  return Boolean((await find("config.json")) && ((await find(INDEX)) ?? (await find(SINGLE))));
}

/** The local paths of a repository's safetensors files, downloaded if need be. */
export async function weightFiles(repository: Repository): Promise<string[]> {
  const single = await repository.find(SINGLE);
  if (single) return [single];
  const indexPath = await repository.find(INDEX);
  if (!indexPath) {
    // If the hub could not be asked, that is the cause.
    for (const name of [SINGLE, INDEX]) await repository.find(name, { certain: true });
    throw new Error(`${repository.id} has no weights in safetensors form (${SINGLE} or ${INDEX})`);
  }
  const index = indexSchema.safeParse(readJson(indexPath)).data;
  if (!index) throw new Error(`${indexPath} has no weight_map from tensor names to files`);

  const paths: string[] = [];
  for (const shard of [...new Set(Object.values(index.weight_map))].sort()) {
    const path = await repository.find(shard, { certain: true });
    if (!path) throw new Error(`${repository.id} is missing the shard ${shard}, which ${INDEX} lists`);
    paths.push(path);
  }
  return paths;
}

/** A file's SHA-256, remembered for as long as the file is untouched. */
async function rememberedHash(path: string): Promise<string> {
  const { size, mtimeMs, ctimeMs, ino } = statSync(path);
  const note = cachePath("hashes", hashValue([realpathSync(path), size, mtimeMs, ctimeMs, ino]));
  if (existsSync(note)) return readFileSync(note, "utf8");
  const hash = await hashFile(path);
  writeFileAtomic(note, hash);
  return hash;
}

/** What stands in for a commit in a local folder: a hash of its weights and settings. */
export async function folderRevision(configPath: string, weights: readonly string[]): Promise<string> {
  const hashes: string[] = [];
  for (const path of weights) hashes.push(await rememberedHash(path));
  return hashValue([readJson(configPath), hashes]).slice(0, 40);
}
