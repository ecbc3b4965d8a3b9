/** The kinds of file that tables and figures are written as: their extensions, and their names. */
export const FORMATS = {
  tables: { md: "Markdown", csv: "CSV", tex: "LaTeX" },
  figures: { png: "PNG", svg: "SVG", pdf: "PDF" },
};

export type Format = keyof typeof FORMATS.tables | keyof typeof FORMATS.figures;

export const ALL_FORMATS = Object.values(FORMATS).flatMap(Object.keys) as Format[];
export const DEFAULT_FORMATS: readonly Format[] = ALL_FORMATS.filter((format) => format !== "pdf");

export const isPicture = (format: Format): boolean => format in FORMATS.figures;
