import type { DialsData } from "./types";

function faultOf<Name extends string>(
  { calibration, check }: DialsData<Name>,
  name: Name,
): string | undefined {
  if (check && !check[name].works) {
    const { swing, random, fluent } = check[name];
    const [own, chance] = [swing[name], random].map((value) => value.toFixed(2));
    return `it moves ${name} by ${own} SD, and random directions by up to ${chance}${fluent ? "" : "; its text is not fluent"}`;
  }
  return calibration?.[name].every(({ fluent }) => !fluent) ? "no strength kept the text fluent" : undefined;
}

/** A sentence for each of the named dials, by default all, that failed its check. */
export function failures<Name extends string>(
  dials: DialsData<Name>,
  names: readonly Name[] = Object.keys(dials.directions) as Name[],
): string[] {
  return names.flatMap((name) => {
    const fault = faultOf(dials, name);
    if (!fault) return [];
    return (
      `The ${name} dial failed its check on ${dials.source.model}: ${fault}. ` +
      `Do not read its effects as effects of ${name}. Another hook, strength or set of pairs may do better.`
    );
  });
}
