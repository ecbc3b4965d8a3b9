/** Removes Markdown, LaTeX and emoji that only decorate, and the `<<3+4=7>>` of GSM8K. */
export function plain(span: string): string {
  return span
    .replace(/\\(?:text|textbf|textit|mathrm|mathbf|mbox|operatorname)\s?\{([^{}]*)\}/g, " $1 ")
    .replace(/<<[^<>]*>>/g, "")
    .replace(/\{,\}/g, ",")
    .replace(/\\[dtc]frac/g, "\\frac")
    .replace(/\\[()[\]!,;:]|\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\*\*|__|`/g, "")
    .replace(/\\([$% ])|\\q?quad/g, (_, sign = " ") => sign)
    .replace(/(?<![\w)*])\*(\w(?:[^*]*\w)?)\*(?![\w(])/g, "$1")
    .replace(/\p{Extended_Pictographic}|\p{Emoji_Modifier}|\u200d|\ufe0f|\u20e3/gu, "")
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .replaceAll("’", "'")
    .replace(/\s+/g, " ")
    .trim();
}

/** Drops case, a leading article and punctuation, but not signs that carry meaning ("-5", "3.5", "C++"). */
export function normalise(text: string): string {
  return plain(text)
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("−", "-")
    .replace(/(?<=\d) ?: ?(?=\d)/g, ":")
    .replace(/(?:(?<!\d)[,:]|[.,:!](?!\d))(?!(?<=,) ?-\S)|["'‘“”?;$]|^[*_]+|[*_]+\.?$/g, "")
    .replace(/(?<=\p{L}{2})[-–](?=\p{L}{2})/gu, " ")
    .replace(/\s+/g, " ")
    .replace(/ ?([-+*/=^<>]) ?/g, "$1")
    .trim()
    .replace(/^(?:an?|the) (?=[\p{L}\p{N}])/u, "");
}

/** The words of a text, in lower case. */
export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Whether a text holds this formula, whatever its spacing. */
export function quotes(text: string, formula: string): boolean {
  const [whole, part] = [text, formula].map((some) => plain(some).replace(/[\s$]/g, ""));
  return whole.includes(part);
}
