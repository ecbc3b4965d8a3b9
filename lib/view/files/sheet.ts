/** The files of one run's tables and figures, or of those across a study's runs. */
import {
  type Analysis,
  type Claim,
  type Exhibit,
  remarksOn,
  type Table,
  verdictWord,
} from "../../experiment";
import { tableCsv } from "../../experiment/analysis-file";
import { UsageError } from "../../formats/errors";
import { formatReported, formatTitle, withoutNoise } from "../format";
import { tag } from "../html";
import { smallPng, toSvg } from "../picture";
import { tableLatex } from "./latex";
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
  /** By file name. */
  files: Map<string, string | Uint8Array>;
}

const PNG_SCALE = 2;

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

/** Draws and sets some tables and figures. */
export async function makeSheet(
  place: Pick<Sheet, "study" | "name" | "heading" | "model">,
  { tables, figures, answer, notes = [] }: Pick<Analysis, "tables" | "figures"> & Partial<Analysis>,
): Promise<Sheet> {
  const files: Sheet["files"] = new Map();
  for (const table of tables) {
    files.set(`${table.id}.csv`, tableCsv(table, withoutNoise));
    files.set(`${table.id}.md`, tableMarkdown(table));
    files.set(`${table.id}.tex`, tableLatex(table, `tab:${place.study.name}:${place.name}:${table.id}`));
  }
  const drawn: Exhibit[] = [];
  const lacks: string[] = [];
  for (const figure of figures) {
    try {
      const svg = toSvg(figure);
      files.set(`${figure.id}.svg`, described(svg, figure));
      files.set(`${figure.id}.png`, await smallPng(svg, PNG_SCALE));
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
    tables: tables.map(heading),
    figures: drawn.map(heading),
    files,
  };
}
