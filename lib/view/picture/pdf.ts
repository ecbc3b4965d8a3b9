/** An SVG as a PDF of one page, with its lines as lines and its text as text. */
import { load } from "../load";
import { faceOf } from "./font-files";

/** The little of PDFKit's document that is used here. */
interface Pdf {
  registerFont(name: string, file: string, member?: string): void;
  end(): void;
  read(): Buffer | null;
}

const POINTS_A_PIXEL = 0.75;

/** A heatmap's cells are an SVG within an image, which svg-to-pdfkit does not open. */
function withCellsInline(svg: string): string {
  return svg.replace(
    /<image ([^>]*)xlink:href="data:image\/svg\+xml;base64,([^"]*)"[^>]*>/g,
    (_, place, data) =>
      Buffer.from(data, "base64")
        .toString()
        .replace(/^<svg [^>]*width="(\d+)" height="(\d+)"/, `<svg ${place}viewBox="0 0 $1 $2"`),
  );
}

export function svgToPdf(svg: string, title: string): Buffer {
  const [width, height] = /^<svg [^>]*width="([\d.]+)" height="([\d.]+)"/
    .exec(svg)!
    .slice(1)
    .map((pixels) => Number(pixels) * POINTS_A_PIXEL);
  // With a fixed date, the same figure gives the same bytes.
  const info = { Title: title, Creator: "affect-lab", CreationDate: new Date(0) };
  const pdf: Pdf = new (load("pdfkit"))({ size: [width, height], margin: 0, font: null, info });
  load("svg-to-pdfkit")(pdf, withCellsInline(svg), 0, 0, {
    width,
    height,
    fontCallback(list: string, bold: boolean, italic: boolean) {
      const { file, member } = faceOf(list, bold, italic);
      const name = [file, member].join();
      pdf.registerFont(name, file, member);
      return name;
    },
    warningCallback(message: string) {
      throw new Error(`The figure could not be set as PDF. ${message}`);
    },
  });
  pdf.end();
  const chunks: Buffer[] = [];
  for (let chunk; (chunk = pdf.read());) chunks.push(chunk);
  return Buffer.concat(chunks);
}
