import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { totalmem } from "node:os";
import { codeOf, UsageError } from "./errors";

/** The longest buffer of Node.js 20. */
const MAX_PIECE_BYTES = 2 ** 32;
const LFS_POINTER = "version https://git-lfs";

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;

/** Refuses, before anything is allocated, what this machine could not hold. */
export function checkMemory(what: string, bytes: number, limit = Infinity): void {
  const most = Math.min(limit, totalmem(), process.constrainedMemory() || Infinity);
  if (bytes > most) {
    throw new Error(
      `${what} is too large: it needs ${gigabytes(bytes)}, and the limit is ${gigabytes(most)}`,
    );
  }
}

/** As `checkMemory`, for what must also fit in one buffer. */
export function checkPiece(what: string, bytes: number): void {
  checkMemory(what, bytes, MAX_PIECE_BYTES);
}

/** An open file that is read by position. No read goes past its end, whatever a header claims. */
export class BinaryFile {
  readonly size: number;
  private readonly fd: number;

  constructor(readonly path: string) {
    try {
      this.fd = openSync(path, "r");
    } catch (error) {
      throw codeOf(error) === "ENOENT" ? new UsageError(`${path}: no such file`) : error;
    }
    const stats = fstatSync(this.fd);
    this.size = stats.size;
    this.orClose(() => {
      if (stats.isDirectory()) throw new UsageError(`${path} is a folder, not a file`);
      if (this.start(LFS_POINTER.length).toString("latin1") === LFS_POINTER) {
        throw new Error(`${path} is a Git LFS pointer (run git lfs pull)`);
      }
    });
  }

  /** Runs `parse`, and closes the file if that fails. */
  orClose<T>(parse: () => T): T {
    try {
      return parse();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Refuses a file that ends before byte `end`. */
  need(end: number): void {
    if (end > this.size) {
      throw new Error(`${this.path} is truncated: it has ${this.size} of ${end} bytes. Download it again.`);
    }
  }

  /** The bytes, at the start of a buffer of their own. */
  bytes(position: number, length: number): Buffer {
    this.need(position + length);
    checkPiece(`A part of ${this.path}`, length);
    const buffer = Buffer.from(new ArrayBuffer(length));
    for (let filled = 0; filled < length;) {
      const part = buffer.subarray(filled, filled + 2 ** 30);
      const read = readSync(this.fd, part, 0, part.length, position + filled);
      if (read === 0) throw new Error(`${this.path} is truncated: it ends at byte ${position + filled}`);
      filled += read;
    }
    return buffer;
  }

  /** The first `length` bytes, or all if there are fewer. */
  start(length: number): Buffer {
    return this.bytes(0, Math.min(length, this.size));
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** Reads little-endian values one after another. `pastEnd` makes the error for a read beyond the bytes. */
export class Cursor {
  at = 0;

  constructor(
    private readonly buffer: Buffer,
    private readonly pastEnd: () => Error,
  ) {}

  get left(): number {
    return this.buffer.length - this.at;
  }

  take(length: number): Buffer {
    if (length > this.left) throw this.pastEnd();
    return this.buffer.subarray(this.at, (this.at += length));
  }

  /** An unsigned integer of this many bytes. One above 2⁵³ comes out rounded, and fails any size check. */
  uint(bytes: 1 | 2 | 4 | 8): number {
    const part = this.take(bytes);
    return bytes === 8 ? Number(part.readBigUInt64LE()) : part.readUIntLE(0, bytes);
  }

  /** UTF-8 text that follows its length. */
  text(lengthBytes: 1 | 4 | 8): string {
    return this.take(this.uint(lengthBytes)).toString("utf8");
  }
}
