import { isUtf8 } from "node:buffer";
import { TableFault } from "./grid";

const MARKS: [hex: string, encoding: string][] = [
  ["fffe0000", "utf-32le"],
  ["0000feff", "utf-32be"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];

/** What other code pages look like when read as Windows-1252: runs of accents, and symbols inside words. */
const NOT_WESTERN =
  /\uFFFD|[À-ÿ]{4}|[^\0-\x7f]{5}|[ƒˆ‰†‡˜¤¦¨¬¯¸]|[a-z][‚ŠŒŽŸÀ-ÖØ-Þ]|\p{L}[¡¢£¥§©±³¶¹¼-¿]\p{L}/u;
/** A common character as UTF-8 writes it, seen byte by byte. */
const UTF8_SEQUENCE = /[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]|^\xef\xbb\xbf/;

const lineAt = (text: string, index: number): string =>
  `line ${text.slice(0, index).split(/\r\n?|\n/).length}`;

/** Without a mark, UTF-16 shows by the zero half of its commas, digits and line ends. */
function wideEncoding(bytes: Buffer): string | undefined {
  const start = bytes.toString("hex", 0, 4);
  const marked = MARKS.find(([mark]) => start.startsWith(mark));
  if (marked) return marked[1];
  const sample = bytes.subarray(0, 4096);
  const zeros = [0, 0];
  sample.forEach((byte, index) => (zeros[index % 2] += Number(byte === 0)));
  const [even, odd] = zeros;
  if (Math.max(even, odd) < sample.length / 20 + 4 * Math.min(even, odd) + 1) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}

/** A file's text. A legacy encoding other than Windows-1252 cannot be told for sure, so it must be named. */
export async function decode(bytes: Buffer, encoding: string | undefined, notes: string[]): Promise<string> {
  encoding ??= wideEncoding(bytes);
  if (!encoding && isUtf8(bytes)) return new TextDecoder().decode(bytes);

  const { default: iconv } = await import("iconv-lite");
  if (encoding) {
    if (!iconv.encodingExists(encoding)) throw new TableFault(`there is no encoding named ${encoding}.`);
    const text = iconv.decode(bytes, encoding);
    // Unicode text may hold a replacement character of its own; elsewhere it marks a byte with no meaning.
    if (text.includes("\uFFFD") && !/^utf-?(16|32)/i.test(encoding) && !isUtf8(bytes)) {
      throw new TableFault(`this is not valid ${encoding}.`, lineAt(text, text.indexOf("\uFFFD")));
    }
    return text;
  }
  const text = iconv.decode(bytes, "windows-1252");
  const mixed = UTF8_SEQUENCE.test(bytes.toString("latin1"));
  const odd = text.search(NOT_WESTERN);
  if (mixed || odd >= 0) {
    const asUtf8 = bytes.toString("utf8");
    throw new TableFault(
      "the encoding is neither all UTF-8 nor plainly Windows-1252. " +
        'Save the file as UTF-8, or name it with the encoding option ("windows-1251", "shift_jis", "macintosh").',
      mixed ? lineAt(asUtf8, asUtf8.indexOf("\uFFFD")) : lineAt(text, odd),
    );
  }
  notes.push("The file is not UTF-8, and was read as Windows-1252.");
  return text;
}
