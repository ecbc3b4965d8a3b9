import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { wrap } from "../figure/columns";
import { formatTitle } from "../format";
import { type RowsOrFrame, tableOf } from "../frame/table";
import { valueOf } from "../rows";
import { formatTable, tableCaption } from "../table";

const GREEK =
  "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon phi chi psi omega";

const MATHS: Record<string, string> = {
  ...Object.fromEntries(
    GREEK.split(" ").map((name, i) => [String.fromCodePoint(0x3b1 + i), name === "-" ? "o" : `\\${name}`]),
  ),
  ...{
    "−": "-",
    "<": "<",
    ">": ">",
    "|": "|",
    "±": "\\pm",
    "×": "\\times",
    "≤": "\\leq",
    "≥": "\\geq",
    "≠": "\\neq",
  },
  ...{ "≈": "\\approx", "∞": "\\infty", "→": "\\rightarrow", "←": "\\leftarrow", Δ: "\\Delta", Σ: "\\Sigma" },
};

const COMMANDS: Record<string, string> = {
  ...Object.fromEntries([..."#$%&_{}"].map((sign) => [sign, `\\${sign}`])),
  // After a line's end these would be read as its arguments.
  ...Object.fromEntries([..."[]*"].map((sign) => [sign, `{${sign}}`])),
  ...Object.fromEntries(Object.entries(MATHS).map(([sign, code]) => [sign, `$${code}$`])),
  ...{ "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}" },
  ...{ "`": "\\textasciigrave{}", '"': "\\texttt{\\char34}" },
};

/** What pdfLaTeX sets in its default fonts. */
const SAFE = /[ -~–—‘’“”…°²³µ·€£]|(?![ÐðÞþ])[À-ÿ]/;

function latexCharacter(character: string): string {
  if (Object.hasOwn(COMMANDS, character)) return COMMANDS[character];
  if (SAFE.test(character)) return character;
  if (/[\s\p{Cc}]/u.test(character)) return " ";
  // pdfLaTeX stops at a character that it lacks; XeLaTeX and LuaLaTeX, which have \Umathchar, do not.
  const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
  return `\\ifdefined\\Umathchar ${character}\\else(U+${code})\\fi{}`;
}

/** Text that LaTeX sets as written. */
export function latexText(text: string): string {
  return [...text.normalize("NFC")]
    .map(latexCharacter)
    .join("")
    .replace(/-(?=-)/g, "-{}");
}

/** In characters: the widths at which a cell's text may be broken, a heading's, and a table that stays legible. */
const CELL_WIDTHS = [60, 40, 30, 22, 16];
const [HEADING_WIDTH, TABLE_WIDTH] = [16, 105];
/** A float cannot cross a page, so a longer table is continued in another. */
const LINES_A_PAGE = 36;

/** Breaks texts as little as lets the table fit. Numbers are never broken. */
function fitted(rows: string[][], numeric: boolean[]): string[][] {
  const tries = CELL_WIDTHS.map((width) =>
    rows.map((cells) => cells.map((text, i) => (numeric[i] ? text : wrap(text, width)))),
  );
  const widest = (tried: string[][], i: number) =>
    tried.flatMap((cells) => cells[i].split("\n")).reduce((most, { length }) => Math.max(most, length), 0);
  const fits = (tried: string[][]) =>
    numeric.reduce((total, _, i) => total + widest(tried, i) + 2, 0) <= TABLE_WIDTH;
  return tries.find(fits) ?? tries.at(-1)!;
}

function pagesOf(rows: string[][]): string[][][] {
  const pages: string[][][] = [[]];
  let used = 0;
  for (const cells of rows) {
    const lines = Math.max(...cells.map((text) => text.split("\n").length));
    if (used && used + lines > LINES_A_PAGE) [used, pages[pages.length]] = [0, []];
    pages.at(-1)!.push(cells);
    used += lines;
  }
  return pages;
}

const optionsSchema = z.strictObject({
  /** The caption's opening and its rest, as plain text. A study's table has its own. */
  title: z.string().optional(),
  caption: z.string().optional(),
  /** For `\ref`, such as "tab:results". */
  label: z
    .string()
    .regex(/^[\w:.+/-]+$/, "expected letters, digits and : . _ -")
    .optional(),
  /** Decimal places, for the columns that are not all whole numbers. By default a column's own, or three significant digits. */
  digits: z.int().min(0).max(20).optional(),
});
export type LatexOptions = z.input<typeof optionsSchema>;

function settled(data: RowsOrFrame, { digits, ...given }: LatexOptions): ReturnType<typeof tableOf> {
  const table = tableOf(data);
  if (!table.columns.length) throw new UsageError("toLatex was given a table with no columns.");
  const isWhole = (key: string) => table.rows.every((row) => Number.isInteger(valueOf(row, key) ?? 0));
  const { title = table.title, caption = table.caption } = given;
  return {
    ...{ rows: table.rows, title, caption, paper: given.title === undefined ? table.paper : undefined },
    columns: table.columns.map((column) =>
      digits === undefined || isWhole(column.key) ? column : { ...column, digits },
    ),
  };
}

/**
 * A table or a Danfo frame as a LaTeX float, which needs `booktabs` and `graphicx`. Its text is escaped. A wide
 * table is shrunk, and a long one continued.
 */
export function toLatex(data: RowsOrFrame, options?: LatexOptions): string {
  const { label, ...given } = parseOptions("toLatex", optionsSchema, options);
  const table = settled(data, given);
  const { columns, headings, numeric, rows } = formatTable(table, Infinity);
  const alignment = numeric.map((right) => (right ? "r" : "l"));
  const line = (cells: string[], edge: "t" | "b") => {
    const set = cells.map((text, i) => {
      const lines = text
        .split("\n")
        .map((part) => (columns[i].reported ? `\\textit{${latexText(part)}}` : latexText(part)));
      return lines.length > 1
        ? `\\begin{tabular}[${edge}]{@{}${alignment[i]}@{}}${lines.join("\\\\")}\\end{tabular}`
        : lines[0];
    });
    const space = edge === "t" && cells.some((text) => text.includes("\n")) ? " \\addlinespace" : "";
    return `${set.join(" & ")} \\\\${space}`;
  };
  const caption = latexText(
    `${formatTitle(table).replace(/[^.?!]$/, "$&.")} ${tableCaption(table.caption ?? "", columns)}`.trim(),
  );
  const opening = caption || label ? [`\\caption{${caption}}${label ? `\\label{${label}}` : ""}`] : [];
  const head = line(
    headings.map((text) => wrap(text, HEADING_WIDTH)),
    "b",
  );
  const pages = pagesOf(
    fitted(
      rows.map(({ cells }) => cells),
      numeric,
    ),
  );
  const floats = pages.flatMap((page, i) => [
    "\\begin{table}[htbp]\\centering\\small",
    ...opening.map((first) => (i ? "\\tablename~\\thetable, continued\\par" : first)),
    "\\smallskip",
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%",
    `\\begin{tabular}{${alignment.join("")}}`,
    ...["\\toprule", head, "\\midrule", ...page.map((cells) => line(cells, "t")), "\\bottomrule"],
    "\\end{tabular}}",
    "\\end{table}",
  ]);
  return ["% Needs \\usepackage{booktabs,graphicx}.", ...floats, ""].join("\n");
}
