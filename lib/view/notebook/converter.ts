import { createRequire } from "node:module";
import type * as TypeScript from "typescript";
import { load } from "../load";

interface Converter {
  convert(declarations: string, source: string): { diagnostics: unknown[]; hasToplevelAwait?: boolean };
}

/** The cell with each `{ name }` written out as `{ name: name }`, and whether it has a `for await` of its own. */
function readCell(source: string): { spelled: string; awaitsInLoop: boolean } {
  const ts: typeof TypeScript = createRequire(load.resolve("tslab"))("@tslab/typescript-for-tslab");
  const names: TypeScript.Identifier[] = [];
  let awaitsInLoop = false;
  const visit = (node: TypeScript.Node, inFunction: boolean): void => {
    if (ts.isShorthandPropertyAssignment(node)) names.push(node.name);
    if (!inFunction && ts.isForOfStatement(node) && node.awaitModifier) awaitsInLoop = true;
    ts.forEachChild(node, (child) => visit(child, inFunction || ts.isFunctionLike(node)));
  };
  visit(ts.createSourceFile("cell.ts", source, ts.ScriptTarget.Latest), false);
  const spelled = names.reduceRight(
    (code, { end, text }) => `${code.slice(0, end)}: ${text}${code.slice(end)}`,
    source,
  );
  return { spelled, awaitsInLoop };
}

/**
 * tslab redirects each use of an earlier cell's variable, but misses `{ model }`, which then throws a
 * ReferenceError. It also overlooks `for await` when it decides whether a cell is asynchronous. Call this
 * before tslab makes its converter.
 */
export function mendConverter(): void {
  const converters: { createConverter(options: unknown): Converter } = load("tslab/dist/converter");
  const create = converters.createConverter;
  converters.createConverter = (options) => {
    const converter = create(options);
    const { convert } = converter;
    converter.convert = (declarations, source) => {
      const { spelled, awaitsInLoop } = readCell(source);
      const result = convert(declarations, spelled);
      // Errors must point into the cell as it was written.
      if (result.diagnostics.length && spelled !== source) return convert(declarations, source);
      return { ...result, hasToplevelAwait: result.hasToplevelAwait || awaitsInLoop };
    };
    return converter;
  };
}
