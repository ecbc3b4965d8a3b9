/** Reading JSON Lines. A line counts once its newline is written; what follows the last one is torn. */
import { closeSync, createReadStream, existsSync, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf } from "../formats/errors";

export const NEWLINE = 10;

/** Where a line lies in its file, in bytes. */
export interface Place {
  offset: number;
  length: number;
}

/** The record on a last line that lacks its newline, as after editing by hand; undefined if it is torn. */
export function wholeRecord(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString("utf8"));
  } catch {
    return undefined;
  }
}

/** Turns a file's chunks into records. A torn last line is skipped. */
class LineParser<T extends { id: string }> {
  private pieces: Buffer[] = [];
  private offset = 0;
  private number = 0;

  constructor(private readonly path: string) {}

  *push(chunk: Buffer): Generator<[T, Place]> {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const bytes = Buffer.concat([...this.pieces.splice(0), chunk.subarray(start, end)]);
      const text = bytes.toString("utf8").trim();
      this.number++;
      if (text)
        yield [parseLine<T>(text, this.path, this.number), { offset: this.offset, length: bytes.length }];
      this.offset += bytes.length + 1;
    }
    this.pieces.push(chunk.subarray(start));
  }

  *end(): Generator<[T, Place]> {
    const tail = Buffer.concat(this.pieces);
    const last = wholeRecord(tail) as T | undefined;
    if (typeof last?.id === "string") yield [last, { offset: this.offset, length: tail.length }];
  }
}

async function* parse<T extends { id: string }>(
  path: string,
  chunks: AsyncIterable<Buffer>,
): AsyncGenerator<[T, Place]> {
  const parser = new LineParser<T>(path);
  for await (const chunk of chunks) yield* parser.push(chunk);
  yield* parser.end();
}

/** Streams a file's records with their places, or those of its gzipped form in an export. A missing file is empty. */
export async function* readPlacedLines<T extends { id: string }>(path: string): AsyncGenerator<[T, Place]> {
  const packed = `${path}.gz`;
  if (existsSync(path)) yield* parse<T>(path, createReadStream(path));
  else if (existsSync(packed)) yield* parse<T>(packed, gunzipped(packed));
}

/** As `readLines` on a plain file, for callers that cannot wait. */
export function* readLinesSync<T extends { id: string }>(path: string): Generator<T> {
  if (!existsSync(path)) return;
  const parser = new LineParser<T>(path);
  const fd = openSync(path, "r");
  try {
    for (let size = 1; size > 0;) {
      const chunk = Buffer.alloc(65536);
      size = readSync(fd, chunk);
      for (const [record] of size ? parser.push(chunk.subarray(0, size)) : parser.end()) yield record;
    }
  } finally {
    closeSync(fd);
  }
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

async function* gunzipped(path: string): AsyncGenerator<Buffer> {
  try {
    // An error in either stream reaches the loop that reads the last one.
    yield* pipeline(createReadStream(path), createGunzip(), () => {});
  } catch (error) {
    throw new Error(`${path} cannot be read (${messageOf(error)}).`, { cause: error });
  }
}

/** Streams a file's records, or those of its gzipped form in an export. */
export async function* readLines<T extends { id: string }>(path: string): AsyncGenerator<T> {
  for await (const [record] of readPlacedLines<T>(path)) yield record;
}
