// Executes notebooks in the real kernel, and fails on an error in any cell.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { connectKernel } from "../dist/cli/workbench/kernel-client.js";
import { writeFileAtomic } from "../dist/formats/atomic.js";
import { readJson } from "../dist/formats/json.js";

const USAGE = `Usage: node scripts/notebooks.mjs [--write | --small] [--timeout SECONDS] [FILE...]

Executes the notebooks, by default all in notebooks/, and fails on an error in any cell.
  --write    store the outputs in each notebook that ran without error
  --small    use the fewest texts and tokens, two notebooks at a time, to check only that the cells run
  --timeout  the longest that one cell may take (default 900)`;

const here = dirname(fileURLToPath(import.meta.url));
const KERNEL = [process.execPath, join(here, "..", "bin", "kernel.cjs"), "{connection_file}"];
const textOf = (source) => [source].flat().join("");
const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

function readNotebook(file) {
  const notebook = readJson(file);
  if (!Array.isArray(notebook?.cells) || notebook.nbformat !== 4) {
    throw new Error(`this is not a notebook of format 4 (its nbformat is ${notebook?.nbformat})`);
  }
  return notebook;
}

/** tslab calls a cell "ok" after a stray exception or rejection, and after type errors in a module cell. */
const UNREPORTED_ERROR = /^(UncaughtException:|UnhandledPromiseRejection:|(\S+ )?\d+:\d+ - )/m;

/** Adds what the kernel publishes to a cell's outputs. */
function collect(outputs, displays, { msg_type: type, name, text, data, metadata, transient }) {
  const id = transient?.display_id;
  if (type === "stream") {
    const last = outputs.at(-1);
    if (last?.name === name) last.text += text;
    else outputs.push({ name, output_type: type, text });
  } else if (type === "update_display_data") {
    Object.assign(displays.get(id) ?? {}, { data, metadata });
  } else if (type === "display_data") {
    outputs.push({ data, metadata, output_type: type });
    displays.set(id, outputs.at(-1));
  }
}

async function runCell(kernel, source, displays, seconds) {
  const { status, published } = await kernel.execute(source, seconds);
  const outputs = [];
  for (const message of published) collect(outputs, displays, message);
  const errors = outputs.flatMap(({ name, text }) => (name === "stderr" ? text : [])).join("");
  if (status !== "ok" || UNREPORTED_ERROR.test(errors)) throw new Error(errors.trimEnd() || status);
  return outputs;
}

/** Runs the cells in a kernel of their own, and gives the outputs of each. */
async function execute(sources, folder, { timeout }) {
  const [outputs, displays] = [[], new Map()];
  const kernel = await connectKernel(KERNEL, folder);
  try {
    for (const source of sources) {
      const made = await runCell(kernel, source, displays, Number(timeout)).catch(({ message }) => {
        throw new Error(`code cell ${outputs.length + 1} (${source.trim().split(/\r?\n/)[0]})\n${message}`);
      });
      outputs.push(made);
    }
    return outputs;
  } finally {
    await kernel.close();
  }
}

/** Progress bars hold timings and a playground's frame an address, which would differ each time. */
const isLasting = ({ data }) =>
  !data?.["text/html"]?.includes("<progress") && !data?.["application/javascript"];

/** Jupyter stores text as a list of lines, which keeps diffs small. */
function stored(output) {
  if (output.output_type === "stream") return { ...output, text: linesOf(output.text) };
  const split = ([mime, value]) => [mime, mime.startsWith("text/") ? linesOf(value) : value];
  return { ...output, data: Object.fromEntries(Object.entries(output.data).map(split)) };
}

async function runNotebook(file, options) {
  const notebook = readNotebook(file);
  const cells = notebook.cells.filter((cell) => cell.cell_type === "code" && textOf(cell.source).trim());
  const sources = cells.map((cell) => textOf(cell.source));
  const outputs = await execute(sources, dirname(file), options);
  if (!options.write) return;
  cells.forEach((cell, i) =>
    Object.assign(cell, { execution_count: i + 1, outputs: outputs[i].filter(isLasting).map(stored) }),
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
      small: { type: "boolean" },
      timeout: { type: "string", default: "900" },
      help: { type: "boolean", short: "h" },
    },
  });
  const files = positionals.length ? positionals : ourNotebooks();
  if (!(values.timeout > 0 && values.timeout < 1e6)) throw new Error("--timeout needs a number of seconds.");
  if (values.write && values.small) throw new Error("The outputs of a --small run are not worth storing.");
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
if (options.small) process.env.AFFECT_LAB_NOTEBOOKS = "small";
const waiting = options.help ? [] : [...options.files];

async function runWaiting() {
  while (waiting.length) {
    const [file, start] = [waiting.shift(), Date.now()];
    try {
      await runNotebook(file, options);
      console.log(`ok      ${file} (${Math.round((Date.now() - start) / 1000)} s)`);
    } catch (error) {
      console.error(`FAILED  ${file}: ${error.message}`);
      process.exitCode = 1;
    }
  }
}

// A small run spends most of its time compiling cells, which takes one core.
await Promise.all(options.small ? [runWaiting(), runWaiting()] : [runWaiting()]);
