/** Plotly, running in a page that jsdom simulates. */
import { readFileSync } from "node:fs";
import { UsageError } from "../../formats/errors";
import { seededRandom } from "../../stats/random";
import { withoutNoise } from "../format";
import { load } from "../load";
import { GEOMETRY } from "./measure";

interface Container {
  remove(): void;
}

interface Page {
  document: { createElement(tag: string): Container; body: { append(node: Container): void } };
  JSON: JSON;
  Math: Math;
  URL: object;
  SVGElement: { prototype: object };
  HTMLCanvasElement: { prototype: object };
  eval(source: string): void;
  Plotly: {
    newPlot(container: Container, figure: unknown): Promise<unknown>;
    Snapshot: { toSVG(container: Container): string };
  };
}

interface Canvas {
  width: number;
  height: number;
  cells?: string[];
}

/** Plotly paints a heatmap's cells on a canvas. This one records them, so they stay sharp at any size. */
const CANVAS = {
  getContext(this: Canvas) {
    const cells: string[] = (this.cells = []);
    return {
      fillStyle: "",
      createImageData() {
        throw new UsageError("A smoothed heatmap needs a browser. Leave out zsmooth.");
      },
      fillRect(x: number, y: number, width: number, height: number) {
        cells.push(`<path d="M${x},${y}h${width}v${height}h${-width}z" fill="${this.fillStyle}"/>`);
      },
    };
  },
  toDataURL(this: Canvas) {
    const size = `width="${this.width}" height="${this.height}"`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} shape-rendering="crispEdges">${this.cells?.join("")}</svg>`;
    return `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`;
  },
};

/** The text of Plotly's browser bundle. */
export function plotlySource(): string {
  return readFileSync(load.resolve("plotly.js-dist"), "utf8");
}

function openPage(): Page {
  const { JSDOM, VirtualConsole } = load("jsdom");
  const options = { runScripts: "outside-only", virtualConsole: new VirtualConsole() };
  const opened: Page = new JSDOM("<!doctype html><body></body>", options).window;
  Object.assign(opened.SVGElement.prototype, GEOMETRY);
  Object.assign(opened.HTMLCanvasElement.prototype, CANVAS);
  Object.assign(opened.URL, { createObjectURL: () => "" });
  // Without pixelated images, Plotly paints every heatmap cell by cell.
  Object.assign(opened, { TextDecoder, TextEncoder, CSS: { supports: () => false } });
  // Plotly reads back only what it set on the element itself, and matching its style sheet is slow.
  Object.assign(opened, { getComputedStyle: (node: { style: unknown }) => node.style });
  opened.eval(plotlySource());
  return opened;
}

let page: Page | undefined;

/** Plotly's SVG for a figure. It has drawn a flat figure by the time that `newPlot` returns. */
export function plotToSvg(figure: { data: unknown; layout: unknown }): string {
  page ??= openPage();
  const json = JSON.stringify({ ...figure, config: { staticPlot: true } }, (_, value) => withoutNoise(value));
  // Plotly names clip paths and gradients at random.
  page.Math.random = seededRandom(json);
  const container = page.document.createElement("div");
  page.document.body.append(container);
  try {
    // Plotly takes only objects of its own page for plain ones.
    void page.Plotly.newPlot(container, page.JSON.parse(json));
    // Plotly puts this word for the quotation marks round a font's name, and only in a browser takes it out again.
    return page.Plotly.Snapshot.toSVG(container).replace(/font-family: [^;<]*/g, (list) =>
      list.replaceAll("TOBESTRIPPED", "'"),
    );
  } finally {
    container.remove();
  }
}
