/** A small folder to browse on a forge: for each study, a figure for each primary claim, and the paper's own exhibits. */
import { type Claim, type Figure, type StoredStudy, type Table, verdictWord } from "../../experiment";
import { figureOfClaim, headline, leadClaim } from "../../experiment/claims/headline";
import { formatEstimate, formatInterval, formatReported } from "../format";
import { smallPng, toSvg } from "../picture";
import { inPaperOrder } from "./contents";
import { markdownText, tableMarkdown } from "./markdown";
import { PNG_SCALE } from "./sheet";
import type { Files } from "./sync";

/** One run of a study, with what its study makes of several runs among its tables and figures. */
export type Exhibited = Pick<StoredStudy, "name" | "manifest" | "claims" | "tables" | "figures">;

const ABOUT =
  "Every value is measured, unless it is marked as reported by a paper: in italics in a table, and as a hollow diamond in a figure. `npm run figures` draws these from the stored trials. For every other table and figure, and for PDF, SVG, LaTeX or CSV, run `npx affect-lab figures`: see [Figures](../docs/figures.md).";

const image = ({ id, title }: Figure, folder = "") =>
  `![${markdownText(title).replace(/[[\]]/g, "")}](${folder}${id}.png)`;

const named = ({ paper, title }: Figure | Table) =>
  markdownText(
    /^(Figure|Table) /.test(paper ?? "") ? `${paper}. ${title}` : `${title} (the paper's ${paper})`,
  );

function claimSection(claim: Claim, figure: Figure | undefined): string[] {
  const { estimate, reason, reported } = claim;
  const finding = [
    estimate && `Measured: ${formatEstimate(estimate)} (${formatInterval(estimate)}).`,
    reported && `Reported: ${formatReported(claim)}.`,
    reason,
  ];
  return [
    `### ${markdownText(claim.statement)}`,
    `**Verdict: ${verdictWord(claim)}.** ${markdownText(finding.filter(Boolean).join(" "))}`.trim(),
    ...(figure ? [image(figure), markdownText(figure.caption)] : []),
  ];
}

async function studyFiles(study: Exhibited): Promise<Files> {
  const primary = study.claims.filter(({ primary }) => primary);
  const ofClaims = primary.map((claim) => figureOfClaim(claim, study.figures));
  const [figures, tables] = [
    inPaperOrder(study.figures.filter(({ paper }) => paper)),
    // The numbers behind a figure are left to `affect-lab figures`.
    inPaperOrder(
      study.tables.filter(({ paper }) => paper && !study.figures.some((own) => own.paper === paper)),
    ),
  ];
  const section = (heading: string, parts: string[]) => (parts.length ? [`## ${heading}`, ...parts] : []);
  const page = [
    `# ${markdownText(study.manifest.study.title)}`,
    `${markdownText(headline(study))} [All studies](../README.md).`,
    ...section(
      "Primary claims",
      primary.flatMap((claim, i) => claimSection(claim, ofClaims[i])),
    ),
    ...section(
      "The paper's tables, as we measured them",
      tables.length ? [tables.map((table) => `- [${named(table)}](${table.id}.md)`).join("\n")] : [],
    ),
    ...section(
      "The paper's figures, as we measured them",
      figures.flatMap((figure) => [
        `### ${named(figure)}`,
        ...(ofClaims.includes(figure)
          ? [`[It stands above](${figure.id}.png), under its claim.`]
          : [image(figure), markdownText(figure.caption)]),
      ]),
    ),
  ];
  const files: Files = new Map([["README.md", `${page.join("\n\n")}\n`]]);
  for (const table of tables) files.set(`${table.id}.md`, tableMarkdown(table));
  for (const figure of new Set([...ofClaims, ...figures]))
    if (figure) files.set(`${figure.id}.png`, await smallPng(toSvg(figure), PNG_SCALE));
  return files;
}

function opening(study: Exhibited): string[] {
  const figure = figureOfClaim(leadClaim(study.claims), study.figures);
  return [
    `## [${markdownText(study.manifest.study.title)}](${study.name}/README.md)`,
    markdownText(headline(study)),
    ...(figure ? [image(figure, `${study.name}/`), markdownText(figure.caption)] : []),
  ];
}

/** `STUDY/README.md` with its pictures and tables, and a front page. No path names a model. */
export async function galleryFiles(studies: readonly Exhibited[]): Promise<Files> {
  const front = ["# Gallery", "Each heading leads to that study's claims, figures and tables.", ABOUT];
  const files: Files = new Map([["README.md", `${[...front, ...studies.flatMap(opening)].join("\n\n")}\n`]]);
  for (const study of studies)
    for (const [name, content] of await studyFiles(study)) files.set(`${study.name}/${name}`, content);
  return files;
}
