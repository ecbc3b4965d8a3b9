import { UsageError } from "../../formats/errors";

/** The files of a model: one commit of a hub repository, or a folder. */
export interface Repository {
  /** The hub id, or the folder's name. */
  id: string;
  /** The hub commit; undefined for a folder. */
  commit?: string;
  /**
   * The local path of a file, downloaded if needed; undefined if the repository has no such file. With no
   * hub to ask, a file that the cache knows nothing of counts as absent, or with `certain` is an error.
   */
  find(name: string, options?: { certain?: boolean }): Promise<string | undefined>;
  /** As `find`, but a missing file is an error. */
  get(name: string): Promise<string>;
}

/** The parts of a name such as `onnx/model.onnx`. Shard lists supply names, so none may lead outside. */
export function pathParts(name: string): string[] {
  const parts = name.split("/");
  if (parts.some((part) => /^\.{0,2}$|[\\:\0]/.test(part))) {
    throw new UsageError(`${JSON.stringify(name)} is not a name inside a repository`);
  }
  return parts;
}
