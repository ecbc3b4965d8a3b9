// What can be checked of the recipes and the examples without a model. recipes.full.mjs runs the rest.
import assert from "node:assert/strict";
import { test } from "node:test";
import ts from "typescript";
import { packagePath } from "../dist/formats/paths.js";
import {
  assertPrints,
  assertRuns,
  examples,
  needsModel,
  project,
  recipes,
  sources,
} from "./helpers/recipes.mjs";

test("every export has a doc comment", () => {
  const entries = [packagePath("lib", "index.ts"), packagePath("lib", "stats", "public.ts")];
  const program = ts.createProgram(entries, { module: ts.ModuleKind.Node16, noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const exported = entries.flatMap((entry) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))),
  );
  const bare = exported.filter(
    (symbol) =>
      symbol.name !== "stats" && !checker.getAliasedSymbol(symbol).getDocumentationComment(checker).length,
  );
  assert.ok(exported.length > 150);
  assert.deepEqual(
    bare.map(({ name }) => name),
    [],
  );
});

test("every function that a recipe uses has an example", () => {
  const used = recipes.flatMap(({ code }) => [
    ...code.match(/import \{ (.*) \} from "affect-lab"/)[1].split(", "),
    ...code.match(/(?<=\b(stats|model|dials)\.)\w+(?=\()/g),
  ]);
  const known = ["stats", ...examples.map(({ title }) => title)];
  assert.deepEqual(
    used.filter((name) => !known.includes(name)),
    [],
  );
});

test("every example is found, and it and every recipe say what they print", () => {
  assert.equal(examples.length, sources.join("").match(/@example/g).length);
  for (const { title, prints } of [...examples, ...recipes]) assert.ok(prints, title);
});

test("only a decimal may differ from the page, and only by the tolerance", () => {
  assertPrints("3 of 6: 0.52, -1.0", "3 of 6: 0.50, -1.0", 2);
  for (const wrong of ["3 of 6: 0.53, -1.0", "3 of 6: 0.47, -1.0", "4 of 6: 0.50, -1.0", "3 of 6: 0.50"])
    assert.throws(() => assertPrints(wrong, "3 of 6: 0.50, -1.0", 2));
});

test("each example that needs no model prints what it says", (t) => {
  const quick = examples.filter((one) => !needsModel(one));
  // In one process, since loading the package takes longer than any of them.
  return assertRuns(project(t), {
    files: Object.fromEntries(quick.map(({ title, code }) => [`${title}.mjs`, code])),
    code: quick.map(({ title }) => `console.log("${title}"); await import("./${title}.mjs");`).join("\n"),
    prints: quick.map(({ title, prints }) => `${title}\n${prints}`).join(""),
  });
});
