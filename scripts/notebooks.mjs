// Executes notebooks with tslab's own compiler and executor, without Python or sockets.
import { fork } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { writeFileAtomic } from "../dist/formats/atomic.js";
import { readJson } from "../dist/formats/json.js";

const USAGE = `Usage: node scripts/notebooks.mjs [--write] [--timeout SECONDS] [FILE...]

Executes the notebooks, by default all in notebooks/, and fails on an error in any cell.
  --write    store the outputs in each notebook that ran without error
  --timeout  the longest that one cell may take (default 900)`;

const here = dirname(fileURLToPath(import.meta.url));
const textOf = (source) => [source].flat().join("");
const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

function readNotebook(file) {
  const notebook = readJson(file);
  if (!Array.isArray(notebook?.cells) || notebook.nbformat !== 4) {
    throw new Error(`this is not a notebook of format 4 (its nbformat is ${notebook?.nbformat})`);
  }
  return notebook;
}

/** Each notebook has a process of its own, as under Jupyter. Resolves to the outputs of each source. */
function execute(sources, folder, seconds) {
  const kernel = fork(join(here, "notebook-kernel.cjs"), { cwd: folder });
  let timer;
  let cell = 0;
  return new Promise((resolve, reject) => {
    const fail = (why) => {
      const start = sources[cell - 1]?.trim().split(/\r?\n/)[0];
      reject(new Error(cell ? `code cell ${cell} (${start})\n${why}` : why));
    };
    kernel.on("error", reject);
    kernel.on("close", (code, signal) => fail(`The kernel ended early (${signal ?? `exit code ${code}`}).`));
    kernel.on("message", ({ started, error, outputs }) => {
      clearTimeout(timer);
      if (error) return fail(error);
      if (outputs) return resolve(outputs);
      cell = started;
      timer = setTimeout(fail, seconds * 1000, `The cell took longer than ${seconds} s.`);
    });
    kernel.send(sources);
  }).finally(() => {
    clearTimeout(timer);
    kernel.kill("SIGKILL");
  });
}

/** Jupyter stores text as a list of lines, which keeps diffs small. */
function stored(output) {
  if (output.output_type === "stream") return { ...output, text: linesOf(output.text) };
  const split = ([mime, value]) => [mime, mime.startsWith("text/") ? linesOf(value) : value];
  return { ...output, data: Object.fromEntries(Object.entries(output.data).map(split)) };
}

async function runNotebook(file, { write, timeout }) {
  const notebook = readNotebook(file);
  const cells = notebook.cells.filter((cell) => cell.cell_type === "code" && textOf(cell.source).trim());
  const sources = cells.map((cell) => textOf(cell.source));
  const outputs = await execute(sources, dirname(file), Number(timeout));
  if (!write) return;
  cells.forEach((cell, i) =>
    Object.assign(cell, { execution_count: i + 1, outputs: outputs[i].map(stored) }),
  );
  notebook.metadata = {
    ...notebook.metadata,
    kernelspec: { display_name: "TypeScript (affect-lab)", language: "typescript", name: "affect-lab" },
    language_info: { file_extension: ".ts", mimetype: "text/typescript", name: "typescript" },
  };
  writeFileAtomic(file, `${JSON.stringify(notebook, null, 1)}\n`);
}

function ourNotebooks() {
  const folder = join(here, "..", "notebooks");
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names
    .filter((name) => name.endsWith(".ipynb") && !name.includes(".ipynb_checkpoints"))
    .map((name) => relative(".", join(folder, name)))
    .sort();
}

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      write: { type: "boolean" },
      timeout: { type: "string", default: "900" },
      help: { type: "boolean", short: "h" },
    },
  });
  const files = positionals.length ? positionals : ourNotebooks();
  if (!(values.timeout > 0 && values.timeout < 1e6)) throw new Error("--timeout needs a number of seconds.");
  if (!files.length && !values.help) throw new Error("There is no notebook in notebooks/.");
  return { ...values, files };
}

let options;
try {
  options = readArguments();
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
if (options.help) console.log(USAGE);
for (const file of options.help ? [] : options.files) {
  const start = Date.now();
  try {
    await runNotebook(file, options);
    console.log(`ok      ${file} (${Math.round((Date.now() - start) / 1000)} s)`);
  } catch (error) {
    console.error(`FAILED  ${file}: ${error.message}`);
    process.exitCode = 1;
  }
}
