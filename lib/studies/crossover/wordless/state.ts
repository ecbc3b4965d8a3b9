/** How far a cue moves the model's state, read on words that are the same in every condition. */
import { toPlaces } from "../../../formats/values";
import { byDimension, type Dials, type Dimension } from "../../../interpret/dials";
import type { Intervention, Model, Span, VectorReadOut } from "../../../model/types";
import { addScaled, dot, norm, rowOf } from "../../../model/vectors";
import { mean } from "../../../stats";

/** Written for the model as the start of its revision. Its own words would differ with the cue. */
export const OPENING = "Let me look at this problem again and work through it.";
export const SPAN = { text: OPENING };

/** The mean state over a span, by default the opening, at each hook, and the mean length of a token's state. */
type State = Record<string, { vector: Float32Array; length: number }>;

/** A change of state. Along each dial it is in levels of that dial, and for a probe in the probe's units. */
export interface Shift extends Record<Dimension, number> {
  /** The length of the whole change at the dials' hook, in per cent of the state's. */
  distance: number;
  probes: Record<string, number>;
}

export interface Readers {
  dials: Dials<Dimension>;
  probes: VectorReadOut[];
}

export async function stateOf(
  model: Model,
  prompt: string,
  { dials, probes, ...request }: Readers & { system?: string; steer?: Intervention[]; span?: Span },
): Promise<State> {
  const hooks = [dials.source.hook, ...probes.map(({ hook }) => hook)];
  const system = request.system ? [{ role: "system", content: request.system } as const] : [];
  const options = {
    hooks,
    steer: request.steer,
    prefill: OPENING,
    span: request.span ?? SPAN,
    thinking: false,
  };
  const { activations } = await model.capture([...system, { role: "user", content: prompt }], options);
  const states = Object.entries(activations).map(
    ([
      hook,
      {
        shape: [tokens, width],
        data,
      },
    ]) => {
      const rows = Array.from({ length: tokens }, (_, token) => rowOf(data, token, width));
      const vector = new Float32Array(width);
      for (const row of rows) addScaled(vector, row, 1 / tokens);
      return [hook, { vector, length: mean(rows.map(norm)) }];
    },
  );
  return Object.fromEntries(states);
}

export function shiftOf(from: State, to: State, { dials, probes }: Readers): Shift {
  const changeAt = (hook: string) => to[hook].vector.map((value, i) => value - from[hook].vector[i]);
  const [change, { length }] = [changeAt(dials.source.hook), from[dials.source.hook]];
  const levels = byDimension((dimension) => {
    const [{ strength = 1, relative }] = dials.at({ [dimension]: 1 });
    return toPlaces(dot(change, dials.directions[dimension]) / (strength * (relative ? length : 1)), 4);
  });
  const scores = probes.map(({ name, hook, direction }) => [
    name,
    toPlaces(dot(changeAt(hook), Float32Array.from(direction)), 4),
  ]);
  return {
    ...levels,
    distance: toPlaces((100 * norm(change)) / length, 4),
    probes: Object.fromEntries(scores),
  };
}
