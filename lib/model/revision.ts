import { UsageError } from "../formats/errors";
import type { ModelInfo } from "./types";

/** Refuses `what` (a vector, a probe, an SAE) unless the model is the one that it was fitted on, or may stand in for it. */
export function checkRevision(
  model: Pick<ModelInfo, "revision" | "base">,
  revision: string,
  what: string,
): void {
  const ofBase = model.base?.revision === revision;
  if (revision === model.revision || (ofBase && model.base!.reuse)) return;
  const [theirs, ours] = [revision, model.revision].map((text) => text.slice(0, 12));
  throw new UsageError(
    ofBase
      ? `${what} comes from the base model, without the adapter. To use it all the same, load with reuseBase (--reuse-base).`
      : `${what} comes from model revision ${theirs}, but this is ${ours}. If that is a commit on the hub, load it with revision (--revision ${revision}).`,
  );
}
