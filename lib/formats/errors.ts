/** The caller asked for something that cannot be done as asked. The command line exits with 2. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code for an error (`ENOENT`, `ENOSPC`), if it has one. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
