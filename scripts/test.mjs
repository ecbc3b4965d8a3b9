/** Type checker, linter, formatter, then the tests. With --full, also the slow ones (*.full.mjs). */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eslint, node, prettier, root, tsc } from "./tools.mjs";

const full = process.argv.includes("--full");

function testFiles(ending) {
  const names = readdirSync(join(root, "test"), { recursive: true }).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => join("test", name));
}

tsc("--noEmit");
eslint(".", "--max-warnings=0");
prettier("--check", ".");
node("--test", "--test-reporter=spec", "--test-concurrency=2", ...testFiles(".test.mjs"));
// Each of these takes every core.
if (full) node("--test", "--test-reporter=spec", "--test-concurrency=1", ...testFiles(".full.mjs"));
