/** ZIP archives, with ZIP64: https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT, section 4.3. */
import { constants, crc32, inflateRawSync } from "node:zlib";
import { BinaryFile, checkPiece, Cursor } from "./binary-file";

const [STORED, DEFLATED] = [0, 8];
/** In a 32-bit field, this means that the number is among the ZIP64 ones. */
const ELSEWHERE = 0xffffffff;
const MAX_DIRECTORY_BYTES = 16_000_000;
/** The end record with the longest comment, and the ZIP64 locator before it. */
const TAIL_BYTES = 20 + 22 + 65_535;

interface Member {
  method: number;
  crc: number;
  size: number;
  packed: number;
  /** Where its local header starts. */
  header: number;
}

/** An open archive, whose members are read on demand. */
export class ZipFile {
  private readonly file: BinaryFile;
  private readonly members = new Map<string, Member>();

  /** `kind` names what the file should be, for errors: "an .npz file". */
  constructor(
    readonly path: string,
    private readonly kind: string,
  ) {
    this.file = new BinaryFile(path);
    this.file.orClose(() => this.readDirectory());
  }

  get names(): string[] {
    return [...this.members.keys()];
  }

  damaged(why: string): Error {
    return new Error(`${this.path} cannot be read as ${this.kind}: ${why}`);
  }

  /** A member's size when unpacked. */
  size(name: string): number {
    return this.member(name).size;
  }

  /** What the first `length` packed bytes of a member hold, without unpacking the rest. */
  start(name: string, length: number): Buffer {
    return this.unpack(name, Math.min(length, this.member(name).packed));
  }

  read(name: string): Buffer {
    const { size, packed, crc } = this.member(name);
    checkPiece(`${name} in ${this.path}`, size);
    const bytes = this.unpack(name, packed);
    if (bytes.length !== size) throw this.damaged(`${name} has ${bytes.length} bytes, not ${size}`);
    // PyTorch can be told to write 0 in place of its checksums.
    if (crc !== 0 && crc32(bytes) !== crc) throw this.damaged(`${name} does not match its checksum`);
    return bytes;
  }

  close(): void {
    this.file.close();
  }

  private member(name: string): Member {
    const member = this.members.get(name);
    if (!member) throw this.damaged(`it has no ${name}`);
    return member;
  }

  private unpack(name: string, length: number): Buffer {
    const { method, size, header } = this.member(name);
    const local = this.file.bytes(header, 30);
    if (local.toString("latin1", 0, 4) !== "PK\x03\x04") throw this.damaged(`${name} is out of place`);
    const bytes = this.file.bytes(header + 30 + local.readUInt16LE(26) + local.readUInt16LE(28), length);
    if (method === STORED) return bytes;
    if (method !== DEFLATED)
      throw this.damaged(`${name} is packed by method ${method}, which is not deflate`);
    try {
      const maxOutputLength = Math.min(Math.max(size, 1), ELSEWHERE);
      return inflateRawSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });
    } catch {
      throw this.damaged(`${name} does not unpack to its ${size} bytes`);
    }
  }

  private directory(): Buffer {
    const { file } = this;
    if (file.start(2).toString("latin1") !== "PK") throw this.damaged("it is not a ZIP archive");
    const tailBytes = Math.min(file.size, TAIL_BYTES);
    const tail = file.bytes(file.size - tailBytes, tailBytes);
    const end = tail.lastIndexOf("PK\x05\x06", -22, "latin1");
    if (end < 0)
      throw new Error(`${this.path} is truncated: its list of contents is missing. Download it again.`);
    let [length, position] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
    if (end >= 20 && tail.toString("latin1", end - 20, end - 16) === "PK\x06\x07") {
      const record = file.bytes(Number(tail.readBigUInt64LE(end - 12)), 56);
      [length, position] = [40, 48].map((offset) => Number(record.readBigUInt64LE(offset)));
    }
    if (length > MAX_DIRECTORY_BYTES)
      throw this.damaged(`its list of contents would be ${length} bytes long`);
    return file.bytes(position, length);
  }

  private readDirectory(): void {
    const broken = () => this.damaged("its list of contents is damaged");
    const cursor = new Cursor(this.directory(), broken);
    while (cursor.left) {
      const entry = cursor.take(46);
      if (entry.toString("latin1", 0, 4) !== "PK\x01\x02") throw broken();
      const [name, extra] = [28, 30, 32].map((offset) => cursor.take(entry.readUInt16LE(offset)));
      if (entry.readUInt16LE(8) & 1) throw this.damaged("it is encrypted");
      let wide = new Cursor(Buffer.alloc(0), broken);
      for (const fields = new Cursor(extra, broken); fields.left >= 4;) {
        const [id, field] = [fields.uint(2), fields.take(fields.uint(2))];
        if (id === 1) wide = new Cursor(field, broken);
      }
      const [size, packed, header] = [24, 20, 42]
        .map((offset) => entry.readUInt32LE(offset))
        .map((value) => (value === ELSEWHERE ? wide.uint(8) : value));
      this.file.need(header + packed);
      const [method, crc] = [entry.readUInt16LE(10), entry.readUInt32LE(16)];
      this.members.set(name.toString("utf8"), { method, crc, size, packed, header });
    }
  }
}
