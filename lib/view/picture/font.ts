import type * as ResvgModule from "@resvg/resvg-js";
import { escapeHtml } from "../html";
import { load } from "../load";
import { facesOf } from "./font-files";

/** How far Arimo reaches above and below the baseline, in ems (its `hhea` table). Other fonts are near enough. */
export const ASCENT = 0.905;
export const DESCENT = 0.212;

/** A list of fonts in a tag's style attribute. */
const FAMILY_IN_STYLE = /font-family:(?<=<[^<>]* style="[^"]*)((?:&quot;|&#\d+;|[^;"])*)/g;

/** Parses an SVG with the fonts that it names and no others, so that in our own font every machine draws the same. */
export function parseSvg(svg: string, zoom = 1): ResvgModule.Resvg {
  const { Resvg } = load("@resvg/resvg-js") as typeof ResvgModule;
  const fontFiles = new Set(facesOf("Arimo").map(({ file }) => file));
  const settled = svg.replace(FAMILY_IN_STYLE, (_, list: string) => {
    const faces = facesOf(list.replace(/&quot;|&#3[49];/g, ""));
    for (const { file } of faces) fontFiles.add(file);
    return `font-family: '${escapeHtml(faces[0].family)}'`;
  });
  return new Resvg(settled, {
    font: { loadSystemFonts: false, fontFiles: [...fontFiles], defaultFontFamily: "Arimo" },
    fitTo: { mode: "zoom", value: zoom },
    logLevel: "off",
  });
}

const inkWidths = new Map<string, number>();

function inkWidth(text: string, bold: boolean, family: string): number {
  const style = `font-family: ${escapeHtml(family)}; font-size: 100px; font-weight: ${bold ? 700 : 400}`;
  const element = `<text xml:space="preserve" y="100" style="${style}">${escapeHtml(text)}</text>`;
  let width = inkWidths.get(element);
  if (width === undefined) {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="200">${element}</svg>`;
    width = (parseSvg(svg).getBBox()?.width ?? 0) / 100;
    inkWidths.set(element, width);
  }
  return width;
}

/** The advance of a line of text, in ems. resvg measures only ink, so the text is set between two bars. */
export function textWidth(text: string, bold: boolean, family = "Arimo"): number {
  return Math.round((inkWidth(`|${text}|`, bold, family) - inkWidth("||", bold, family)) * 1000) / 1000;
}
