/** The models in a prepared folder: plain files, and one list of their commits and hashes. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { checkDigest } from "../../formats/download-digest";
import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { PREPARED_FILE, preparedFolder } from "../../formats/prepared";
import type { JobOptions } from "../../formats/progress";
import { lastCheck, noteChecked } from "./notes";
import { pathParts, type Repository } from "./repository";

export const PREPARED_VERSION = 1;

const modelSchema = z.object({
  id: z.string(),
  /** The branch, tag or commit that was asked for. */
  revision: z.string(),
  commit: z.string(),
  /** Each file's SHA-256. */
  files: z.record(z.string(), z.string()),
});
const listSchema = z.object({ version: z.literal(PREPARED_VERSION), models: z.array(modelSchema) });

export type PreparedModel = z.infer<typeof modelSchema>;

/** The models that a folder lists; none if it was never prepared. */
export function preparedModels(folder: string): PreparedModel[] {
  const path = join(folder, PREPARED_FILE);
  if (!existsSync(path)) return [];
  const stored = readJson(path) as { version?: unknown } | null;
  if (Number(stored?.version) > PREPARED_VERSION) {
    throw new UsageError(`${folder} was prepared by a newer affect-lab. Update, or run its own start.cjs.`);
  }
  const list = listSchema.safeParse(stored).data;
  if (!list) throw new Error(`${path} is damaged. Copy it again from the prepared folder.`);
  return list.models;
}

/** Where a prepared folder keeps a model's file. */
export function preparedPath(
  folder: string,
  { id, commit }: { id: string; commit: string },
  name: string,
): string {
  return join(folder, "models", ...pathParts(`${id.replace("/", "--")}-${commit.slice(0, 7)}/${name}`));
}

/** The prepared folder's copy of a model, if there is one. It never causes a request. */
export function preparedRepository(
  id: string,
  revision: string,
  { onProgress, signal }: JobOptions,
): Repository | undefined {
  const folder = preparedFolder();
  const isWanted = (model: PreparedModel) =>
    model.id === id && [model.revision, model.commit].includes(revision);
  const model = folder && preparedModels(folder).find(isWanted);
  if (!model) return undefined;

  const find = async (name: string): Promise<string | undefined> => {
    if (!Object.hasOwn(model.files, name)) return undefined;
    const path = preparedPath(folder, model, name);
    const sha256 = model.files[name];
    const advice = "Copy it again from the prepared folder.";
    if (!existsSync(path)) throw new Error(`${path} is missing. ${advice}`);
    const last = lastCheck(path);
    if (last?.unchanged && last.etag === sha256) return path;
    const { matches } = await checkDigest(path, { sha256 }, { task: `Checking ${name}`, onProgress, signal });
    if (!matches) throw new Error(`${path} is truncated or damaged: it does not match its hash. ${advice}`);
    noteChecked(path, sha256);
    return path;
  };
  return {
    id,
    commit: model.commit,
    find,
    async get(name) {
      const path = await find(name);
      if (!path) throw new Error(`The copy of ${id} in ${folder} has no file ${name}.`);
      return path;
    },
  };
}
