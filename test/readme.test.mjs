import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { packagePath } from "../dist/formats/paths.js";
import { SCOREBOARD, scoreboard } from "../scripts/scoreboard.mjs";

const readme = readFileSync(packagePath("README.md"), "utf8");

test("the README's scoreboard says what the stored verdicts do", () => {
  assert.equal(SCOREBOARD.exec(readme)?.[0], scoreboard(), "Run: node scripts/scoreboard.mjs");
});

test("the README's links and picture exist", () => {
  const paths = [...readme.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) => path);
  assert.ok(paths.length > 0);
  assert.deepEqual(
    paths.filter((path) => !existsSync(packagePath(path))),
    [],
  );
});
