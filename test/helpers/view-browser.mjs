import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

const onPath = (...names) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);

/** The browser that `CHROMIUM` names, or the first on PATH; undefined if there is none. */
export const browserPath =
  process.env.CHROMIUM || onPath("chromium", "chromium-browser", "google-chrome", "chrome.exe");

export const firefoxPath = process.env.FIREFOX || onPath("firefox-esr", "firefox", "firefox.exe");

/** This channel drives an ordinary Firefox, where the default needs Playwright's own build. From 1.65, Playwright sends it a command that it lacks. */
export const launchFirefox = () => firefox.launch({ channel: "moz-firefox", executablePath: firefoxPath });

export function launchBrowser() {
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"];
  const args = [...quiet.map((name) => `--disable-${name}`), "--no-first-run"];
  return chromium.launch({ executablePath: browserPath, args });
}

/** Runs in the page: the labels of its figures that leave their figure or run into another. */
export function misplacedLabels() {
  /* global document */
  return [...document.querySelectorAll(".js-plotly-plot")].flatMap((plot) => {
    // The picture, not its holder, in which a tree may scroll.
    const frame = plot.querySelector("svg").getBoundingClientRect();
    const labels = [...plot.querySelectorAll("text")]
      .map((node) => ({ text: node.textContent, box: node.getBoundingClientRect() }))
      .filter(({ text, box }) => text.trim() && box.width > 0);
    const isOut = (a) =>
      a.left < frame.left - 1 ||
      a.right > frame.right + 1 ||
      a.top < frame.top - 1 ||
      a.bottom > frame.bottom + 1;
    const meet = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return labels.flatMap(({ text, box }, i) => [
      ...(isOut(box) ? [`clipped: ${text}`] : []),
      ...labels
        .slice(0, i)
        .filter((other) => meet(box, other.box))
        .map((other) => `overlap: ${text} / ${other.text}`),
    ]);
  });
}
