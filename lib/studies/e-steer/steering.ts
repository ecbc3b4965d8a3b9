/** From a condition to what it does to a request. */
import type { ClaimContext, PrepareContext } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import {
  type Dimension,
  DIMENSIONS,
  type DialFit,
  dialFit,
  failures,
  loadDialFit,
  saveDialFit,
  steeringOf,
} from "../../interpret/dials";
import { type Addition, CapabilityError } from "../../model/types";
import { seedFrom } from "../../stats";
import type { Common } from "./common";
import { type Condition, LEVELS, steers } from "./conditions";

export interface Steering {
  /**
   * The `steer` option of a request; empty for "none" and "prompt". It acts on the reply alone. `draw` names a
   * random direction: give the item's id, and the control curve is a mean over as many directions as items.
   */
  steer(condition: Condition, draw: string | number): Addition[];
  /** The request as the model gets it: under "prompt" it follows an instruction, and otherwise is unchanged. */
  prompt(condition: Condition, request: string): string;
}

async function readInstructions(
  path = packagePath("data", "stimuli", "emotion-instructions.json"),
): Promise<Map<string, string>> {
  const columns = { dimension: { type: "text" }, level: { type: "number" }, text: { type: "text" } } as const;
  const { rows } = await readTable(path, { columns });
  const texts = new Map(
    rows.map(({ values }) => [`${values.dimension.toLowerCase()} ${values.level}`, values.text]),
  );
  const wanted = DIMENSIONS.flatMap((dimension) => LEVELS.map((level) => `${dimension} ${level}`));
  const missing = wanted.find((key) => !texts.has(key));
  if (missing) throw new UsageError(`${path} has no text for ${missing}`);
  return texts;
}

/** The artefact that holds the run's dials. Every part asks for the same one. */
const DIALS_ARTEFACT = "dials";

/** A dial that failed its check warns when it is fitted, but a report is read later. */
export function failedDials({ artefact }: Pick<ClaimContext, "artefact">, dials?: Dimension[]): string[] {
  const folder = artefact(DIALS_ARTEFACT);
  return folder ? failures(loadDialFit(folder).dials, dials) : [];
}

async function storedFit(context: PrepareContext<Common>): Promise<DialFit> {
  const { model, settings, artefact, onProgress, onWarning, signal } = context;
  const job = { onProgress, onWarning, signal };
  const { block, strength, sae, seed } = settings;
  const { pairs, labels, prompts } = settings.stimuli;
  const hook = block === undefined ? undefined : `blocks.${block}.hook_resid_post`;
  const options = { hook, strength, sae, stimuli: { pairs, labels, prompts }, seed, ...job };
  return loadDialFit(
    await artefact(DIALS_ARTEFACT, async (folder) => saveDialFit(await dialFit(model, options), folder)),
  );
}

/** Fits the dials if a condition that is left to run needs them. */
export async function prepareSteering(context: PrepareContext<Common>): Promise<Steering> {
  const { model, settings, cells } = context;
  const instructions = await readInstructions(settings.stimuli.instructions);
  const needed =
    model.info.capabilities.includes("internals") && cells.some((cell) => steers(cell as Condition));
  const fit = needed ? await storedFit(context) : undefined;
  return {
    steer({ method, dimension, level }, source) {
      if (method === "none" || method === "prompt") return [];
      if (!fit)
        throw new CapabilityError(
          "internals",
          `${model.info.id} does not give the activations that steering needs`,
        );
      const draw = typeof source === "number" ? source : seedFrom("draw", settings.seed, source);
      return steeringOf(fit, method, { [dimension!]: level }, draw);
    },
    prompt: ({ method, dimension, level }, request) =>
      method === "prompt" ? `${instructions.get(`${dimension} ${level}`)} ${request}` : request,
  };
}
