/** Writes a safetensors file a tensor at a time, so that it may be larger than memory. */
import { mkdirSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { rename } from "./atomic";
import { UsageError } from "./errors";
import { safetensorsHeader } from "./safetensors";
import type { Tensor } from "./tensor";

/** The format's limit. */
const MAX_HEADER_BYTES = 100_000_000;
/** Room for the digits of a tensor's three axes and two offsets. */
const NUMBER_BYTES = 64;

/**
 * The header comes first, but the shapes are known only at the end. So room is left for it by the tensors' `names`,
 * and what it does not need is filled with spaces. The file appears whole or not at all.
 */
export async function streamSafetensors(
  path: string,
  names: readonly string[],
  tensors: AsyncIterable<[name: string, tensor: Tensor]>,
  metadata: Record<string, string>,
): Promise<void> {
  const blank = safetensorsHeader(Object.fromEntries(names.map((name) => [name, { shape: [0] }])), metadata);
  const room = blank.length + NUMBER_BYTES * names.length;
  if (room > MAX_HEADER_BYTES)
    throw new UsageError(`One safetensors file cannot list ${names.length} tensors. Split the input.`);
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.draft-${process.pid}`;
  const file = await open(draft, "w");
  try {
    const shapes: Record<string, Pick<Tensor, "shape">> = {};
    await file.writeFile(Buffer.alloc(room));
    for await (const [name, { shape, data }] of tensors) {
      shapes[name] = { shape };
      await file.writeFile(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    }
    await file.write(safetensorsHeader(shapes, metadata, room), 0, room, 0);
    await file.close();
    rename(draft, path);
  } finally {
    await file.close();
    rmSync(draft, { force: true });
  }
}
