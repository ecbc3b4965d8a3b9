export type DecimalMark = "." | ",";

/** How each convention writes a number: its thousands may be grouped, in threes or the Indian way. */
const NOTATION = {
  ".": /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3})(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  ",": /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?|,\d+)(?:e[+-]?\d+)?$/i,
};

/** The number that a text means under one convention, or NaN. */
export function numberIn(text: string, mark: DecimalMark): number {
  // Only full-width forms are folded: NFKC would also turn 10² into 102.
  const folded = text.replace(/[！-～]/g, (wide) => wide.normalize("NFKC"));
  const plain = folded.trim().replace(/\s/g, " ").replace(/^[−–]/, "-");
  if (!NOTATION[mark].test(plain)) return NaN;
  return Number(plain.replace(mark === "." ? /[, '’]/g : /[. '’]/g, "").replace(",", "."));
}

/** The decimal mark that these cells prove, if they prove one and not the other. `1,234` proves nothing. */
export function provenMark(cells: Iterable<unknown>): DecimalMark | "both" | undefined {
  const proven = new Set<DecimalMark>();
  for (const cell of cells) {
    if (typeof cell !== "string") continue;
    const [point, comma] = [numberIn(cell, "."), numberIn(cell, ",")].map(Number.isFinite);
    if (point !== comma) proven.add(point ? "." : ",");
  }
  return proven.size > 1 ? "both" : [...proven][0];
}
