/** PNG files of 256 colours, which take a third of the room. A figure has few colours but for its edges. */
import { groupBy } from "../../formats/values";
import { parseSvg } from "./font";

const COLOURS = 256;
const MAX_BINS = 208;

/** Colours that agree in the first five bits of each channel count as one. */
const binOf = (colour: number): number => colour & 0xf8f8f8;
const channels = (colour: number): number[] => [colour >> 16, (colour >> 8) & 255, colour & 255];

/** The commonest colour of each of the fullest bins, then the commonest others, which keeps flat areas exact. */
function choosePalette(counts: Map<number, number>): number[][] {
  const common = [...counts.keys()].sort((a, b) => counts.get(b)! - counts.get(a)!);
  const bins = [...groupBy(common, binOf).values()].map((colours) => ({
    colour: colours[0],
    count: colours.reduce((total, colour) => total + counts.get(colour)!, 0),
  }));
  const fullest = bins.sort((a, b) => b.count - a.count).slice(0, MAX_BINS);
  return [...new Set([...fullest.map(({ colour }) => colour), ...common])].slice(0, COLOURS).map(channels);
}

function nearest(palette: number[][], wanted: number[]): number {
  let best = { index: 0, distance: Infinity };
  for (let index = 0; index < palette.length; index++) {
    const entry = palette[index];
    const distance = (entry[0] - wanted[0]) ** 2 + (entry[1] - wanted[1]) ** 2 + (entry[2] - wanted[2]) ** 2;
    if (distance < best.distance) best = { index, distance };
  }
  return best.index;
}

/** The stretches of one colour in RGBA pixels, on white. resvg has multiplied each channel by the opacity. */
function runsOf(pixels: Uint8Array): { colour: number; start: number; length: number }[] {
  const runs = [];
  let run = { colour: -1, start: 0, length: 0 };
  for (let i = 0; i < pixels.length; i += 4) {
    const colour =
      ((pixels[i] << 16) | (pixels[i + 1] << 8) | pixels[i + 2]) + (255 - pixels[i + 3]) * 0x010101;
    if (colour !== run.colour) runs.push((run = { colour, start: i / 4, length: 0 }));
    run.length++;
  }
  return runs;
}

/** An SVG, on white, as a small PNG. Its compressor is JavaScript, so the bytes do not depend on the machine's zlib. */
export async function smallPng(svg: string, scale: number): Promise<Uint8Array> {
  const { encode } = await import("fast-png");
  const { pixels, width, height } = parseSvg(svg, scale).render();
  const runs = runsOf(pixels);
  const counts = new Map<number, number>();
  for (const { colour, length } of runs) counts.set(colour, (counts.get(colour) ?? 0) + length);
  const palette = choosePalette(counts);
  const entries = new Map([...counts.keys()].map((colour) => [colour, nearest(palette, channels(colour))]));
  const data = new Uint8Array(width * height);
  for (const { colour, start, length } of runs) data.fill(entries.get(colour)!, start, start + length);
  return encode({ width, height, data, channels: 1, palette }, { zlib: { level: 7 } });
}
