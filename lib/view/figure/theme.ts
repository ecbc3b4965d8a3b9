import type { Figure } from "../../experiment";
import { fittedToType, typeSizeOf } from "./type-size";

/** Okabe and Ito's colours, which stay distinct under the common colour blindnesses, without the yellow. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star"];

export const [BLUE, RED] = COLOURS;
export const INK = "#222222";
export const GREY = "#8c8c8c";

/** Scales for values of both signs and of one sign. Dark text can be read on all of them. */
export const DIVERGING = [
  [0, "#3d97cc"],
  [0.5, "#f7f7f7"],
  [1, "#e37c30"],
];
export const SEQUENTIAL = [
  [0, "#f7f7f7"],
  [1, "#3d97cc"],
];

/** The look of the series with this index. Shape repeats what colour says, for print. */
export function seriesStyle(index: number): { color: string; symbol: string } {
  return { color: COLOURS[index % COLOURS.length], symbol: SYMBOLS[index % SYMBOLS.length] };
}

/** A `#rrggbb` colour, made see-through. */
export function translucent(colour: string, opacity: number): string {
  const channels = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return `rgba(${channels.join(",")},${opacity.toFixed(2)})`;
}

const AXIS = {
  automargin: true,
  showline: true,
  linecolor: GREY,
  ticks: "outside",
  ticklen: 4,
  tickcolor: GREY,
  gridcolor: "#ededed",
  zeroline: false,
};

/** Plotly would make titles larger than the rest, and a heatmap's numbers as large as their cells. */
function templateFor(size: number): object {
  const title = { font: { size } };
  const axis = { ...AXIS, title: { ...title, standoff: 8 } };
  const legend = { orientation: "h", x: 0, yref: "container", y: 0.01, yanchor: "bottom" };
  const colorbar = { title };
  return {
    data: { heatmap: [{ textfont: { size }, colorbar }], scatter: [{ marker: { colorbar } }] },
    layout: {
      font: { family: "Arimo, Arial, Liberation Sans, Helvetica, sans-serif", size, color: INK },
      colorway: COLOURS,
      colorscale: { diverging: DIVERGING, sequential: SEQUENTIAL },
      paper_bgcolor: "#ffffff",
      plot_bgcolor: "#ffffff",
      margin: { l: 16, r: 16, t: 16, b: 16 },
      title: { automargin: true, font: { size, weight: 700 } },
      hovermode: "closest",
      xaxis: { ...axis, autotickangles: [0, -90] },
      yaxis: axis,
      legend: { ...legend, title, grouptitlefont: { size } },
    },
  };
}

/** Plotly reads tags, entities, `$TeX$` and `%{variables}` in every label, and SVG forbids control characters. */
function asText(label: string): string {
  return label
    .replace(/[&<>$]|%(?=\{)/g, (sign) => `&#${sign.charCodeAt(0)};`)
    .replace(/\r?\n/g, "<br>")
    .replace(/\p{Cc}/gu, (control) => (control === "\t" ? " " : "\ufffd"));
}

/** Attributes whose strings are code for Plotly, not labels. */
const NOT_LABELS = /(template|format|^operation|^source)$/;

/** CSS drops a whole list of fonts for one bare name such as Source Serif 4. */
const quotedFonts = (list: string): string =>
  list.replace(/(?<=^\s*|,\s*)[^,"'\s][^,"']*\d[^,"']*(?=,|$)/g, (name) => `'${name.trim()}'`);

function escapeLabels(part: unknown, key = ""): unknown {
  if (key === "family" && typeof part === "string") return quotedFonts(part);
  if (NOT_LABELS.test(key)) return part;
  if (typeof part === "string") return asText(part);
  if (ArrayBuffer.isView(part)) return Array.from(part as Float32Array);
  if (Array.isArray(part)) return part.map((entry) => escapeLabels(entry));
  if (part === null || typeof part !== "object" || part instanceof Date) return part;
  return Object.fromEntries(Object.entries(part).map(([name, entry]) => [name, escapeLabels(entry, name)]));
}

/** Plotly's two arguments. */
export type Plot = Pick<Figure, "data" | "layout">;

/** A figure as Plotly should draw it: in our theme, with labels shown as written and "\n" breaking a line. */
export function themed({ data, layout = {} }: Pick<Plot, "data"> & Partial<Plot>): Plot {
  const template = templateFor(typeSizeOf(layout));
  return escapeLabels({ data, layout: { template, height: 380, ...fittedToType(layout) } }) as Plot;
}
