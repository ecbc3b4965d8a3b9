/** Static pictures of figures, with no browser. The same figure always gives the same bytes. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { themed, type Plot } from "../figure";
import { parseSvg } from "./font";
import { facesOf } from "./font-files";
import { plotToSvg } from "./page";
import { svgToPdf } from "./pdf";

/** The traces that Plotly draws as SVG with nothing to fetch. WebGL ones would never finish here. */
const FLAT = "scatter bar histogram box violin heatmap pie treemap sankey".split(" ");

/** A figure's width in CSS pixels, unless its layout gives one. */
const WIDTH = 760;

function familiesIn(part: unknown): string[] {
  if (part === null || typeof part !== "object") return [];
  return Object.entries(part).flatMap(([key, value]) => {
    if (key === "customdata") return [];
    return key === "family" ? [value].flat().map(String) : familiesIn(value);
  });
}

/** A figure as SVG. */
export function toSvg(figure: Plot): string {
  if (!Array.isArray(figure?.data))
    throw new UsageError("Expected a figure, with Plotly's `data` and `layout`. For a table, use toLatex.");
  const other = figure.data.find(({ type = "scatter" }) => !FLAT.includes(String(type)));
  if (other)
    throw new UsageError(`A "${other.type}" trace needs a browser. These do not: ${FLAT.join(", ")}.`);
  const { data, layout } = themed(figure);
  // Plotly would swallow the error for a font that is not installed.
  familiesIn([data, layout]).forEach((list) => facesOf(list));
  return plotToSvg({ data, layout: { width: WIDTH, ...layout } });
}

const pngSchema = z.strictObject({ scale: z.number().positive().default(2) });

/** A figure as PNG, with `scale` pixels to each of the SVG's. */
export function toPng(figure: Plot, options?: z.input<typeof pngSchema>): Buffer {
  const { scale } = parseOptions("toPng", pngSchema, options);
  return parseSvg(toSvg(figure), scale).render().asPng();
}

/** A figure as a PDF of one page: vector graphics with its fonts embedded, at 96 pixels to the inch. */
export function toPdf(figure: Plot & { title?: string }): Buffer {
  return svgToPdf(toSvg(figure), figure.title ?? "");
}

export { plotlySource } from "./page";
export { smallPng } from "./palette";
export { svgToPdf };
