/** What a spreadsheet would run as a formula: https://owasp.org/www-community/attacks/CSV_Injection */
const FORMULA = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
const PLAIN_NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

function textOf(value: unknown): string {
  if (value == null || Number.isNaN(value)) return "";
  // The spellings that pandas and R both read.
  if (value === Infinity || value === -Infinity) return value > 0 ? "Inf" : "-Inf";
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (value instanceof Date) return value.toISOString();
  if (ArrayBuffer.isView(value)) return JSON.stringify(Array.from(value as Float32Array));
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  return FORMULA.test(text) && !PLAIN_NUMBER.test(text) ? `'${text}` : text;
}

function field(value: unknown): string {
  const text = textOf(value);
  // Semicolons and tabs are quoted too, since spreadsheets in many countries split on them.
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * A table as CSV (RFC 4180, with LF line ends). Text that a spreadsheet would run as a formula gets a leading
 * apostrophe. Missing values and NaN are empty; lists and objects are JSON.
 */
export function toCsv(columns: readonly string[], rows: readonly (readonly unknown[])[]): string {
  const lines = [columns, ...rows].map((row, index) => {
    if (row.length !== columns.length) {
      throw new Error(`Row ${index} has ${row.length} values for ${columns.length} columns`);
    }
    // Readers skip a blank line, so a lone empty value is written in quotes.
    return Array.from(row, field).join(",") || '""';
  });
  return `${lines.join("\n")}\n`;
}
