/** Append-only JSON Lines. A line counts once its newline is written; what follows the last one is torn. */
import { closeSync, createReadStream, existsSync, fdatasyncSync, fstatSync, ftruncateSync } from "node:fs";
import { openSync, readSync, writeFileSync } from "node:fs";
import { messageOf } from "../formats/errors";

const NEWLINE = 10;
const SYNC_EVERY_MS = 1000;

/** Where a line lies in its file, in bytes. */
export interface Place {
  offset: number;
  length: number;
}

/** The record on a last line that lacks its newline, as after editing by hand; undefined if it is torn. */
function wholeRecord(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString("utf8"));
  } catch {
    return undefined;
  }
}

/** Streams a file's records with their places. A missing file is empty, and a torn last line is skipped. */
export async function* readPlacedLines<T extends { id: string }>(path: string): AsyncGenerator<[T, Place]> {
  if (!existsSync(path)) return;
  let pieces: Buffer[] = [];
  let [offset, number] = [0, 0];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const bytes = Buffer.concat([...pieces, chunk.subarray(start, end)]);
      const text = bytes.toString("utf8").trim();
      pieces = [];
      number++;
      if (text) yield [parseLine<T>(text, path, number), { offset, length: bytes.length }];
      offset += bytes.length + 1;
    }
    pieces.push(chunk.subarray(start));
  }
  const tail = Buffer.concat(pieces);
  const last = wholeRecord(tail) as T | undefined;
  if (typeof last?.id === "string") yield [last, { offset, length: tail.length }];
}

function parseLine<T extends { id: string }>(text: string, path: string, number: number): T {
  try {
    const record = JSON.parse(text) as T | null;
    if (typeof record?.id !== "string") throw new Error("it has no id");
    return record;
  } catch (error) {
    throw new Error(`${path}, line ${number} is damaged (${messageOf(error)}). Mend or delete that line.`, {
      cause: error,
    });
  }
}

/** Streams a file's records. */
export async function* readLines<T extends { id: string }>(path: string): AsyncGenerator<T> {
  for await (const [record] of readPlacedLines<T>(path)) yield record;
}

/** A write to the run folder failed. This ends the run, where an error in a trial does not. */
export class StorageError extends Error {
  override name = "StorageError";

  constructor(path: string, cause: unknown) {
    const advice = "Stored trials are safe: make room or mend the cause, then run the same command again.";
    super(`Cannot write ${path}: ${messageOf(cause)}. ${advice}`, { cause });
  }
}

/** A JSON Lines file open for appending. Opening it cuts off a torn last line. */
export class LineFile {
  private readonly fd: number;
  private size: number;
  private syncedAt = Date.now();
  private failure?: StorageError;

  constructor(private readonly path: string) {
    this.fd = openSync(path, "a+");
    try {
      this.size = fstatSync(this.fd).size;
      this.mendTail();
    } catch (error) {
      closeSync(this.fd);
      throw new StorageError(path, error);
    }
  }

  /** Returns once the system has the line, so that killing the process cannot lose it. */
  append(record: { id: string }): Place {
    // Nothing may follow half a line, even if the disk has room again.
    if (this.failure) throw this.failure;
    const bytes = Buffer.from(`${JSON.stringify(record)}\n`);
    try {
      writeFileSync(this.fd, bytes);
      if (Date.now() - this.syncedAt > SYNC_EVERY_MS) {
        fdatasyncSync(this.fd);
        this.syncedAt = Date.now();
      }
    } catch (error) {
      throw (this.failure = new StorageError(this.path, error));
    }
    const place = { offset: this.size, length: bytes.length - 1 };
    this.size += bytes.length;
    return place;
  }

  read<T>({ offset, length }: Place): T {
    return JSON.parse(this.bytes(offset, length).toString("utf8")) as T;
  }

  close(): void {
    try {
      if (!this.failure) fdatasyncSync(this.fd);
    } finally {
      closeSync(this.fd);
    }
  }

  private bytes(offset: number, length: number): Buffer {
    const buffer = Buffer.alloc(length);
    return buffer.subarray(0, readSync(this.fd, buffer, 0, length, offset));
  }

  private mendTail(): void {
    let start = this.size;
    while (start > 0) {
      const from = Math.max(0, start - 65536);
      const newline = this.bytes(from, start - from).lastIndexOf(NEWLINE);
      start = from + newline + 1;
      if (newline >= 0) break;
    }
    if (start === this.size) return;
    if (wholeRecord(this.bytes(start, this.size - start))) {
      writeFileSync(this.fd, "\n");
      this.size++;
      return;
    }
    // Windows cannot truncate through a descriptor that was opened for appending.
    const fd = openSync(this.path, "r+");
    try {
      ftruncateSync(fd, (this.size = start));
    } finally {
      closeSync(fd);
    }
  }
}
