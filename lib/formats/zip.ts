import { constants, crc32, inflateRawSync } from "node:zlib";
import { Decompress } from "fzstd";
import yauzl, { type Entry } from "yauzl";
import { BinaryFile, checkPiece } from "./binary-file";
import { messageOf } from "./errors";

type Source = Pick<BinaryFile, "path" | "size" | "bytes" | "close">;
/** Makes the error for an archive that cannot be read. */
type Damaged = (why: string) => Error;

/** yauzl's own file reader throws where nothing can catch it, if a damaged archive points far past its end. */
class SourceReader extends yauzl.RandomAccessReader {
  constructor(private readonly source: Source) {
    super();
  }

  override read(
    into: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null) => void,
  ): void {
    try {
      if (this.source.bytes(position, length).copy(into, offset) < length) throw new Error("it ends early");
      setImmediate(done, null);
    } catch (error) {
      setImmediate(done, error as Error);
    }
  }
}

function unpackZstandard(packed: Buffer, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  let filled = 0;
  new Decompress((piece) => {
    bytes.set(piece, filled);
    filled += piece.length;
  }).push(packed, true);
  return bytes.subarray(0, filled);
}

/** By the methods' numbers. None gives more than `size` bytes. Inspect packs its logs with Zstandard. */
const METHODS: Record<number, ((packed: Buffer, size: number) => Buffer) | undefined> = {
  0: (packed) => packed,
  8: (packed, size) =>
    inflateRawSync(packed, {
      maxOutputLength: Math.min(size || 1, 2 ** 32 - 1),
      finishFlush: constants.Z_SYNC_FLUSH,
    }),
  93: unpackZstandard,
};

/** An open ZIP archive, whose members are read on demand. Of two with one name, the later counts. */
export class ZipFile {
  private constructor(
    private readonly source: Source,
    private readonly archive: yauzl.ZipFile,
    private readonly members: Map<string, Entry>,
    readonly damaged: Damaged,
  ) {}

  /** `kind` names what the file should be, for errors: "an .npz file". */
  static async open(path: string, kind: string): Promise<ZipFile> {
    return ZipFile.list(
      new BinaryFile(path),
      (why) => new Error(`${path} cannot be read as ${kind}: ${why}`),
    );
  }

  static fromBytes(all: Buffer): Promise<ZipFile> {
    const bytes = (position: number, length: number) => all.subarray(position, position + length);
    return ZipFile.list({ path: "the archive", size: all.length, bytes, close() {} }, Error);
  }

  private static async list(source: Source, damaged: Damaged): Promise<ZipFile> {
    const isZip = source.size > 1 && String(source.bytes(0, 2)) === "PK";
    try {
      if (!isZip) throw new Error();
      const options = { autoClose: false, decodeStrings: false };
      const archive = await yauzl.fromRandomAccessReaderPromise(
        new SourceReader(source),
        source.size,
        options,
      );
      const members = new Map<string, Entry>();
      for await (const entry of archive.eachEntry()) members.set(entry.fileNameRaw.toString(), entry);
      return new ZipFile(source, archive, members, damaged);
    } catch {
      source.close();
      throw damaged(
        isZip ? "it is truncated, or its list of contents is damaged" : "it is not a ZIP archive",
      );
    }
  }

  get names(): string[] {
    return [...this.members.keys()];
  }

  /** A member's size when unpacked. */
  size(name: string): number {
    return this.member(name).uncompressedSize;
  }

  /** What the first `length` packed bytes of a member hold, without unpacking the rest. */
  async start(name: string, length: number): Promise<Buffer> {
    const entry = this.member(name);
    const { compressionMethod: method, compressedSize, uncompressedSize: size } = entry;
    if (entry.isEncrypted()) throw this.damaged("it is encrypted");
    const unpack = METHODS[method];
    if (!unpack) throw this.damaged(`${name} is packed by method ${method}, not deflate or Zstandard`);
    try {
      const { fileDataStart } = await this.archive.readLocalFileHeaderPromise(entry, { minimal: true });
      return unpack(this.source.bytes(fileDataStart, Math.min(length, compressedSize)), size);
    } catch (error) {
      throw this.damaged(`${name} does not unpack to its ${size} bytes (${messageOf(error)})`);
    }
  }

  async read(name: string): Promise<Buffer> {
    const { uncompressedSize: size, crc32: checksum } = this.member(name);
    checkPiece(`${name} in ${this.source.path}`, size);
    const bytes = await this.start(name, Infinity);
    if (bytes.length !== size) throw this.damaged(`${name} has ${bytes.length} bytes, not ${size}`);
    // PyTorch can be told to write 0 in place of its checksums.
    if (checksum !== 0 && crc32(bytes) !== checksum)
      throw this.damaged(`${name} does not match its checksum`);
    return bytes;
  }

  close(): void {
    this.source.close();
  }

  private member(name: string): Entry {
    const member = this.members.get(name);
    if (!member) throw this.damaged(`it has no ${name}`);
    return member;
  }
}
