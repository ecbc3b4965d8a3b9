import { UsageError } from "./errors";

/** The metadata that marks a file as ours, of this kind and format version. */
export function stamp(kind: string, version: number): Record<string, string> {
  return { format: `affect-lab/${kind}`, version: String(version) };
}

/** Refuses a file of another kind, or of a newer version. */
export function checkStamp(
  path: string,
  metadata: Record<string, string>,
  kind: string,
  version: number,
): void {
  if (metadata.format !== `affect-lab/${kind}`)
    throw new UsageError(`${path} does not hold affect-lab ${kind}`);
  if (!(Number(metadata.version) <= version)) {
    throw new Error(
      `${path} has format version ${metadata.version}, but this affect-lab knows ${version}. Update it.`,
    );
  }
}
