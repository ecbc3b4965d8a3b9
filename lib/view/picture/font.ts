import type * as ResvgModule from "@resvg/resvg-js";
import { escapeHtml } from "../html";
import { load } from "../load";

/** Arimo has Arial's widths, so a browser without it lays a figure out the same way. */
const FAMILY = "Arimo";
const FILES = ["400Regular", "400Regular_Italic", "700Bold"];

/** How far the font reaches above and below the baseline, in ems (its `hhea` table). */
export const ASCENT = 0.905;
export const DESCENT = 0.212;

/** Parses an SVG with our own font and none of the machine's, so that every machine draws the same. */
export function parseSvg(svg: string, zoom = 1): ResvgModule.Resvg {
  const { Resvg } = load("@resvg/resvg-js") as typeof ResvgModule;
  const fontFiles = FILES.map((name) => load.resolve(`@expo-google-fonts/arimo/${name}/Arimo_${name}.ttf`));
  return new Resvg(svg, {
    font: { loadSystemFonts: false, fontFiles, defaultFontFamily: FAMILY, sansSerifFamily: FAMILY },
    fitTo: { mode: "zoom", value: zoom },
    logLevel: "off",
  });
}

const inkWidths = new Map<string, number>();

function inkWidth(text: string, bold: boolean): number {
  const element = `<text xml:space="preserve" y="100" font-size="100" font-weight="${bold ? 700 : 400}">${escapeHtml(text)}</text>`;
  let width = inkWidths.get(element);
  if (width === undefined) {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="200">${element}</svg>`;
    width = (parseSvg(svg).getBBox()?.width ?? 0) / 100;
    inkWidths.set(element, width);
  }
  return width;
}

/** The advance of a line of text, in ems. resvg measures only ink, so the text is set between two bars. */
export function textWidth(text: string, bold: boolean): number {
  return Math.round((inkWidth(`|${text}|`, bold) - inkWidth("||", bold)) * 1000) / 1000;
}
