/** The safetensors format: https://github.com/huggingface/safetensors#format */
import { closeSync, openSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { replaceFile } from "./atomic";
import { BinaryFile } from "./binary-file";
import { BYTES_PER_VALUE, sizeOf, type Tensor, type TensorFile, widen } from "./tensor";

export { sizeOf, type Tensor };

const MAX_HEADER_BYTES = 100_000_000;

const count = z.number().int().nonnegative();
const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(count),
  data_offsets: z.tuple([count, count]),
});
type Entry = z.infer<typeof entrySchema>;

/** An open safetensors file. Tensors are read on demand, whole or by rows, and widened to f32. */
export class SafetensorsFile implements TensorFile {
  readonly metadata: Record<string, string> = {};
  private readonly entries = new Map<string, Entry>();
  private readonly file: BinaryFile;
  private dataStart = 0;

  constructor(readonly path: string) {
    this.file = new BinaryFile(path);
    this.file.orClose(() => this.readHeader());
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
    const width = BYTES_PER_VALUE.get(dtype);
    if (!width) {
      throw new Error(`${this.path}: ${name} has type ${dtype}; only F32, F16, BF16 and F64 can be read`);
    }
    const [rows = 1, ...rest] = shape;
    to ??= rows;
    if (from < 0 || to < from || to > rows) throw new RangeError(`${name} has no rows ${from} to ${to}`);
    const rowBytes = sizeOf(rest) * width;
    const bytes = this.file.bytes(this.dataStart + offsets[0] + from * rowBytes, (to - from) * rowBytes);
    return { shape: shape.length ? [to - from, ...rest] : [], data: widen(bytes, dtype) };
  }

  close(): void {
    this.file.close();
  }

  private entry(name: string): Entry {
    const entry = this.entries.get(name);
    if (!entry) throw new Error(`${this.path} has no tensor named ${name}`);
    return entry;
  }

  private readHeader(): void {
    const damaged = (why: string) => new Error(`${this.path} is not a safetensors file: ${why}`);
    const prefix = this.file.bytes(0, 8);
    const headerBytes = Number(prefix.readBigUInt64LE());
    if (headerBytes > MAX_HEADER_BYTES) throw damaged(`its header would be ${headerBytes} bytes long`);
    const text = this.file.bytes(8, headerBytes).toString("utf8");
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
      const width = BYTES_PER_VALUE.get(entry.dtype);
      if (width && end - start !== sizeOf(entry.shape) * width) {
        throw damaged(`${name} has ${end - start} bytes, which does not fit its shape [${entry.shape}]`);
      }
      needed = Math.max(needed, this.dataStart + end);
      this.entries.set(name, entry);
    }
    this.file.need(needed);
    // Tensors that shared their bytes would let a small file fill the memory.
    const spans = [...this.entries.values()].map((entry) => entry.data_offsets).filter(([a, b]) => a < b);
    spans.sort(([a], [b]) => a - b);
    if (spans.some(([start], i) => i > 0 && start < spans[i - 1][1])) throw damaged("its tensors overlap");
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

/** All that comes before the values of f32 tensors of these shapes, padded to a multiple of `padTo` bytes. */
export function safetensorsHeader(
  shapes: Record<string, Pick<Tensor, "shape">>,
  metadata?: Record<string, string>,
  padTo = 8,
): Buffer {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let offset = 0;
  for (const [name, { shape }] of Object.entries(shapes)) {
    header[name] = { dtype: "F32", shape, data_offsets: [offset, (offset += 4 * sizeOf(shape))] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const start = Buffer.alloc(Math.ceil((8 + json.length) / padTo) * padTo, " ");
  start.writeBigUInt64LE(BigInt(start.length - 8));
  json.copy(start, 8);
  return start;
}

/** Writes f32 tensors, atomically. */
export function writeSafetensors(
  path: string,
  tensors: Record<string, Tensor>,
  metadata?: Record<string, string>,
): void {
  for (const [name, { shape, data }] of Object.entries(tensors)) {
    if (sizeOf(shape) !== data.length)
      throw new Error(`${name} has ${data.length} values for shape [${shape}]`);
  }
  const start = safetensorsHeader(tensors, metadata);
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
