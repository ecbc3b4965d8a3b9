/** Checks, completes and explains cells. Each is a module that imports from the cells before it. */
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";
import { load } from "../load";
import { type Cell, COMPILER_OPTIONS, readCell } from "./source";

const ASSIGNED_IMPORT = 2632;

/** TypeScript's paths have forward slashes everywhere. */
const pathOf = (...parts: string[]) =>
  join(...parts)
    .split(sep)
    .join("/");
const folderOf = (name: string) => dirname(load.resolve(`${name}/package.json`));

/** A cell as the checker has it. */
export interface Checked {
  cell: Cell;
  path: string;
  /** The names that it takes from earlier cells. */
  earlier: string[];
  /** How many characters were put before it, on a line of their own. */
  offset: number;
}

export class Checker {
  /** The cells, which are files for the checker alone. */
  private readonly files = new Map<string, string>();
  /** By name, the cell that last declared it. */
  private readonly owners = new Map<string, Pick<Checked, "cell" | "path">>();
  private readonly service: ts.LanguageService;
  private readonly host: ts.LanguageServiceHost;
  private readonly options: ts.CompilerOptions;
  private root = "";
  private count = 0;
  private version = 0;

  /** `packages` are folders, by the names under which cells may import them from anywhere. */
  constructor(
    private readonly folder: string,
    packages: Record<string, string>,
  ) {
    this.options = {
      ...COMPILER_OPTIONS,
      module: ts.ModuleKind.Preserve,
      lib: ["lib.es2023.d.ts"],
      types: ["node"],
      typeRoots: [pathOf(dirname(folderOf("@types/node")))],
      paths: Object.fromEntries(Object.entries(packages).map(([name, path]) => [name, [pathOf(path)]])),
      allowJs: true,
      allowImportingTsExtensions: true,
      noEmit: true,
      skipLibCheck: true,
    };
    this.host = {
      getCompilationSettings: () => this.options,
      getProjectVersion: () => String(this.version),
      getScriptFileNames: () => [this.root],
      getScriptVersion: (path) => this.files.get(path) ?? String(ts.sys.getModifiedTime!(path)?.getTime()),
      getScriptSnapshot: (path) => {
        const text = this.read(path);
        return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
      },
      getCurrentDirectory: () => folder,
      getDefaultLibFileName: ts.getDefaultLibFilePath,
      useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
      fileExists: (path) => this.files.has(path) || ts.sys.fileExists(path),
      readFile: (path) => this.read(path),
      directoryExists: ts.sys.directoryExists,
      realpath: ts.sys.realpath,
    };
    this.service = ts.createLanguageService(this.host);
  }

  read(path: string): string | undefined {
    return this.files.get(path) ?? ts.sys.readFile(path);
  }

  /** The file that `name` stands for when `from` imports it. */
  resolve(name: string, from: string): ts.ResolvedModuleFull | undefined {
    return ts.resolveModuleName(name, from, this.options, this.host).resolvedModule;
  }

  /** Reads a cell. With `seesAll`, it knows the names that it does not mention too. */
  open(text: string, seesAll = false): Checked {
    const cell = readCell(text);
    const own = new Set(cell.declares.flat());
    const earlier = [...this.owners.keys()].filter(
      (name) => !own.has(name) && (seesAll || cell.mentions.has(name)),
    );
    const imports = earlier.map((name) => {
      const { path, cell: owner } = this.owners.get(name)!;
      const from = JSON.stringify(`./${relative(this.folder, path)}`);
      // An import cannot be assigned to, and what `if (name)` shows of it is forgotten inside a function.
      if (owner.mutable.has(name)) return `declare let ${name}: typeof import(${from}).${name};`;
      if (owner.constant.has(name)) return `const ${name} = (await import(${from})).${name};`;
      return `import { ${name} } from ${from};`;
    });
    const prelude = `${imports.join(" ")} export { ${[...own].join(", ")} };\n`;
    const path = this.put(`__cell_${this.count}__.ts`, prelude + cell.file.text);
    return { cell, path, earlier, offset: prelude.length };
  }

  /** Makes a text the file to check, as if it lay in the notebook's folder. */
  put(name: string, text: string): string {
    this.root = pathOf(this.folder, name);
    this.files.set(this.root, text);
    this.version++;
    return this.root;
  }

  /** Keeps a cell that is about to run, so that later ones can import from it. */
  hold(): void {
    this.count++;
  }

  /** From now on, the name means what this cell declared. */
  keep({ cell, path }: Checked, name: string): void {
    this.owners.set(name, { cell, path });
  }

  /** The errors of a file and of the user's files that it imports, each as "line:column - message". */
  errors({ path, offset }: Pick<Checked, "path" | "offset">): string[] {
    const program = this.service.getProgram()!;
    const imported = program
      .getSourceFiles()
      .filter((file) => !file.isDeclarationFile && !this.files.has(file.fileName))
      .filter((file) => !program.isSourceFileFromExternalLibrary(file));
    const files = [program.getSourceFile(path)!, ...imported];
    const unreadable = files.flatMap((file) => program.getSyntacticDiagnostics(file));
    const found = unreadable.length
      ? unreadable
      : files.flatMap((file) => program.getSemanticDiagnostics(file));
    return found.flatMap(({ file, start = 0, code, messageText }) => {
      const isCell = file?.fileName === path;
      if (!file || (isCell && start < offset)) return [];
      const { line, character } = file.getLineAndCharacterOfPosition(start);
      const place = isCell
        ? `${offset ? line : line + 1}`
        : `${relative(this.folder, file.fileName)} ${line + 1}`;
      const message = ts.flattenDiagnosticMessageText(messageText, "\n");
      return `${place}:${character + 1} - ${code === ASSIGNED_IMPORT ? message.replace("an import", "a constant") : message}`;
    });
  }

  /** The names of a cell that exist when it runs, which those of types do not. */
  values({ path }: Checked): Set<string> {
    const program = this.service.getProgram()!;
    const checker = program.getTypeChecker();
    const file = program.getSourceFile(path)!;
    const isUnreal = (node: ts.Declaration) =>
      ts.isTypeOnlyImportDeclaration(node) || ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Ambient;
    const own = checker.getExportsOfModule(checker.getSymbolAtLocation(file)!).filter((exported) => {
      if (!(exported.flags & ts.SymbolFlags.Alias)) return false;
      if (checker.getImmediateAliasedSymbol(exported)?.declarations?.some(isUnreal)) return false;
      return checker.getAliasedSymbol(exported).flags & ts.SymbolFlags.Value;
    });
    return new Set(own.map(({ name }) => name));
  }

  complete(text: string, position: number): { start: number; end: number; candidates: string[] } {
    const { path, offset } = this.open(text, true);
    const typed = /[\p{ID_Continue}$]*$/u.exec(text.slice(0, position))![0];
    const rest = /^[\p{ID_Continue}$]*/u.exec(text.slice(position))![0];
    const entries = this.service.getCompletionsAtPosition(path, offset + position, {})?.entries ?? [];
    const candidates = entries
      .filter(({ name }) => name.toLowerCase().startsWith(typed.toLowerCase()))
      .sort((a, b) => a.sortText.localeCompare(b.sortText) || a.name.localeCompare(b.name))
      .map(({ name }) => name);
    return { start: position - typed.length, end: position + rest.length, candidates };
  }

  inspect(text: string, position: number): ts.QuickInfo | undefined {
    const { path, offset } = this.open(text);
    return this.service.getQuickInfoAtPosition(path, offset + position);
  }
}
