import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { packagePath } from "../dist/formats/paths.js";
import { verdictWord } from "../dist/index.js";
import { referenceRun } from "../dist/studies/results/reference.js";

const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");
const nameOf = (path) => relative(packagePath(), path);

function filesIn(folders, pattern) {
  return folders.flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true })
      .filter((name) => pattern.test(name) && !/\.ipynb_checkpoints|node_modules/.test(name))
      .map((name) => packagePath(folder, name)),
  );
}

function markdownOf(path) {
  if (!path.endsWith(".ipynb")) return read(path);
  const cells = JSON.parse(read(path)).cells.filter(({ cell_type }) => cell_type === "markdown");
  return cells.map(({ source }) => [source].flat().join("")).join("\n\n");
}

const proseOf = (path) => markdownOf(path).replace(/^ *```[^]*?^ *```/gm, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path) {
  return [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(path) {
  const links = proseOf(path)
    .replace(/`.*?`/g, "")
    .matchAll(/\]\(([^)\s]+)\)|\b(?:src|href)="([^"]+)"/g);
  return [...links].map(([, markdown, html]) => markdown ?? html).filter((link) => !/^\w+:/.test(link));
}

function leadsSomewhere(from, link) {
  const [file, anchor] = decodeURI(link).split("#");
  const path = file ? join(dirname(from), file) : from;
  return existsSync(path) && (!anchor || !path.endsWith(".md") || anchorsOf(path).includes(anchor));
}

const manual = filesIn(["docs"], /\.md$/);

test("the manual has at most 20,000 words", () => {
  const words = manual.map(read).join("\n").match(/\S+/g).length;
  assert.ok(words <= 20_000, `It has ${words}.`);
});

test("the contents list every page of the manual", () => {
  const listed = ["README.md", ...linksOf(packagePath("docs", "README.md"))];
  assert.deepEqual(
    readdirSync(packagePath("docs")).filter((name) => name.endsWith(".md") && !listed.includes(name)),
    [],
  );
});

test("every link in a page or a notebook leads to a file and a heading that exist", () => {
  const pages = [
    ...["README.md", "CHANGELOG.md", "test/oracles/README.md"].map((name) => packagePath(name)),
    ...filesIn(["docs", "data", "figures", "lib", "notebooks"], /\.(md|ipynb)$/),
  ];
  const links = pages.flatMap((page) => linksOf(page).map((link) => [page, link]));
  assert.ok(links.length > manual.length);
  assert.deepEqual(
    links.filter((link) => !leadsSomewhere(...link)).map(([page, link]) => `${nameOf(page)}: ${link}`),
    [],
  );
});

test("every page that a message or a comment names exists", () => {
  const missing = filesIn(["lib", "scripts", "bench", "examples", "test"], /\.(ts|mjs)$/).flatMap((source) =>
    (read(source).match(/(?<![\w/])docs\/[\w-]+\.md(#[\w-]+)?/g) ?? [])
      .filter((page) => !leadsSomewhere(packagePath("README.md"), page))
      .map((page) => `${nameOf(source)}: ${page}`),
  );
  assert.deepEqual(missing, []);
});

/** Whether a printed number is this one rounded, as it is or in points. */
function shows(printed, value) {
  const digits = printed.split(".")[1]?.length ?? 0;
  return [value, 100 * value].some((scaled) => scaled.toFixed(digits) === printed.replace("−", "-"));
}

test("the findings give the stored verdict and interval of every primary claim", () => {
  const sections = read(packagePath("docs", "findings.md")).split(/^## /m).slice(1);
  assert.equal(sections.length, 5);
  for (const section of sections) {
    const { claims } = referenceRun(section.split("\n")[0].toLowerCase());
    const intervals = [...section.matchAll(/\((−?[\d.]+) to (−?[\d.]+)\)/g)];
    for (const claim of claims) {
      const { id, primary, estimate } = claim;
      if (!primary) continue;
      assert.ok(section.includes(verdictWord(claim)), `${id} is ${verdictWord(claim)}`);
      if (!estimate) continue;
      const given = intervals.some(([, low, high]) => shows(low, estimate.low) && shows(high, estimate.high));
      assert.ok(given, `${id} lies from ${estimate.low} to ${estimate.high}`);
    }
  }
});
