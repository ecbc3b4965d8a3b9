/** Runs a chat template as Python's Jinja does, mending the places where the JavaScript library departs from it. */
import { isRecord } from "../../formats/values";

/** A prompt must not depend on the day of the run. This is the date that Llama 3 assumes without a clock. */
// prettier-ignore
const FIXED_DATE: Record<string, string> = {
  Y: "2024", y: "24", m: "07", b: "Jul", B: "July", d: "26", a: "Fri", A: "Friday",
  H: "00", M: "00", S: "00", F: "2024-07-26", "%": "%",
};

function fixedStrftime(format: string): string {
  return format.replace(/%-?(.)/g, (whole, code: string) => FIXED_DATE[code] ?? whole);
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function pythonQuoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/(?! )[\\\p{Cc}\p{Cf}\p{Z}]/gu, (letter) => {
    const code = letter.codePointAt(0)!;
    const [mark, digits] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return ESCAPES[letter] ?? `\\${mark}${code.toString(16).padStart(digits, "0")}`;
  });
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

function pythonRepr(value: unknown): string {
  if (typeof value === "string") return pythonQuoted(value);
  if (Array.isArray(value)) return `[${value.map(pythonRepr).join(", ")}]`;
  if (isRecord(value)) {
    const members = Object.entries(value).map(
      ([key, member]) => `${pythonQuoted(key)}: ${pythonRepr(member)}`,
    );
    return `{${members.join(", ")}}`;
  }
  return value === null ? "None" : value === true ? "True" : value === false ? "False" : String(value);
}

/** Python's `str`, with which SmolLM3 writes its tools and Qwen3.5 a call's arguments. */
function pythonStr(json: string): string {
  const value: unknown = JSON.parse(json);
  return typeof value === "string" ? value : pythonRepr(value);
}

function prepare(source: string): string {
  return (
    source
      .replace(/\r\n?/g, "\n")
      // The library's own functions cannot be redeclared.
      .replace(/\bstrftime_now\b/g, "fixed_strftime")
      .replace(/\braise_exception\b/g, "complain")
      .replace(/(?<![\w.\])]|\|\s*)([\w.]+) *\| *string\b/g, "python_str($1 | tojson)")
      // These only mark the assistant's words for training, but trim the white space around them as any block does.
      .replace(/(\{%-?\s*)generation(\s*-?%\})/g, "$1if true$2")
      .replace(/(\{%-?\s*)endgeneration(\s*-?%\})/g, "$1endif$2")
  );
}

/** `complain` gets what the template passes to `raise_exception`. */
export type Jinja = (variables: Record<string, unknown> & { complain(message: string): string }) => string;

/** Gives a function that parses a template, or throws if it is broken. */
export async function jinjaParser(): Promise<(source: string) => Jinja> {
  const { Template } = await import("@huggingface/jinja");
  return (source) => {
    const template = new Template(prepare(source));
    return (variables) =>
      template.render({ ...variables, fixed_strftime: fixedStrftime, python_str: pythonStr });
  };
}
