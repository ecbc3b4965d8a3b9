// The labels of a figure: as its data names them, and as a picture sets them.
import { JSDOM } from "jsdom";
import { GEOMETRY } from "../../dist/view/picture/measure.js";

/** The texts on a figure's axes, in its legend and over its panels. */
export function axisLabels({ data, layout }) {
  const axes = Object.entries(layout).flatMap(([key, axis]) =>
    /^[xy]axis/.test(key) ? [axis.title?.text, ...(axis.ticktext ?? [])] : [],
  );
  const traces = data.flatMap(({ name, x = [], y = [] }) => [name, ...x, ...y]);
  return [...axes, ...traces, ...(layout.annotations ?? []).map(({ text }) => text)]
    .filter((label) => typeof label === "string" && label)
    .map((label) => label.replaceAll("\n", " "));
}

/** Each text of an SVG, with its font and the box that it takes on the page. */
export function setLabels(svg) {
  const { document } = new JSDOM(`<body>${svg}</body>`).window;
  return [...document.querySelectorAll("text")]
    .filter(({ textContent }) => textContent.trim())
    .map((node) => ({
      text: node.textContent,
      font: `${node.style.getPropertyValue("font-size")} ${node.style.getPropertyValue("font-family")}`,
      ...GEOMETRY.getBoundingClientRect.call(node),
    }));
}

/** The labels that run into another, or off the page. */
export function clashes(svg) {
  const [width, height] = /width="(\d+)" height="(\d+)"/.exec(svg).slice(1).map(Number);
  const labels = setLabels(svg);
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const isOff = ({ left, right, top, bottom }) =>
    left < -1 || top < -1 || right > width + 1 || bottom > height + 1;
  return labels.filter((a) => isOff(a) || labels.some((b) => a !== b && meet(a, b))).map(({ text }) => text);
}
