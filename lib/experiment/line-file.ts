import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { messageOf } from "../formats/errors";
import { NEWLINE, type Place, wholeRecord } from "./lines";

const SYNC_EVERY_MS = 1000;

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
