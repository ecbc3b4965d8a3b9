// The process in which notebooks.mjs runs one notebook: it receives the cells and sends back their outputs.
const { setTimeout: sleep } = require("node:timers/promises");
const { format } = require("node:util");
const { provideImports } = require("../dist/view/notebook/imports");
const { mendShorthand } = require("../dist/view/notebook/shorthand");

const fail = (error) => process.send({ error });
process.on("uncaughtException", (error) => fail(format("Uncaught exception:", error)));
process.on("unhandledRejection", (reason) => fail(format("Unhandled rejection:", reason)));
process.on("disconnect", () => process.exit(1));

/** The two callbacks through which tslab hands over a cell's output. */
function collectInto(outputs, displays) {
  const onStream = (name, text) => {
    const last = outputs.at(-1);
    if (last?.name === name) last.text += text;
    else outputs.push({ name, output_type: "stream", text });
  };
  const onDisplay = ({ data, metadata, transient }, update) => {
    // A copy, since the cell may go on to change what it showed.
    const output = JSON.parse(JSON.stringify({ data, metadata, output_type: "display_data" }));
    if (update) return Object.assign(displays.get(transient.display_id) ?? {}, output);
    displays.set(transient.display_id, output);
    outputs.push(output);
  };
  return [onStream, onDisplay];
}

process.once("message", async (sources) => {
  provideImports(process.cwd());
  mendShorthand();
  const converter = require("tslab/dist/converter").createConverter({ isJS: false, isBrowser: false });
  // tslab reports errors here. A cell that defines a module counts as "ok" even with type errors.
  const errors = [];
  const log = { log: console.log, error: (...parts) => errors.push(format(...parts)) };
  const executor = require("tslab/dist/executor").createExecutor(process.cwd(), { node: converter }, log);
  const kernel = new (require("tslab/dist/jupyter").JupyterHandlerImpl)(executor, false);

  const displays = new Map();
  const outputs = sources.map(() => []);
  for (const [i, code] of sources.entries()) {
    await new Promise((sent) => process.send({ started: i + 1 }, sent));
    const { status } = await kernel.handleExecute({ code }, ...collectInto(outputs[i], displays));
    if (status !== "ok" || errors.length) return fail(errors.join("\n") || outputs[i].at(-1)?.text || status);
    // Gives a promise that the cell did not await its turn to be rejected.
    await sleep(20);
  }
  process.send({ outputs });
});
