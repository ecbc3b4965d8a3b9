/** What a cell's text declares and uses, and the JavaScript that runs it. */
import ts from "typescript";

export const COMPILER_OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2022,
  moduleDetection: ts.ModuleDetectionKind.Force,
  esModuleInterop: true,
  experimentalDecorators: true,
};

export interface Cell {
  /** Without the word `export`, since all that a cell declares is kept. Positions are as they were typed. */
  file: ts.SourceFile;
  /** By statement, the names that it declares. */
  declares: string[][];
  /** Those of `let` and `var`. */
  mutable: Set<string>;
  /** Those of `const`, unless a type has the same name. */
  constant: Set<string>;
  /** Every word in it that may name something of an earlier cell. */
  mentions: Set<string>;
}

const parse = (text: string) =>
  ts.createSourceFile(
    "cell.ts",
    text,
    // As a module, where `await (x)` is no call.
    {
      languageVersion: ts.ScriptTarget.Latest,
      setExternalModuleIndicator: (file) => Object.assign(file, { externalModuleIndicator: true }),
    },
    true,
  );

function descendants(node: ts.Node, enter: (node: ts.Node) => boolean = () => true): ts.Node[] {
  const found: ts.Node[] = [];
  const visit = (one: ts.Node): void => {
    found.push(one);
    if (enter(one)) ts.forEachChild(one, visit);
  };
  visit(node);
  return found;
}

/** The nodes that run as part of a statement itself, not when one of its functions is called. */
const ownNodes = (statement: ts.Node) =>
  descendants(statement, (node) => !ts.isFunctionLike(node) && !ts.isModuleBlock(node));

const boundBy = (name: ts.BindingName): string[] =>
  ts.isIdentifier(name)
    ? [name.text]
    : name.elements.flatMap((element) => (ts.isBindingElement(element) ? boundBy(element.name) : []));

function namesOf(statement: ts.Statement, mutable: Set<string>): string[] {
  if (ts.isImportDeclaration(statement)) {
    const { name, namedBindings: more } = statement.importClause ?? {};
    const others = !more ? [] : ts.isNamespaceImport(more) ? [more] : more.elements;
    return [...(name ? [name.text] : []), ...others.map((one) => one.name.text)];
  }
  const { name } = statement as ts.DeclarationStatement;
  if (name)
    return ts.isIdentifier(name) && !(statement.flags & ts.NodeFlags.GlobalAugmentation) ? [name.text] : [];
  return ownNodes(statement)
    .filter(ts.isVariableDeclarationList)
    .filter(
      (list) =>
        (list.parent === statement && ts.isVariableStatement(statement)) ||
        !(list.flags & ts.NodeFlags.BlockScoped),
    )
    .flatMap((list) => {
      const names = list.declarations.flatMap((one) => boundBy(one.name));
      if (!(list.flags & ts.NodeFlags.Constant)) for (const one of names) mutable.add(one);
      return names;
    });
}

function withoutExports(text: string): string {
  for (const statement of parse(text).statements) {
    const modifiers = (ts.canHaveModifiers(statement) && ts.getModifiers(statement)) || [];
    const word = modifiers.find(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
    const isDefault = modifiers.some(({ kind }) => kind === ts.SyntaxKind.DefaultKeyword);
    const gone = ts.isExportDeclaration(statement) ? statement : isDefault ? undefined : word;
    if (!gone) continue;
    const [from, to] = [gone.getStart(), gone.end];
    text = text.slice(0, from) + text.slice(from, to).replace(/./g, " ") + text.slice(to);
  }
  return text;
}

export function readCell(text: string): Cell {
  const file = parse(withoutExports(text));
  const mutable = new Set<string>();
  const declares = file.statements.map((statement) => namesOf(statement, mutable));
  const mentions = new Set(
    descendants(file)
      .filter(ts.isIdentifier)
      .map((word) => word.text),
  );
  const others = declares.filter((_, i) => !ts.isVariableStatement(file.statements[i])).flat();
  const constant = new Set(declares.flat().filter((name) => !mutable.has(name) && !others.includes(name)));
  return { file, declares, mutable, constant, mentions };
}

const isAwaitingLoop = (node: ts.Node): node is ts.ForOfStatement =>
  ts.isForOfStatement(node) && !!node.awaitModifier;

const isInFinally = (node: ts.Node) =>
  ts.findAncestor(
    node,
    (one) => ts.isTryStatement(one.parent ?? one) && (one.parent as ts.TryStatement).finallyBlock === one,
  );

/** Text to put before and after a node, so that an interrupt ends each wait and passes each `catch`. */
function guardOf(node: ts.Node): [string, string] | undefined {
  const { parent } = node;
  if (ts.isAwaitExpression(parent) && !isInFinally(parent)) return ["($cell.wait(", "))"];
  if (ts.isCatchClause(parent) && parent.block === node) return ["{ $cell.check(); ", " }"];
  if (isAwaitingLoop(parent) && parent.statement === node) return ["{ $cell.check(); ", " }"];
  return undefined;
}

/**
 * The body of an async generator, which is given `exports`, `require` and `$cell`. It yields after each
 * statement that awaits, and hands over each name as soon as it has a value. `earlier` are the names that
 * it reads from `exports`, and `values` those of its own that are more than types. No line moves.
 */
export function compileCell(cell: Cell, earlier: string[], values: Set<string>): ts.TranspileOutput {
  const { file, declares, mutable } = cell;
  let [code, copied] = ["", 0];
  const insert = (at: number, text: string) => {
    code += file.text.slice(copied, at) + text;
    copied = at;
  };
  const last = file.statements.at(-1);
  const visit = (node: ts.Node): void => {
    const isResult = node.parent === last && ts.isExpressionStatement(last);
    const around = isResult ? ["$cell.result((", "))"] : guardOf(node);
    if (around) insert(node.getStart(), around[0]);
    ts.forEachChild(node, visit);
    if (around) insert(node.end, around[1]);
  };
  file.statements.forEach((statement, i) => {
    visit(statement);
    const kept = declares[i].map((name) => {
      // A constant goes by value, since a closure would keep all of the cell's variables in memory.
      const place = !values.has(name)
        ? "{}"
        : mutable.has(name)
          ? `{ get: () => ${name}, set: ($value) => { ${name} = $value; } }`
          : `{ value: ${name} }`;
      return ` $cell.keep("${name}", ${place});`;
    });
    const awaits = ownNodes(statement).some((node) => ts.isAwaitExpression(node) || isAwaitingLoop(node));
    insert(statement.end, `;${kept.join("")}${awaits ? " yield;" : ""}`);
  });
  // TypeScript turns each use of an exported variable into a property of `exports`.
  const prelude = earlier.length ? `export declare let ${earlier.join(", ")}; ` : "";
  return toCommonJs(prelude + code, "cell.ts");
}

export function toCommonJs(text: string, fileName: string): ts.TranspileOutput {
  const compilerOptions = { ...COMPILER_OPTIONS, module: ts.ModuleKind.CommonJS, sourceMap: true };
  return ts.transpileModule(text, { fileName, compilerOptions });
}
