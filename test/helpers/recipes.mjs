// The programs in docs/recipes.md and in the `@example` tags of lib/, run as a user would run them.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { packagePath } from "../../dist/formats/paths.js";
import { runProgram } from "./command.mjs";
import { scratchFolder } from "./loopback.mjs";

const read = (...path) => readFileSync(packagePath(...path), "utf8").replaceAll("\r\n", "\n");

function recipeIn(section) {
  const blocks = [...section.matchAll(/^```(\w+) ?(.*)\n([^]*?)^```$/gm)];
  const block = (wanted) => blocks.find(([, language]) => language === wanted)?.[3];
  return {
    title: section.slice(0, section.indexOf("\n")),
    code: block("js"),
    prints: block("text"),
    pages: section.match(/(?<=Open `)\S+\.html/g),
    // A block that has a name after its language is a file to save.
    files: Object.fromEntries(blocks.filter(([, , name]) => name).map(([, , name, text]) => [name, text])),
  };
}

export const recipes = read("docs", "recipes.md")
  .split(/^## /m)
  .slice(1)
  .map(recipeIn)
  .filter(({ code }) => code);

/** In an example, the comment after each `console.log` is the line that it prints. */
function examplesIn(source) {
  const pattern =
    /@example.*\n\s*\* ```ts\n([^]*?)^\s*\* ```\n\s*\*\/\n\s*(?:export (?:async )?function )?(\w+)/gm;
  return [...source.matchAll(pattern)].map(([, lines, title]) => {
    const source = lines.replace(/^ *\* ?/gm, "");
    const printed = [...source.matchAll(/console\.log\(.*; \/\/ (.*)/g)].map(([, line]) => `${line}\n`);
    return { title, code: transformSync(source, { loader: "ts" }).code, prints: printed.join("") };
  });
}

export const sources = readdirSync(packagePath("lib"), { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => read("lib", name));
export const examples = sources.flatMap(examplesIn);

export const needsModel = ({ code }) => /\b(loadModel|remoteModel|run)\(/.test(code);

/** An empty project with this package installed. */
export function project(t) {
  const folder = scratchFolder(t);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packagePath(), join(folder, "node_modules", "affect-lab"), "junction");
  return folder;
}

const DECIMAL = /-?\d+\.\d+/g;

/** Words and whole numbers must be the same. A decimal may differ by `tolerance` in its last digit. */
export function assertPrints(actual, expected, tolerance = 0) {
  const wanted = expected.match(DECIMAL) ?? [];
  const steps = (found, shown) => Math.round(Math.abs(found - shown) * 10 ** shown.split(".")[1].length);
  const nearest = (found, shown) => (shown && steps(found, shown) <= tolerance ? shown : found);
  assert.equal(
    actual.replace(DECIMAL, (found) => nearest(found, wanted.shift())),
    expected,
  );
}

/** Saves a program and its files in `folder`, runs it, and holds it to what it is said to print. */
export async function assertRuns(folder, { code, prints, files = {} }, { tolerance, env } = {}) {
  for (const [name, text] of Object.entries({ ...files, "recipe.mjs": code }))
    writeFileSync(join(folder, name), text);
  const options = { cwd: folder, env: { ...process.env, ...env } };
  const { status, stdout, stderr } = await runProgram(process.execPath, ["recipe.mjs"], options);
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /warning/i);
  assertPrints(stdout, prints, tolerance);
  return stdout;
}
