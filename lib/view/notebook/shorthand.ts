import { createRequire } from "node:module";
import type * as TypeScript from "typescript";
import { load } from "../load";

interface Converter {
  convert(declarations: string, source: string): { diagnostics: unknown[] };
}

/** Writes each `{ name }` out as `{ name: name }`. */
function spelledOut(source: string): string {
  const ts: typeof TypeScript = createRequire(load.resolve("tslab"))("@tslab/typescript-for-tslab");
  const names: TypeScript.Identifier[] = [];
  const visit = (node: TypeScript.Node): void => {
    if (ts.isShorthandPropertyAssignment(node)) names.push(node.name);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("cell.ts", source, ts.ScriptTarget.Latest));
  return names.reduceRight(
    (code, { end, text }) => `${code.slice(0, end)}: ${text}${code.slice(end)}`,
    source,
  );
}

/**
 * tslab redirects each use of an earlier cell's variable, but misses `{ model }`, which then throws a
 * ReferenceError. Call this before tslab makes its converter.
 */
export function mendShorthand(): void {
  const converters: { createConverter(options: unknown): Converter } = load("tslab/dist/converter");
  const create = converters.createConverter;
  converters.createConverter = (options) => {
    const converter = create(options);
    const { convert } = converter;
    converter.convert = (declarations, source) => {
      const spelled = spelledOut(source);
      const result = convert(declarations, spelled);
      // Errors must point into the cell as it was written.
      return result.diagnostics.length && spelled !== source ? convert(declarations, source) : result;
    };
    return converter;
  };
}
