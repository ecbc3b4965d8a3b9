import { currentJob } from "../formats/current-job";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { CapabilityError, type Model } from "../model/types";
import { displayHere, inKernel } from "../view/notebook/display";
import { callCode } from "./code";
import { openPlayground, type Playground } from "./open";
import { optionsSchema, type PlaygroundOptions } from "./options";

export type { Playground, PlaygroundOptions };

/** By model. Else each run of a cell would leave a server behind, and keep the model that it replaced. */
const inCells = new Map<string, Playground>();

/** Once it is closed, neither the handle nor `inCells` leads to the model. */
function handleOf(open: Playground | undefined, id: string): Playground {
  const handle: Playground = {
    url: open!.url,
    async close() {
      if (inCells.get(id) === handle) inCells.delete(id);
      await open?.close();
      open = undefined;
    },
  };
  return handle;
}

/**
 * A page with sliders that steer a model, and a chat whose reply streams beside the unsteered one. It is served
 * on 127.0.0.1 behind a token. A notebook shows it in the cell and saves its last state as a still; there it
 * replaces the last playground of the same model. Elsewhere its address is printed.
 *
 * @example
 * ```ts
 * import { loadModel, playground } from "affect-lab";
 *
 * const model = await loadModel();
 * const page = await playground(model, { prompt: "Describe your morning.", levels: { valence: -6 } });
 * console.log(new URL(page.url).hostname); // 127.0.0.1
 * await page.close();
 * ```
 */
export async function playground(model: Model, given?: PlaygroundOptions): Promise<Playground> {
  const options = parseOptions("playground", optionsSchema, given);
  if (!model?.info) throw new UsageError("playground needs a model, such as `await loadModel()` gives.");
  const { id, precision, capabilities } = model.info;
  if (!capabilities.includes("internals"))
    throw new CapabilityError("internals", `A playground steers the model, and ${id} cannot be steered.`);

  const display = inKernel() ? displayHere() : undefined;
  const nameOf = currentJob.getStore()?.nameOf ?? (() => undefined);
  const loading = callCode("loadModel", id, { precision });
  const place = { nameOf, loading, display, replaced: inCells.get(id) };
  const opened = handleOf(await openPlayground(model, options, place), id);
  if (display) inCells.set(id, opened);
  else console.error(`The playground is at ${opened.url}`);
  // As a cell's last value it prints nothing, least of all its token.
  return Object.defineProperty(opened, Symbol.for("affect-lab.show"), { value: () => [] });
}
