/** The sliders and shadings that a playground offers. */
import { messageOf, UsageError } from "../formats/errors";
import { suggestion } from "../formats/options";
import { DIMENSIONS, emotionDials } from "../interpret/dials";
import { type Dials, FULL_SCALE } from "../interpret/dials/dials";
import type { Probe } from "../interpret/probes";
import type { Addition, Model, ReadOut, VectorReadOut } from "../model/types";
import type { Label } from "../stats/check";
import type { CheckedOptions } from "./options";

export interface Slider {
  name: string;
  source: Dials | Addition;
  /** Why it cannot be moved. */
  fault?: string;
}

export interface Shading {
  name: string;
  readOut: ReadOut;
  /** Where the read-out comes from. */
  source?: Probe | VectorReadOut;
  class?: Label;
}

export interface Controls {
  sliders: Slider[];
  shadings: Shading[];
  /** The emotion dials, if the playground fetched them itself. */
  emotions?: Dials;
}

export const isDials = (source: Slider["source"]): source is Dials => "at" in source;

/** What a slider adds at a level. */
export function additionsOf({ name, source }: Slider, level: number): Addition[] {
  if (isDials(source)) return source.at({ [name]: level });
  return level ? [{ ...source, strength: ((source.strength ?? 1) * level) / FULL_SCALE }] : [];
}

function slidersOf(dials: Dials): Slider[] {
  return Object.keys(dials.directions).map((name) => {
    try {
      dials.at({ [name]: FULL_SCALE });
      return { name, source: dials };
    } catch (error) {
      return { name, source: dials, fault: messageOf(error) };
    }
  });
}

function shadingsOf(source: Probe | VectorReadOut): Shading[] {
  if (!("readOut" in source)) return [{ name: source.name, readOut: source, source }];
  return (source.classes.length > 2 ? source.classes : [undefined]).map((label) => {
    const readOut = source.readOut({ class: label });
    return { name: readOut.name, readOut, source, class: label };
  });
}

/** Two probes are often both named "probe", or "true". */
function toldApart(shading: Shading, index: number, all: Shading[]): Shading {
  const before = all.slice(0, index).filter(({ name }) => name === shading.name).length;
  const name = `${shading.name} (${before + 1})`;
  return before ? { ...shading, name, readOut: { ...(shading.readOut as VectorReadOut), name } } : shading;
}

export function checkName(kind: string, name: string, among: { name: string }[]): void {
  const names = among.map((one) => one.name);
  if (names.includes(name)) return;
  throw new UsageError(
    `There is no ${kind} "${name}".${suggestion(name, names)} There are: ${names.join(", ") || "none"}.`,
  );
}

export async function controlsFor(model: Model, options: CheckedOptions): Promise<Controls> {
  const { dials = [], directions = {}, probes = [], onProgress, onWarning, signal } = options;
  const own: Slider[] = [
    ...[dials].flat().flatMap(slidersOf),
    ...Object.entries(directions).map(([name, source]) => ({ name, source })),
  ];
  const twice = own.find(({ name }, i) => own.findIndex((other) => other.name === name) < i);
  if (twice) throw new UsageError(`Two sliders would be named "${twice.name}". Rename one.`);
  const isFree = (name: string) => !own.some((slider) => slider.name === name);
  const emotions =
    options.emotions && DIMENSIONS.some(isFree)
      ? await emotionDials(model, { onProgress, onWarning, signal })
      : undefined;
  const shadings: Shading[] = [
    { name: "entropy", readOut: "entropy" },
    { name: "logprob", readOut: "logprob" },
    ...[probes].flat().flatMap(shadingsOf),
  ];
  return {
    sliders: [...(emotions ? slidersOf(emotions).filter(({ name }) => isFree(name)) : []), ...own],
    shadings: shadings.map(toldApart),
    emotions,
  };
}
