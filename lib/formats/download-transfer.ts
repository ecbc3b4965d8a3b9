import { closeSync, fsyncSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isTransient, networkCause, requestFile, retryAfter, watchdog } from "./http";

/** Why a transfer ended early. */
export interface Setback {
  cause: string;
  /** Trying again will not help. */
  final?: boolean;
  waitMs?: number;
}

interface TransferOptions {
  size?: number;
  headers?: Record<string, string>;
  stallMs: number;
  signal?: AbortSignal;
  onBytes: (done: number, total: number | undefined) => void;
}

/** The length of a file, or 0 if there is none. */
export function bytesIn(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** One request that appends the rest of a file to `partial`. Network faults are returned, others thrown. */
export async function transfer(
  url: string,
  partial: string,
  { size, headers, stallMs, signal, onBytes }: TransferOptions,
): Promise<Setback | undefined> {
  let done = bytesIn(partial);
  if (done > 0 && done === size) return undefined;
  const watch = watchdog(stallMs, signal);
  let fd: number | undefined;
  try {
    const response = await requestFile(url, {
      headers: done ? { range: `bytes=${done}-` } : {},
      privateHeaders: headers,
      signal: watch.signal,
    }).catch(networkCause);
    if (typeof response === "string") return { cause: response };

    const { status } = response;
    const range = /^bytes (\d+)-\d+\/(\d+)?/.exec(response.headers.get("content-range") ?? "");
    if (status === 416 || (status === 206 && Number(range?.[1]) !== done)) {
      rmSync(partial, { force: true });
      return { cause: "the server would not resume", waitMs: 0 };
    }
    if (status !== 200 && status !== 206) {
      const cause = `the server answered ${status} ${response.statusText}`.trim();
      return { cause, final: !isTransient(status), waitMs: retryAfter(response) };
    }

    // A server that ignores Range sends the whole file again.
    if (status === 200) done = 0;
    const length = response.headers.has("content-encoding") ? null : response.headers.get("content-length");
    const total = size ?? (Number(status === 206 ? range?.[2] : length) || undefined);
    const truncated = (why: string): Setback => ({
      cause: `it was truncated at ${done}${total ? ` of ${total}` : ""} bytes (${why})`,
    });
    fd = openSync(partial, done ? "a" : "w");
    onBytes(done, total);
    const reader = response.body?.getReader();
    while (reader) {
      const part = await reader.read().catch(networkCause);
      if (typeof part === "string") return truncated(part);
      if (part.done) break;
      const chunk = part.value as Uint8Array;
      if (total !== undefined && done + chunk.length > total) {
        return { cause: `the server sent more than the expected ${total} bytes`, final: true };
      }
      writeFileSync(fd, chunk);
      onBytes((done += chunk.length), total);
      watch.feed();
    }
    if (total !== undefined && done < total) return truncated("the server sent no more");
    fsyncSync(fd);
    return undefined;
  } finally {
    watch.stop();
    if (fd !== undefined) closeSync(fd);
  }
}
