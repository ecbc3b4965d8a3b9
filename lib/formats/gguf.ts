/** GGUF files of f32 vectors: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md */
import { writeFileAtomic } from "./atomic";
import { BinaryFile, Cursor } from "./binary-file";
import { UsageError } from "./errors";
import { widen } from "./tensor";

const [MAGIC, VERSION, ALIGNMENT, F32] = ["GGUF", 3, 32, 0];
const [UINT32, STRING, ARRAY] = [4, 8, 9];
/** The bytes of each type of value, by its number; strings and arrays carry their own length. */
const VALUE_BYTES = [1, 1, 2, 2, 4, 4, 4, 1, undefined, undefined, 8, 8, 8];
const MAX_HEADER_BYTES = 4_000_000;
const MAX_VECTOR_BYTES = 256_000_000;

export interface Gguf {
  /** Strings and unsigned 32-bit integers. Values of other types are passed over. */
  metadata: Map<string, string | number>;
  vectors: Map<string, Float32Array>;
}

const padded = (length: number, alignment = ALIGNMENT): number => Math.ceil(length / alignment) * alignment;

function readValue(cursor: Cursor, type: number, damaged: (why: string) => Error, depth = 0) {
  if (type === STRING) return cursor.text(8);
  if (type === UINT32) return cursor.uint(4);
  if (type === ARRAY && depth < 4) {
    const itemType = cursor.uint(4);
    for (let left = cursor.uint(8); left > 0; left--) readValue(cursor, itemType, damaged, depth + 1);
  } else if (VALUE_BYTES[type]) cursor.take(VALUE_BYTES[type]);
  else throw damaged(type === ARRAY ? "its arrays are nested too deep" : `it has a value of type ${type}`);
  return undefined;
}

function parse(file: BinaryFile, architecture: string): Gguf {
  const { path } = file;
  const damaged = (why: string) => new Error(`${path} cannot be read as a GGUF file of vectors: ${why}`);
  const cursor = new Cursor(file.start(MAX_HEADER_BYTES), () =>
    file.size > MAX_HEADER_BYTES
      ? damaged(`its header is over ${MAX_HEADER_BYTES} bytes long`)
      : new Error(`${path} is truncated or damaged: its header runs past its end`),
  );
  if (cursor.take(4).toString("latin1") !== MAGIC) throw damaged(`it does not start with "${MAGIC}"`);
  const version = cursor.uint(4);
  if (version !== 2 && version !== VERSION) {
    throw damaged(version > 0xffff ? "it is not little-endian" : `it has version ${version}, not 2 or 3`);
  }
  const [tensors, keys] = [cursor.uint(8), cursor.uint(8)];

  const metadata: Gguf["metadata"] = new Map();
  for (let i = 0; i < keys; i++) {
    const [key, value] = [cursor.text(8), readValue(cursor, cursor.uint(4), damaged)];
    if (value !== undefined) metadata.set(key, value);
    // At once, since a model's header goes on for megabytes.
    if (key === "general.architecture" && value !== architecture) {
      throw new UsageError(`${path} holds a ${value} model, not a ${architecture}`);
    }
  }

  const places = new Map<string, { offset: number; bytes: number }>();
  let total = 0;
  for (let i = 0; i < tensors; i++) {
    const [name, axes] = [cursor.text(8), cursor.uint(4)];
    if (axes !== 1) throw damaged(`${name} has ${axes} axes, not 1`);
    const [bytes, type, offset] = [4 * cursor.uint(8), cursor.uint(4), cursor.uint(8)];
    if (type !== F32) throw damaged(`${name} has type ${type}, not F32`);
    if (places.has(name)) throw damaged(`${name} is listed twice`);
    if ((total += bytes) > MAX_VECTOR_BYTES) throw damaged(`its vectors take over ${MAX_VECTOR_BYTES} bytes`);
    places.set(name, { offset, bytes });
  }
  const alignment = Number(metadata.get("general.alignment") ?? ALIGNMENT);
  if (!Number.isInteger(Math.log2(alignment)) || alignment < 1)
    throw damaged(`its alignment is ${alignment}`);
  const start = padded(cursor.at, alignment);
  const vectors: Gguf["vectors"] = new Map();
  for (const [name, { offset, bytes }] of places) {
    if (offset % alignment) throw damaged(`${name} is not aligned`);
    vectors.set(name, widen(file.bytes(start + offset, bytes), "F32"));
  }
  return { metadata, vectors };
}

/** Reads a file whose `general.architecture`, if it has one, is the given one. */
export function readGguf(path: string, architecture: string): Gguf {
  const file = new BinaryFile(path);
  try {
    return parse(file, architecture);
  } finally {
    file.close();
  }
}

function uint(bytes: 4 | 8, value: number): Buffer {
  const buffer = Buffer.alloc(8);
  buffer.writeBigUInt64LE(BigInt(value));
  return buffer.subarray(0, bytes);
}

const text = (value: string): Buffer[] => [uint(8, Buffer.byteLength(value)), Buffer.from(value)];
const pad = (bytes: Uint8Array): Buffer => Buffer.concat([bytes], padded(bytes.length));

/** Writes version 3, atomically. */
export function writeGguf(path: string, { metadata, vectors }: Gguf): void {
  const header = [Buffer.from(MAGIC), uint(4, VERSION), uint(8, vectors.size), uint(8, metadata.size)];
  for (const [key, value] of metadata) {
    const typed =
      typeof value === "string" ? [uint(4, STRING), ...text(value)] : [uint(4, UINT32), uint(4, value)];
    header.push(...text(key), ...typed);
  }
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, vector] of vectors) {
    header.push(...text(name), uint(4, 1), uint(8, vector.length), uint(4, F32), uint(8, offset));
    data.push(pad(new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength)));
    offset += padded(vector.byteLength);
  }
  writeFileAtomic(path, Buffer.concat([pad(Buffer.concat(header)), ...data]));
}
