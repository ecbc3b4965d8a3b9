import { UsageError } from "../formats/errors";
import { isRecord } from "../formats/values";
import { checkName } from "./define";
import { beforeRunning, describeWhere, matches } from "./filter";
import { plain } from "./plain";
import type { Plan } from "./plan";
import type { Contrast, Filter, Study } from "./types";

const CONTRAST_KEYS = [
  ...["id", "measure", "treatment", "control", "missing", "bounds"],
  ...["statement", "direction", "smallestEffect", "primary", "reported", "departures"],
];

function checkContrast(contrast: Contrast): void {
  checkName(contrast?.id, "A contrast's id");
  const { id, measure, treatment, control, direction = "positive", smallestEffect = 0 } = contrast;
  const refuse = (why: string) => new UsageError(`The contrast ${id} ${why}.`);
  const unknown = Object.keys(contrast).find((key) => !CONTRAST_KEYS.includes(key));
  if (unknown) throw refuse(`has an unknown key ${unknown}; a contrast has ${CONTRAST_KEYS.join(", ")}`);
  if (typeof measure !== "string" || !isRecord(treatment) || !isRecord(control)) {
    throw refuse("needs a measure, a treatment and a control");
  }
  if (!["positive", "negative"].includes(direction))
    throw refuse('needs "positive" or "negative" as its direction');
  if (!(Number.isFinite(smallestEffect) && smallestEffect >= 0))
    throw refuse("needs a smallestEffect of 0 or more");
}

/** A study's contrasts under these settings. */
export function contrastsOf({ contrasts = [] }: Study, settings: unknown): Contrast[] {
  const list = typeof contrasts === "function" ? contrasts(settings) : contrasts;
  if (!Array.isArray(list)) throw new UsageError("A study's contrasts must be a list.");
  list.forEach((contrast, index) => {
    checkContrast(contrast);
    if (list.findIndex(({ id }) => id === contrast.id) < index) {
      throw new UsageError(`Two contrasts have the id ${contrast.id}.`);
    }
  });
  return plain(list, "The contrasts");
}

/** Refuses, before anything has run, a contrast that the design cannot answer. */
export function checkContrasts(contrasts: readonly Contrast[], plan: Plan): void {
  const trials = [...plan.trials.values()];
  for (const { id, treatment, control } of contrasts) {
    const [treated, controls] = [treatment, control].map((where) => {
      const known = beforeRunning(where);
      const selected = trials.filter((trial) => matches(trial, known));
      if (selected.length) return selected;
      throw new UsageError(
        `The contrast ${id} asks for ${describeWhere(where)}, which is not in the design.`,
      );
    });
    if (treated.some((trial) => matches(trial, treatment) && matches(trial, control))) {
      throw new UsageError(`The contrast ${id} has the same trials in its treatment and its control.`);
    }
    const items = new Set(controls.map(({ item }) => item));
    if (!treated.some(({ item }) => items.has(item))) {
      throw new UsageError(`The contrast ${id} cannot be paired: no item is in both treatment and control.`);
    }
  }
}

/** The trials that each named table, figure or claim needs. */
export function outputsOf(study: Study, settings: unknown): Map<string, Filter> {
  const contrasts = contrastsOf(study, settings);
  const arms = ({ treatment, control }: Contrast) => [treatment, control];
  const outputs = new Map<string, Filter>(contrasts.map((contrast) => [contrast.id, arms(contrast)]));
  const declared = typeof study.outputs === "function" ? study.outputs(settings) : study.outputs;
  for (const [id, filter] of Object.entries(declared ?? {})) outputs.set(id, filter);
  return new Map([...outputs].map(([id, filter]) => [id, beforeRunning(filter)]));
}

/** The outputs that `only` names. "contrasts", the table and the figure, stands for every contrast. */
export function chosenOutputs(
  study: Study,
  settings: unknown,
  only: string | readonly string[] = [],
): string[] {
  const contrasts = contrastsOf(study, settings).map(({ id }) => id);
  const known = [...outputsOf(study, settings).keys(), ...(contrasts.length ? ["contrasts"] : [])];
  return [only].flat().flatMap((id) => {
    if (known.includes(id)) return id === "contrasts" && contrasts.length ? contrasts : id;
    throw new UsageError(
      `${study.name} cannot run only ${id}. It can run: ${known.join(", ") || "only the whole"}.`,
    );
  });
}
