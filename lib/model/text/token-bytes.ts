/** From tokens back to text. A token may end in mid-character, so this works on bytes. */

/** Turns tokens into text as they arrive. */
export interface StreamDecoder {
  /** The text that this token completes; empty in mid-character. */
  push(id: number): string;
  /** What is left at the end: U+FFFD after an unfinished character. */
  flush(): string;
}

/** GPT-2's alphabet: a printable byte stands for itself, and the others follow on from U+0100. */
function byteAlphabet(): Map<string, number> {
  const alphabet = new Map<string, number>();
  let next = 256;
  for (let byte = 0; byte < 256; byte++) {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
    alphabet.set(String.fromCharCode(printable ? byte : next++), byte);
  }
  return alphabet;
}

const BYTE_OF = byteAlphabet();

/** The bytes of a token of a byte-level vocabulary. */
export function byteLevelBytes(token: string): Buffer {
  const bytes = Array.from(token, (letter) => BYTE_OF.get(letter));
  return bytes.includes(undefined) ? Buffer.from(token) : Buffer.from(bytes as number[]);
}

/** The bytes of a token of a SentencePiece-style vocabulary, where `▁` is a space and `<0x0A>` a byte. */
export function sentencePieceBytes(token: string): Buffer {
  const hex = /^<0x([0-9A-F]{2})>$/.exec(token)?.[1];
  return hex ? Buffer.from(hex, "hex") : Buffer.from(token.replaceAll("▁", " "));
}

/** A decoder that holds back the bytes of an unfinished character. */
export function streamDecoder(bytesOf: (id: number) => Buffer): StreamDecoder {
  const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
  return { push: (id) => utf8.decode(bytesOf(id), { stream: true }), flush: () => utf8.decode() };
}
