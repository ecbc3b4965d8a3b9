import { readFileSync } from "node:fs";
import { codeOf, messageOf } from "./errors";

/** Reads a JSON file, with or without a byte-order mark. Errors name the file. */
export function readJson(path: string): unknown {
  let text: string;
  try {
    const bytes = readFileSync(path);
    // Windows PowerShell saves UTF-16, with a mark.
    text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "no such file" : messageOf(error);
    throw new Error(`${path}: ${cause}`, { cause: error });
  }
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw new Error(`${path} is not valid JSON: ${messageOf(error)}`, { cause: error });
  }
}
