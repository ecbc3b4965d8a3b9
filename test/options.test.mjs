// Walks the package's exports, so that a new function with options cannot forget to check them.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import ts from "typescript";
import { packagePath } from "../dist/formats/paths.js";
import api from "../dist/index.js";
import { releaseModel } from "./helpers/release.mjs";

const model = await releaseModel();
after(() => model.close());

/** Each exported function, with its parameters' names and written types. */
function exportedFunctions() {
  const entries = new Map([
    [packagePath("lib", "index.ts"), api],
    [packagePath("lib", "stats", "public.ts"), api.stats],
  ]);
  const program = ts.createProgram([...entries.keys()], {
    module: ts.ModuleKind.Node16,
    noLib: true,
    types: [],
  });
  const checker = program.getTypeChecker();
  return [...entries].flatMap(([entry, values]) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
      .filter(({ name }) => typeof values[name] === "function" && !/^[A-Z]/.test(name))
      .map((symbol) => {
        const [signature] = checker.getTypeOfSymbol(checker.getAliasedSymbol(symbol)).getCallSignatures();
        const parameters = signature.declaration.parameters.map((one) => [
          one.name.getText(),
          one.type?.getText() ?? "",
        ]);
        return { name: symbol.name, call: values[symbol.name], parameters };
      }),
  );
}

const isOptions = ([name, type]) =>
  name === "options" || /Options\b|Context|Expectation|typeof \w+Schema/.test(type);

/** Arguments that are checked before the options, by name. The rest need only be of the right kind. */
const VALID = {
  model,
  hypothesis: { id: "h", statement: "It rises.", direction: "positive", smallestEffect: 0, primary: true },
  rubric: { question: "Is it kind?", options: [{ label: "yes" }, { label: "no" }] },
  game: { left: { self: 1, other: 2 }, right: { self: 2, other: 1 } },
  "{ estimate, low, high }": { estimate: 0, low: -1, high: 1 },
};

function argumentFor([name, type]) {
  if (name in VALID) return VALID[name];
  if (type === "string") return "name";
  return /\[\]|Numbers|Rows|Outcomes|ArrayLike/.test(type) ? [] : {};
}

const functions = exportedFunctions();
const withOptions = functions.filter(({ parameters }) => parameters.some(isOptions));

test("the walk finds the functions that take options", () => {
  assert.ok(
    functions.length > 100 && withOptions.length > 70,
    `${withOptions.length} of ${functions.length}`,
  );
});

for (const { name, call, parameters } of withOptions) {
  test(`${name} refuses an unknown option`, async () => {
    const given = parameters.map((one) => (isOptions(one) ? { elephant: 1 } : argumentFor(one)));
    await assert.rejects(async () => call(...given), {
      name: "UsageError",
      message: /has no option "elephant"/,
    });
  });
}

for (const [name, ...rest] of [["generate"], ["score", ["a"]], ["capture"]]) {
  test(`model.${name} refuses an unknown option at depth, and suggests the nearest`, async () => {
    const steer = [{ kind: "ablate", hook: "blocks.1.attn.hook_z", head: 1 }];
    await assert.rejects(async () => model[name]("Hi", ...rest, { steer }), {
      name: "UsageError",
      message: /"steer\[0\]\.head"\. Did you mean "heads"\?/,
    });
  });
}
