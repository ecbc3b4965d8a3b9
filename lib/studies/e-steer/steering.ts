/** From a condition to what it does to a request. */
import type { AnalyseContext, PrepareContext } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import {
  DIMENSIONS,
  type EmotionKit,
  emotionKit,
  failures,
  loadKit,
  saveKit,
  steeringOf,
} from "../../interpret/dials";
import { type Addition, CapabilityError } from "../../model/types";
import { seedFrom } from "../../stats";
import type { Common } from "./common";
import { type Condition, LEVELS, levelsOf, steers } from "./conditions";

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
export const DIALS_ARTEFACT = "dials";

/** A dial that failed its check warns when it is fitted, but a report is read later. */
export function failedDials({
  artefact,
}: Pick<AnalyseContext<unknown, unknown, unknown, unknown>, "artefact">): string[] {
  const folder = artefact(DIALS_ARTEFACT);
  return folder ? failures(loadKit(folder).dials) : [];
}

async function fitKit(context: PrepareContext<Common>): Promise<EmotionKit> {
  const { model, settings, artefact, onProgress, signal } = context;
  const { block, strength, sae, stimuli, seed } = settings;
  const hook = block === undefined ? undefined : `blocks.${block}.hook_resid_post`;
  const options = { hook, strength, sae, stimuli, seed, onProgress, signal };
  return loadKit(
    await artefact(DIALS_ARTEFACT, async (folder) => saveKit(await emotionKit(model, options), folder)),
  );
}

/** Fits the dials if a condition that is left to run needs them. */
export async function prepareSteering(context: PrepareContext<Common>): Promise<Steering> {
  const { model, settings, cells } = context;
  const instructions = await readInstructions(settings.stimuli.instructions);
  const needed =
    model.info.capabilities.includes("internals") && cells.some((cell) => steers(cell as Condition));
  const kit = needed ? await fitKit(context) : undefined;
  return {
    steer(condition, source) {
      const { method, dimension, level } = condition;
      if (method === "none" || method === "prompt") return [];
      if (!kit)
        throw new CapabilityError(
          "internals",
          `${model.info.id} does not give the activations that steering needs`,
        );
      const draw = typeof source === "number" ? source : seedFrom("draw", settings.seed, source);
      const levels = dimension ? levelsOf(condition) : { [DIMENSIONS[draw % DIMENSIONS.length]]: level };
      return steeringOf(kit, method, levels, draw);
    },
    prompt(condition, request) {
      if (condition.method !== "prompt") return request;
      const levels = Object.entries(levelsOf(condition));
      return [...levels.map(([name, level]) => instructions.get(`${name} ${level}`)), request].join(" ");
    },
  };
}
