import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";

/** The SHA-256 of text or bytes, in hex. */
export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** The SHA-256 of plain data, whatever the order of its keys. Typed arrays count by their bytes. */
export function hashValue(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, part: unknown) => {
    if (ArrayBuffer.isView(part))
      return sha256(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
    if (part === null || typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return sha256(canonical ?? "");
}

/** The SHA-256 of a file, read as a stream. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 })) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
