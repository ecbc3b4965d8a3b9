/** Runs cells for tslab, in place of its own executor, whose TypeScript is a fork of 5.0. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext, runInThisContext } from "node:vm";
import { currentJob } from "../../formats/current-job";
import { afterPoll } from "../../formats/pause";
import { load } from "../load";
import { cellBars } from "../notebook/bars";
import type * as Show from "../notebook/show";
import { type Checked, Checker } from "./checker";
import { ErrorText } from "./errors";
import { providePackages, SourceModules } from "./imports";
import { breakable, callingRun, CellRun, interrupt } from "./interrupt";
import { nameAmong } from "./names";
import { compileCell } from "./source";

const INTERRUPTED = "Interrupted. What was declared so far is kept.";

/** A variable: a constant's value, or the way to one that its cell's functions still use. */
type Place = { value?: unknown; get?(): unknown; set?(value: unknown): void };
const valueAt = (place?: Place) => (place?.get ? place.get() : place?.value);
const isObject = (value: unknown) => Object(value) === value;

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

/** The guards that `compileCell` writes into a cell. Closures that use them hold none of its variables. */
const GUARDS = {
  wait: (value: unknown) => callingRun()?.wait(value) ?? value,
  check: () => callingRun()?.stoppedBy?.throwIfAborted(),
};

export class Executor {
  readonly errors = new ErrorText();
  private readonly checker: Checker;
  private readonly modules: SourceModules;
  private readonly variables = new Map<string, Place>();
  private count = 0;
  private running?: CellRun;
  /** Whether the running cell has taken a name from some object, which may have been a model. */
  private replaced = false;

  constructor(folder: string) {
    this.checker = new Checker(folder, providePackages(folder));
    this.modules = new SourceModules(this.checker);
  }

  /** Runs a cell, prints what goes wrong, and says whether all went well. */
  async execute(text: string): Promise<boolean> {
    this.count++;
    const bars = cellBars();
    const run = (this.running = new CellRun(bars.onProgress, (value) => this.nameOf(value)));
    try {
      return await currentJob.run(run, () => this.checkAndRun(text, run));
    } catch (error) {
      // The cell's `finally` blocks come first.
      await nextTurn();
      console.error("%s", run.stoppedBy ? INTERRUPTED : this.errors.of(error));
      return false;
    } finally {
      this.running = undefined;
      bars.end(!!run.stoppedBy);
      // A model's memory is outside the heap, so it would wait long for a collection.
      if (this.replaced) setTimeout(collectGarbage);
      this.replaced = false;
    }
  }

  private async checkAndRun(text: string, run: CellRun): Promise<boolean> {
    // In tslab, a cell that begins with /** @module name */ is a file for other cells to import.
    const { module } = load("tslab/dist/metadata").getCodeMetadata(text);
    const checked = module ? undefined : this.checker.open(text);
    const errors = this.checker.errors(
      checked ?? { path: this.checker.put(`${module}.ts`, text), offset: 0 },
    );
    for (const error of errors) console.error("%s", error);
    if (errors.length || !checked) return !errors.length;

    const steps = this.start(checked, run);
    const step = () =>
      breakable(
        () => steps.next(),
        () => this.interrupt(),
      );
    // A step takes the signal from its listeners, which would lose one that came earlier and is still queued.
    do await run.wait(afterPoll());
    while (!(await run.wait(step()))?.done);
    return true;
  }

  private start(checked: Checked, run: CellRun): AsyncGenerator {
    const { outputText, sourceMapText } = compileCell(
      checked.cell,
      checked.earlier,
      this.checker.values(checked),
    );
    this.checker.hold();
    this.modules.forgetIfEdited();
    const filename = this.errors.addCell(this.count, sourceMapText!);
    const code = `(async function* (exports, require, $cell) {\n${outputText}\n})`;
    const body = runInThisContext(code, { filename, lineOffset: -1, displayErrors: false });
    return body(this.earlierVariables(checked.earlier), this.modules.requireFrom(checked.path), {
      ...GUARDS,
      keep: (name: string, place: Place) => {
        if (run.stoppedBy) return;
        this.replaced ||= isObject(valueAt(this.variables.get(name)));
        this.variables.set(name, place);
        this.checker.keep(checked, name);
      },
      result(value: unknown) {
        if (value == null || run.stoppedBy) return;
        if (typeof value === "object") (load("./notebook/show") as typeof Show).showResult(value);
        else console.log(value);
      },
    });
  }

  /** Looked up at each use, so that a function sees a variable's newest value. */
  private earlierVariables(names: string[]): object {
    const accessors = names.map((name) => {
      const get = () => valueAt(this.variables.get(name));
      const set = (value: unknown) => {
        const run = callingRun();
        // A callback that an interrupted cell left behind.
        if (run?.stoppedBy && run !== this.running) return;
        this.replaced ||= isObject(get());
        const place = this.variables.get(name)!;
        if (!place.set) throw new TypeError(`${name} is now a constant.`);
        place.set(value);
      };
      return [name, { get, set }];
    });
    return Object.defineProperties({}, Object.fromEntries(accessors));
  }

  private nameOf(value: object): string | undefined {
    return nameAmong(
      [...this.variables].map(([name, place]) => [name, valueAt(place)]),
      value,
    );
  }

  interrupt(): void {
    interrupt(this.running);
  }

  complete(text: string, position: number): object {
    return this.checker.complete(text, position);
  }

  inspect(text: string, position: number): object | undefined {
    return this.checker.inspect(text, position);
  }

  /** Jupyter has asked the kernel to end, whatever servers and timers its cells have left. */
  close(): void {
    setTimeout(() => process.exit(), 100);
  }
}
