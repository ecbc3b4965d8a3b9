import type { Table } from "../../experiment";
import { formatTitle } from "../format";
import { formatTable, tableCaption } from "../table";

/** Text that GitHub's Markdown shows as written, on one line of the file. */
export function markdownText(text: string): string {
  return text
    .trim()
    .replace(/[\\`*_<>|&$~]|^[#+=]|^-(?![\d.])|(?<=\])[(:]|(?<=^\d+)[.)](?=\s)/g, "\\$&")
    .replace(/\r\n?|\n/g, "<br>");
}

/** A grid of cells that are Markdown already. */
export function markdownGrid(headings: string[], rows: string[][], numeric: boolean[] = []): string {
  const rule = headings.map((_, i) => (numeric[i] ? "--:" : ":--"));
  return [headings, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** A table between its title and its caption. */
export function tableMarkdown(table: Table): string {
  const { columns, headings, numeric, rows } = formatTable(table, Infinity);
  const cell = (text: string, i: number) =>
    columns[i].reported && text.trim() ? `_${markdownText(text)}_` : markdownText(text);
  const grid = markdownGrid(
    headings.map(cell),
    rows.map(({ cells }) => cells.map(cell)),
    numeric,
  );
  return `**${markdownText(formatTitle(table))}**\n\n${grid}\n\n${markdownText(tableCaption(table.caption, columns))}\n`;
}
