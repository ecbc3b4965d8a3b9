const JSON_TOKEN =
  /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/[^\n]*|\/\*[^]*?\*\/|,(?=\s*[\]}])|\bNaN\b|-?\bInfinity\b|-?\d[\d.eE+-]*/g;
const PYTHON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|[\w.+-]+|\S/g;
const PYTHON_WORDS: Record<string, string> = {
  True: "true",
  False: "false",
  None: "null",
  "(": "[",
  ")": "]",
};
const PYTHON_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", "'": "'", '"': '"' };

/** Comments and trailing commas turn to spaces, so that the positions in an error stay near the truth. */
function mend(token: string): string {
  if (token[0] === "/" || token === ",") return token.replace(/[^\n]/g, " ");
  if (token === "NaN") return "null";
  const losesDigits = /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return losesDigits || /^-?Infinity$/.test(token) ? `"${token}"` : token;
}

/** JSON, with comments, trailing commas and Python's NaN let through. Very long integers become text. */
export function parseJson(text: string): unknown {
  if (!/[:,[]\s*-?\d{16}/.test(text)) {
    try {
      return JSON.parse(text);
    } catch {
      // The slower reading below either succeeds or throws the error.
    }
  }
  return JSON.parse(text.replace(JSON_TOKEN, mend));
}

function pythonString(token: string): string {
  return token.slice(1, -1).replace(/\\(x\w\w|u\w{4}|U\w{8}|.)/g, (whole, code: string) => {
    return code.length > 1
      ? String.fromCodePoint(parseInt(code.slice(1), 16))
      : (PYTHON_ESCAPES[code] ?? whole);
  });
}

/** pandas saves a list in a cell as Python prints it; NumPy also leaves out the commas. */
function pythonToJson(text: string): string {
  let json = "";
  for (const [token] of text.matchAll(PYTHON_TOKEN)) {
    const isString = token.length > 1 && /^['"]/.test(token);
    const next = isString ? JSON.stringify(pythonString(token)) : (PYTHON_WORDS[token] ?? token);
    json += json && !"[{,:".includes(json.slice(-1)) && !/^[\]},:]/.test(next) ? `,${next}` : next;
  }
  return json;
}

/** The list or object that a cell holds as JSON or as Python prints it, if it holds one. */
export function parseLiteral(cell: string): unknown {
  if (!/^\s*[[{]/.test(cell)) return undefined;
  for (const convert of [String, pythonToJson]) {
    try {
      return parseJson(convert(cell));
    } catch {
      // Not this notation.
    }
  }
  return undefined;
}
