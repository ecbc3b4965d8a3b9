/** The files of one run's tables and figures, or of those across a study's runs. */
import {
  type Analysis,
  type Claim,
  type Exhibit,
  type Figure,
  remarksOn,
  type Table,
  verdictWord,
} from "../../experiment";
import { tableCsv } from "../../experiment/analysis-file";
import { UsageError } from "../../formats/errors";
import { formatReported, formatTitle, withoutNoise } from "../format";
import { tag } from "../html";
import { smallPng, svgToPdf, toSvg } from "../picture";
import { DEFAULT_FORMATS, type Format, isPicture } from "./formats";
import { toLatex } from "./latex";
import { tableMarkdown } from "./markdown";

/** What goes into one folder. */
export interface Sheet extends Pick<Analysis, "answer" | "notes"> {
  study: { name: string; title: string };
  /** The folder's name, and the heading of its part of the index. */
  name: string;
  heading: string;
  /** The id of the run's model, if it is of one run. */
  model?: string;
  tables: Exhibit[];
  figures: Exhibit[];
  /** Absent in the lists that 0.1.0 wrote, which had the default ones. */
  formats?: readonly Format[];
  /** By file name. */
  files: Map<string, string | Uint8Array>;
}

/** Which files are made, and the font of the figures' labels. */
export interface Look {
  formats?: readonly Format[];
  font?: { family?: string; size?: number };
}

export const PNG_SCALE = 2;

/** The claims as a table: reported, measured, verdict. */
export function claimsTable(claims: Claim[], model: string): Table {
  const rows = claims.map((claim) => {
    const {
      value: measured = null,
      low = null,
      high = null,
      unit = null,
      level = null,
      n = null,
    } = claim.estimate ?? {};
    const values = {
      claim: `${claim.statement}${claim.primary ? "" : " (exploratory)"}`,
      reported: claim.reported ? formatReported(claim) : null,
      ...{ measured, low, high, unit, level, n },
      verdict: [verdictWord(claim), remarksOn(claim).join(" ")].filter(Boolean).join(": "),
    };
    return { values };
  });
  return {
    id: "claims",
    title: "Claims",
    caption: `Each estimate has its interval in brackets, at the level given, over n items. Measured on ${model}.`,
    columns: [
      { key: "claim", label: "Claim" },
      { key: "reported", label: "Reported", reported: true },
      { key: "measured", label: "Measured", interval: ["low", "high"] },
      { key: "unit", label: "Unit" },
      { key: "level", label: "Level", digits: 3 },
      { key: "n" },
      { key: "verdict", label: "Verdict" },
    ],
    rows,
  };
}

/** A picture that has left its folder still says what it shows. */
function described(svg: string, figure: Exhibit): string {
  const part = (name: string, text: string) => tag(name, {}, text.replace(/\p{Cc}/gu, " ")).markup;
  return `${svg.replace(">", () => `>${part("title", formatTitle(figure))}${part("desc", figure.caption)}`)}\n`;
}

function tableFile(table: Table, format: Format, label: string): string {
  if (format === "csv") return tableCsv(table, withoutNoise);
  return format === "md"
    ? tableMarkdown(table)
    : toLatex({ ...table, title: table.title || table.id }, { label });
}

async function pictureFile(svg: string, figure: Figure, format: Format): Promise<string | Uint8Array> {
  if (format === "png") return smallPng(svg, PNG_SCALE);
  return format === "pdf" ? svgToPdf(svg, formatTitle(figure)) : described(svg, figure);
}

/** Draws and sets some tables and figures. */
export async function makeSheet(
  place: Pick<Sheet, "study" | "name" | "heading" | "model">,
  { tables, figures, answer, notes = [] }: Pick<Analysis, "tables" | "figures"> & Partial<Analysis>,
  { formats = DEFAULT_FORMATS, font }: Look = {},
): Promise<Sheet> {
  const files: Sheet["files"] = new Map();
  const [pictures, texts] = [formats.filter(isPicture), formats.filter((format) => !isPicture(format))];
  for (const table of tables) {
    const label = `tab:${place.study.name}:${place.name}:${table.id}`;
    for (const format of texts) files.set(`${table.id}.${format}`, tableFile(table, format, label));
  }
  const drawn: Exhibit[] = [];
  const lacks: string[] = [];
  for (const figure of pictures.length ? figures : []) {
    try {
      const layout = {
        ...figure.layout,
        ...(font && { font: { ...(figure.layout.font as object), ...font } }),
      };
      const svg = toSvg({ ...figure, layout });
      for (const format of pictures)
        files.set(`${figure.id}.${format}`, await pictureFile(svg, figure, format));
      drawn.push(figure);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      lacks.push(`The figure ${figure.id} is only in the report. ${error.message}`);
    }
  }
  const heading = ({ id, title, caption, paper }: Exhibit) => ({ id, title, caption, paper });
  return {
    ...place,
    answer,
    notes: [...notes, ...lacks],
    formats,
    tables: texts.length ? tables.map(heading) : [],
    figures: drawn.map(heading),
    files,
  };
}
