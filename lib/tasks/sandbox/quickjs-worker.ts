/** The worker thread behind `runJavaScript`: one program at a time, each in a new WebAssembly instance. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parentPort } from "node:worker_threads";
import { newQuickJSWASMModule, newVariant, type QuickJSContext, RELEASE_SYNC } from "quickjs-emscripten";
import { messageOf } from "../../formats/errors";
import { LIBRARIES, PRELUDE, wrapTests } from "./quickjs-guest";
import { type Limits, MAX_TEXT, type Outcome, type Program, stopped } from "./types";

// TypeScript declares WebAssembly only with the browser's types.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
  Module: new (bytes: Uint8Array) => object;
};
interface Memory {
  grow(pages: number): number;
}

// Compiled once for all instances, so that the optimised code is kept too.
const wasmPath = createRequire(require.resolve("quickjs-emscripten")).resolve(
  "@jitl/quickjs-wasmfile-release-sync/wasm",
);
const wasmModule = new WebAssembly.Module(readFileSync(wasmPath));

const PAGES_PER_MB = 16;
const STACK_BYTES = 4 << 20;

/** The statement of the tests at which an error arose, from the innermost frame of theirs in its stack. */
function failingTest(tests: string, stack = ""): string {
  const line = Number(/tests\.js:(\d+)/.exec(stack)?.[1]);
  let statement = "";
  for (const text of line ? tests.split("\n").slice(line - 1, line + 9) : []) {
    statement += `${text.trim()} `;
    if (statement.split("(").length <= statement.split(")").length) break;
  }
  return statement.trim();
}

function describe(error: unknown, tests = ""): string {
  const { name, message, stack } = Object(error) as Partial<Error>;
  const what = message === undefined ? `Threw ${JSON.stringify(error)}` : `${name}: ${message}`;
  const where = failingTest(tests, String(stack));
  return (where ? `${what}\nin: ${where}` : what).slice(0, MAX_TEXT);
}

/** Handles are not disposed of: the whole instance is dropped after one program. */
function execute(
  vm: QuickJSContext,
  program: Program,
  print: (line: string) => void,
): Omit<Outcome, "output"> {
  const { setup = "", code, tests = "" } = program;
  const host = [
    vm.newFunction("print", (line) => print(vm.getString(line))),
    vm.newFunction("librarySource", (name) => {
      const file = LIBRARIES.get(vm.getString(name));
      return file ? vm.newString(readFileSync(require.resolve(file), "utf8")) : vm.undefined;
    }),
  ];
  const tools = vm.callFunction(vm.evalCode(PRELUDE).unwrap(), vm.undefined, host).unwrap();

  const parsed = vm.evalCode(code, "code.js", { type: "global", compileOnly: true });
  if (parsed.error) return { status: "syntax", detail: describe(vm.dump(parsed.error)) };
  let result = vm.evalCode(setup, "setup.js", { type: "global" });
  if (!result.error) result = vm.evalCode(code, "code.js", { type: "global" });
  if (!result.error) result = vm.evalCode(wrapTests(tests), "tests.js", { type: "global" });
  if (!result.error) result = vm.callFunction(result.value, vm.undefined, tools);
  if (result.error) return { status: "failed", detail: describe(vm.dump(result.error), tests) };
  return { status: "passed", detail: "" };
}

async function run(program: Program, limits: Limits): Promise<Outcome> {
  // QuickJS's own memory limit does not hold in this build (131 MB were taken under a limit of 64), so the
  // cap is the size of the WebAssembly memory.
  const memory = new WebAssembly.Memory({
    initial: 16 * PAGES_PER_MB,
    maximum: limits.memoryMb * PAGES_PER_MB,
  });
  let full = false;
  const grow = memory.grow.bind(memory);
  memory.grow = (pages) => {
    full = true;
    const before = grow(pages);
    full = false;
    return before;
  };
  const quickJs = await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmMemory: memory, wasmModule }));

  const deadline = performance.now() + limits.timeMs;
  let late = false;
  let output = "";
  const runtime = quickJs.newRuntime({
    maxStackSizeBytes: STACK_BYTES,
    interruptHandler: () => (late = performance.now() > deadline),
  });
  let outcome: Omit<Outcome, "output">;
  try {
    outcome = execute(runtime.newContext(), program, (line) => {
      if (output.length < MAX_TEXT) output = `${output}${line}\n`.slice(0, MAX_TEXT);
    });
  } catch (error) {
    outcome = { status: "failed", detail: `The interpreter stopped: ${messageOf(error)}` };
  }
  if (late) return stopped("timeout", limits, output);
  if (outcome.status !== "passed" && (full || outcome.detail.startsWith("InternalError: out of memory"))) {
    return stopped("memory", limits, output);
  }
  return { ...outcome, output };
}

// A package that is missing must stop the worker, not count against a model's code.
for (const file of LIBRARIES.values()) require.resolve(file);

parentPort?.on("message", async ({ program, limits }: { program: Program; limits: Limits }) => {
  parentPort?.postMessage(await run(program, limits));
});
parentPort?.postMessage("ready");
