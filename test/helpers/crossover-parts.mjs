/** Runs a part of the crossover study on a scripted model, whose three dials are the first three axes. */
import { join } from "node:path";
import { readStudy, runStudy } from "../../dist/experiment/index.js";
import { byDimension, DIMENSIONS, makeDials } from "../../dist/interpret/dials/dials.js";
import { studyOfParts } from "../../dist/studies/parts.js";
import { scratchFolder } from "./loopback.mjs";

export const [HOOK, WIDTH, STRENGTH] = ["blocks.1.hook_resid_post", 400, 0.5];

export const axis = (index) => Float32Array.from({ length: WIDTH }, (_, i) => Number(i === index));

const dials = makeDials({
  source: { model: "scripted", revision: "r1", hook: HOOK },
  directions: byDimension((dimension) => axis(DIMENSIONS.indexOf(dimension))),
  method: "sae",
  strengths: byDimension(() => STRENGTH),
});

/** How far a request's steering goes along a dial, in its levels. */
export function levelOf({ steer = [] }, dimension) {
  const along = [steer]
    .flat()
    .map(({ direction, strength }) => direction[DIMENSIONS.indexOf(dimension)] * strength);
  return (10 / STRENGTH) * along.reduce((a, b) => a + b, 0);
}

export async function runPart(t, part, model, config, { out = scratchFolder(t) } = {}) {
  // With no cells, nothing is fitted.
  const prepare = async (context) => ({
    ...(await part.prepare({ ...context, cells: [] })),
    dials,
  });
  const study = studyOfParts({ name: "whole", parts: [{ ...part, prepare }] });
  await runStudy(study, { model, out, profile: "reference", config: { [part.name]: config } });
  const stored = readStudy(join(out, "whole"));
  const row = (id, where) =>
    stored.tables
      .find((table) => table.id === id)
      .rows.find(({ values }) => Object.entries(where).every(([key, value]) => values[key] === value)).values;
  return { ...stored, row, claim: (id) => stored.claims.find((claim) => claim.id === id) };
}
