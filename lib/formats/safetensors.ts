/** The safetensors format: https://github.com/huggingface/safetensors#format */
import { closeSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { replaceFile } from "./atomic";

/** Row-major numbers with their axes' lengths. */
export interface Tensor {
  shape: number[];
  data: Float32Array;
}

const MAX_HEADER_BYTES = 100_000_000;
const BYTES_PER_VALUE: Record<string, number> = { F64: 8, F32: 4, F16: 2, BF16: 2 };

const count = z.number().int().nonnegative();
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});
type Entry = z.infer<typeof entrySchema>;

/** The number of values in a tensor of this shape. */
export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((a, b) => a * b, 1);
}

let halfTable: Float32Array | undefined;

function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

function widen(bytes: ArrayBuffer, dtype: string): Float32Array {
  if (dtype === "F32") return new Float32Array(bytes);
  if (dtype === "F64") return new Float32Array(new Float64Array(bytes));
  const halves = new Uint16Array(bytes);
  const values = new Float32Array(halves.length);
  if (dtype === "BF16") {
    const bits = new Uint32Array(values.buffer);
    for (let i = 0; i < halves.length; i++) bits[i] = halves[i] << 16;
  } else {
    const table = (halfTable ??= Float32Array.from({ length: 65536 }, (_, bits) => halfToFloat(bits)));
    for (let i = 0; i < halves.length; i++) values[i] = table[halves[i]];
  }
  return values;
}

/** An open safetensors file. Tensors are read on demand, whole or by rows, and widened to f32. */
export class SafetensorsFile {
  readonly metadata: Record<string, string> = {};
  private readonly entries = new Map<string, Entry>();
  private readonly fd: number;
  private dataStart = 0;

  constructor(readonly path: string) {
    this.fd = openSync(path, "r");
    try {
      this.readHeader();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get names(): string[] {
    return [...this.entries.keys()];
  }

  shape(name: string): number[] {
    return this.entry(name).shape;
  }

  /** Rows `from` to `to` (exclusive) of the first axis; all of them by default. */
  read(name: string, from = 0, to?: number): Tensor {
    const { dtype, shape, data_offsets: offsets } = this.entry(name);
    if (!Object.hasOwn(BYTES_PER_VALUE, dtype)) {
      throw new Error(`${this.path}: ${name} has type ${dtype}; only F32, F16, BF16 and F64 can be read`);
    }
    const [rows = 1, ...rest] = shape;
    to ??= rows;
    if (from < 0 || to < from || to > rows) throw new RangeError(`${name} has no rows ${from} to ${to}`);
    const rowBytes = sizeOf(rest) * BYTES_PER_VALUE[dtype];
    const bytes = this.bytes(this.dataStart + offsets[0] + from * rowBytes, (to - from) * rowBytes);
    return { shape: shape.length ? [to - from, ...rest] : [], data: widen(bytes, dtype) };
  }

  close(): void {
    closeSync(this.fd);
  }

  private entry(name: string): Entry {
    const entry = this.entries.get(name);
    if (!entry) throw new Error(`${this.path} has no tensor named ${name}`);
    return entry;
  }

  private bytes(position: number, length: number): ArrayBuffer {
    const buffer = new ArrayBuffer(length);
    for (let filled = 0; filled < length;) {
      const part = new Uint8Array(buffer, filled, Math.min(length - filled, 1 << 30));
      const read = readSync(this.fd, part, 0, part.length, position + filled);
      if (read === 0) throw new Error(`${this.path} is truncated: it ends at byte ${position + filled}`);
      filled += read;
    }
    return buffer;
  }

  private readHeader(): void {
    const damaged = (why: string) => new Error(`${this.path} is not a safetensors file: ${why}`);
    const prefix = Buffer.from(this.bytes(0, 8));
    if (prefix.toString("latin1") === "version ") throw damaged("it is a Git LFS pointer (run git lfs pull)");
    const headerBytes = Number(prefix.readBigUInt64LE());
    if (headerBytes > MAX_HEADER_BYTES) throw damaged(`its header would be ${headerBytes} bytes long`);
    const text = Buffer.from(this.bytes(8, headerBytes)).toString("utf8");
    let header: Record<string, unknown>;
    try {
      header = z.record(z.string(), z.unknown()).parse(JSON.parse(text));
      Object.assign(this.metadata, z.record(z.string(), z.string()).nullish().parse(header.__metadata__));
    } catch {
      throw damaged("its header is not a JSON table of tensors");
    }
    this.dataStart = 8 + headerBytes;
    let needed = this.dataStart;
    for (const [name, value] of Object.entries(header)) {
      if (name === "__metadata__") continue;
      const entry = entrySchema.safeParse(value).data;
      if (!entry) throw damaged(`the entry for ${name} is malformed`);
      const [start, end] = entry.data_offsets;
      const width = BYTES_PER_VALUE[entry.dtype];
      if (width && end - start !== sizeOf(entry.shape) * width) {
        throw damaged(`${name} has ${end - start} bytes, which does not fit its shape [${entry.shape}]`);
      }
      needed = Math.max(needed, this.dataStart + end);
      this.entries.set(name, entry);
    }
    const { size } = fstatSync(this.fd);
    if (size < needed) {
      throw new Error(`${this.path} is truncated: it has ${size} of ${needed} bytes. Download it again.`);
    }
  }
}

/** Reads every tensor of a file. */
export function readSafetensors(path: string): {
  tensors: Record<string, Tensor>;
  metadata: Record<string, string>;
} {
  const file = new SafetensorsFile(path);
  try {
    const tensors = Object.fromEntries(file.names.map((name) => [name, file.read(name)]));
    return { tensors, metadata: file.metadata };
  } finally {
    file.close();
  }
}

/** Writes f32 tensors, atomically. */
export function writeSafetensors(
  path: string,
  tensors: Record<string, Tensor>,
  metadata?: Record<string, string>,
): void {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let offset = 0;
  for (const [name, { shape, data }] of Object.entries(tensors)) {
    if (sizeOf(shape) !== data.length)
      throw new Error(`${name} has ${data.length} values for shape [${shape}]`);
    header[name] = { dtype: "F32", shape, data_offsets: [offset, (offset += data.byteLength)] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const start = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
  start.writeBigUInt64LE(BigInt(start.length - 8));
  json.copy(start, 8);
  replaceFile(path, (draft) => {
    const fd = openSync(draft, "w");
    try {
      writeFileSync(fd, start);
      for (const { data } of Object.values(tensors)) writeFileSync(fd, data);
    } finally {
      closeSync(fd);
    }
  });
}
