/** The geometry that Plotly asks a browser for, and jsdom does not compute. */
import type * as PathModule from "svg-path-properties";
import { load } from "../load";
import { ASCENT, DESCENT, textWidth } from "./font";

/** The little of a DOM element that measuring needs. */
export interface Element {
  tagName: string;
  textContent: string;
  children: Iterable<Element>;
  parentElement: Element | null;
  style?: { getPropertyValue(name: string): string };
  getAttribute(name: string): string | null;
}

type Point = [x: number, y: number];

const numberOf = (node: Element, name: string): number => parseFloat(node.getAttribute(name) ?? "") || 0;

function inherited(node: Element | null, name: string): string {
  if (!node) return "";
  return node.style?.getPropertyValue(name) || node.getAttribute(name) || inherited(node.parentElement, name);
}

const fontSize = (node: Element): number => parseFloat(inherited(node, "font-size")) || 16;

function advance(node: Element): number {
  const bold = [node, ...node.children].some((part) => /bold|[6-9]00/.test(inherited(part, "font-weight")));
  return textWidth(node.textContent, bold, inherited(node, "font-family")) * fontSize(node);
}

function corners(x: number, y: number, width: number, height: number): Point[] {
  return [x, x + width].flatMap((left) => [y, y + height].map((top): Point => [left, top]));
}

function textOutline(node: Element): Point[] {
  const lines = [...node.children].filter((child) => child.getAttribute("class") === "line");
  const anchor = { middle: 0.5, end: 1 }[inherited(node, "text-anchor")] ?? 0;
  const size = fontSize(node);
  return (lines.length ? lines : [node]).flatMap((line) => {
    if (!line.textContent) return [];
    const width = advance(line);
    const shift = numberOf(line, "dy") * (line.getAttribute("dy")?.endsWith("em") ? size : 1);
    const top = numberOf(node, "y") + shift - ASCENT * size;
    return corners(numberOf(node, "x") - anchor * width, top, width, (ASCENT + DESCENT) * size);
  });
}

function pathOf(node: Element): InstanceType<typeof PathModule.svgPathProperties> {
  const { svgPathProperties } = load("svg-path-properties") as typeof PathModule;
  return new svgPathProperties(node.getAttribute("d") || "M0,0L0,0");
}

function transformed(points: Point[], node: Element): Point[] {
  const steps = [...(node.getAttribute("transform") ?? "").matchAll(/(\w+)\(([^)]*)\)/g)];
  return steps.reduceRight((moved, [, name, list]) => {
    const [a, b, c] = list
      .trim()
      .split(/[\s,]+/)
      .map(Number);
    return moved.map(([x, y]): Point => {
      if (name === "translate") return [x + a, y + (b ?? 0)];
      if (name === "scale") return [x * a, y * (b ?? a)];
      if (name !== "rotate") return [x, y];
      const [cos, sin] = [Math.cos((a * Math.PI) / 180), Math.sin((a * Math.PI) / 180)];
      const [dx, dy] = [x - (b ?? 0), y - (c ?? 0)];
      return [(b ?? 0) + dx * cos - dy * sin, (c ?? 0) + dx * sin + dy * cos];
    });
  }, points);
}

/** Points that bound an element, in its own coordinates. */
function outline(node: Element): Point[] {
  if (node.style?.getPropertyValue("display") === "none") return [];
  if (node.tagName === "text") return textOutline(node);
  if (node.tagName === "rect" || node.tagName === "image") {
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => numberOf(node, name));
    return corners(x, y, width, height);
  }
  if (node.tagName === "path" && node.getAttribute("d")) {
    const ends = pathOf(node)
      .getParts()
      .flatMap((part) => [part.start, part.end]);
    return ends.map(({ x, y }) => [x, y]);
  }
  return [...node.children].flatMap((child) => transformed(outline(child), child));
}

function boxOf(points: Point[]): Record<string, number> {
  const extreme = (axis: number, pick: (a: number, b: number) => number) =>
    points.reduce((best, point) => pick(best, point[axis]), points[0]?.[axis] ?? 0);
  const [left, right] = [extreme(0, Math.min), extreme(0, Math.max)];
  const [top, bottom] = [extreme(1, Math.min), extreme(1, Math.max)];
  return { x: left, y: top, left, top, right, bottom, width: right - left, height: bottom - top };
}

/** Methods for the prototype of jsdom's `SVGElement`. */
export const GEOMETRY: Record<string, (this: Element, argument: number) => unknown> = {
  getBBox() {
    return boxOf(outline(this));
  },
  getBoundingClientRect() {
    const onPage = (points: Point[], node: Element | null): Point[] =>
      node ? onPage(transformed(points, node), node.parentElement) : points;
    return boxOf(onPage(outline(this), this));
  },
  getComputedTextLength() {
    return advance(this);
  },
  getTotalLength() {
    return pathOf(this).getTotalLength();
  },
  getPointAtLength(length) {
    return pathOf(this).getPointAtLength(length);
  },
};
