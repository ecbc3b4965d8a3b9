/** The index of a folder of tables and figures. */
import type { Exhibit } from "../../experiment";
import { groupBy } from "../../formats/values";
import { formatTitle } from "../format";
import { DEFAULT_FORMATS, FORMATS } from "./formats";
import { markdownGrid, markdownText } from "./markdown";
import type { Sheet } from "./sheet";

/** What the index says of a sheet. */
export type Listing = Omit<Sheet, "files">;

const KINDS = ["tables", "figures"] as const;

const pathOf = ({ study, name }: Listing, id: string, extension: string) =>
  `${study.name}/${name}/${id}.${extension}`;

const formatsOf = ({ formats = DEFAULT_FORMATS }: Listing, kind: keyof typeof FORMATS) =>
  Object.entries(FORMATS[kind]).filter(([extension]) => formats.some((format) => format === extension));

/** Sorts "Table 2" before "Table 10", then what has no number, and what the paper lacks last. */
const orderOf = ({ paper }: Exhibit) =>
  paper?.replace(/^\D*$/, "\ufffe").replace(/\d+/g, (digits) => digits.padStart(6, "0")) ?? "\uffff";

export const inPaperOrder = <T extends Exhibit>(exhibits: readonly T[]): T[] =>
  [...exhibits].sort((a, b) => Number(orderOf(a) > orderOf(b)) - Number(orderOf(a) < orderOf(b)));

/** A row for each table and figure, and a column for each run. */
function overview(sheets: Listing[]): string {
  const rows = KINDS.flatMap((kind) => {
    const exhibits = [
      ...groupBy(
        sheets.flatMap((sheet) => sheet[kind]),
        ({ id }) => id,
      ).values(),
    ].map(([first]) => first);
    return inPaperOrder(exhibits).map(({ id, title, paper = "–" }) => {
      const links = (sheet: Listing) =>
        formatsOf(sheet, kind).map(([extension, format]) => `[${format}](${pathOf(sheet, id, extension)})`);
      const cells = sheets.map((sheet) =>
        sheet[kind].some((own) => own.id === id) ? links(sheet).join(", ") : "–",
      );
      return [markdownText(paper), markdownText(title || id), ...cells];
    });
  });
  return markdownGrid(["In the paper", "Ours", ...sheets.map(({ heading }) => markdownText(heading))], rows);
}

function gallery(sheet: Listing): string[] {
  const { heading, answer, notes, figures } = sheet;
  const [shown] = formatsOf(sheet, "figures").find(([extension]) => extension !== "pdf") ?? [];
  return [
    `### ${markdownText(heading)}`,
    ...(answer ? [answer, ...notes] : notes).map(markdownText),
    ...figures.flatMap((figure) => [
      ...(shown ? [`![${figure.id}](${pathOf(sheet, figure.id, shown)})`] : []),
      `**${markdownText(formatTitle(figure).replace(/[^.?!]$/, "$&."))}** ${markdownText(figure.caption)}`,
    ]),
  ];
}

/** For each study: what answers which table or figure of its paper, then the figures with their captions. */
export function contentsOf(sheets: Listing[], command: string): string {
  const studies = [...groupBy(sheets, ({ study }) => study.name).values()].flatMap((own) => [
    `## ${markdownText(own[0].study.title)}`,
    overview(own),
    ...own.flatMap(gallery),
  ]);
  const about = `\`${command}\` wrote this folder. A value is measured unless it is marked as reported: by italics in a table, and by a hollow diamond in a figure.`;
  return `${["# Tables and figures", about, ...studies].join("\n\n")}\n`;
}
