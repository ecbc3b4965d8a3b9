import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Steering for a scripted model: an addition whose hook spells out the condition. */
export const steering = {
  steer: ({ method, dimension, level }) =>
    ["none", "prompt"].includes(method)
      ? []
      : [
          {
            hook: `${method} ${dimension}`,
            direction: Float32Array.of(1),
            strength: level,
            random: method === "random",
          },
        ],
  prompt: (_, request) => request,
};

/** A part that needs no dials. */
export const withoutDials = (part) => ({ ...part, prepare: () => steering });

/** The condition under which such a part made a request. */
export function conditionOf({ steer: [{ hook = "none", strength = 0 } = {}] = [] }) {
  const [method, dimension] = hook.split(" ");
  return { method, dimension, level: strength };
}

/** The level of a dial in that request. */
export function levelOf(options, dial) {
  const { method, dimension, level } = conditionOf(options);
  return method === "sae" && dimension === dial ? level : 0;
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "affect lab "));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const byId = (list, id) => list.find((entry) => entry.id === id);

/** The values of the first row that has all of `wanted`. */
export const rowOf = (table, wanted) =>
  table.rows.find(({ values }) => Object.entries(wanted).every(([key, value]) => values[key] === value))
    ?.values;
