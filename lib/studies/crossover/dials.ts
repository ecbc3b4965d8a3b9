/** The model's default dials, which all parts steer with. A run keeps one copy. */
import type { PrepareContext } from "../../experiment";
import { dialFit, type Dials, type Dimension, loadDialFit, saveDialFit } from "../../interpret/dials";

export async function preparedDials(context: PrepareContext<unknown>): Promise<Dials<Dimension>> {
  const { model, artefact, onProgress, signal } = context;
  const fit = async (folder: string) => saveDialFit(await dialFit(model, { onProgress, signal }), folder);
  return loadDialFit(await artefact("dials", fit)).dials;
}
