/** Fits a regulator: a probe that tells the tone of the text so far, and the dial's effect on that tone. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { groupBy } from "../../formats/values";
import { CapabilityError, type Model } from "../../model/types";
import { mean, pearson, sum } from "../../stats";
import type { Dials, Dimension } from "../dials";
import { trainProbe } from "../probes";
import { loadVadReader } from "../reader";
import { pulledPrompts } from "./prompts";
import { makeRegulator, type Regulator } from "./regulator";
import { probeHook, requestSchema, type Sample, sampleSchema, writeSamples } from "./samples";

const optionsSchema = sampleSchema.partial().extend({
  /** What to fit on: a number of our prompts, 32 by default, or your own. Each is answered three times. */
  prompts: z.union([z.int().positive(), z.array(z.union([z.string(), requestSchema])).readonly()]).optional(),
});
export type RegulatorOptions = z.input<typeof optionsSchema>;

const LEVELS = [-7, 0, 7];
const FEWEST_PROMPTS = 5;
/** The ridge penalty for each standardised feature. On the default model, 0.1 to 0.3 fit best. */
const PENALTY = 0.3;

/** The slope of score on level within each prompt, since prompts may have been given different levels. */
function slopeOf(samples: readonly Sample[]): number {
  const centred = [...groupBy(samples, ({ prompt }) => prompt).values()].flatMap((group) => {
    const centre = mean(group.map(({ level }) => level));
    return group.map(({ level, score }) => ({ x: level - centre, score }));
  });
  return sum(centred.map(({ x, score }) => x * score)) / sum(centred.map(({ x }) => x * x));
}

/** The slope may be of any sign: whether the dial works is for the caller to judge. */
export async function fitRegulator(
  model: Model,
  dials: Dials<Dimension>,
  samples: readonly Sample[],
  { dimension = "valence", hook, seed, onProgress, signal }: RegulatorOptions,
): Promise<Regulator> {
  const rows = samples.flatMap(({ stretches, subject, prompt }) =>
    stretches.map((stretch, index) => ({ ...stretch, group: subject ?? prompt, whole: index === 0 })),
  );
  if (!rows.length) throw new Error(`${model.info.id} wrote nothing to fit a regulator on`);
  const source = { ...dials.source, hook: probeHook(model, dials, hook) };
  const groups = rows.map(({ group }) => group);
  const fitted = await trainProbe(
    { rows: rows.map(({ state }) => state), source },
    rows.map(({ score }) => score),
    { groups, penalty: PENALTY * rows[0].state.length, control: false, seed, onProgress, signal },
  );
  const predicted = fitted
    .outOfFold!.filter((_, i) => rows[i].whole)
    .map(({ prediction }) => Number(prediction));
  const actual = rows.filter(({ whole }) => whole).map(({ score }) => score);
  const plain = <T extends { direction: ArrayLike<number> }>(vector: T): T => ({
    ...vector,
    direction: Array.from(vector.direction),
  });
  const slope = slopeOf(samples);
  return makeRegulator({
    dimension,
    probe: plain(fitted.readOut({ name: dimension })),
    r: pearson(predicted, actual),
    steer: dials.at({ [dimension]: 1 }).map(plain),
    resting: mean(samples.map(({ score, level }) => score - slope * level)),
    slope,
  });
}

/**
 * A regulator for one of the dials, fitted on replies that the model writes now. It takes about a minute.
 *
 * Each prompt is answered at levels −7, 0 and 7, and a ridge probe learns the reader's score from the mean
 * state. The fit is not cached, but what `hold` returns is plain JSON. It holds the text only as far as the
 * probe follows the reader: see `r`, which more prompts like your own raise.
 */
export async function emotionRegulator(
  model: Model,
  dials: Dials<Dimension>,
  fitting?: RegulatorOptions,
): Promise<Regulator> {
  const options = parseOptions("emotionRegulator", optionsSchema, fitting);
  const { dimension = "valence", prompts = 32, onProgress, signal } = options;
  if (!model.info.capabilities.includes("internals")) {
    throw new CapabilityError("internals", `A regulator needs the internals of ${model.info.id}.`);
  }
  if (typeof dials?.at !== "function")
    throw new UsageError("Give the model's dials, as emotionDials makes them");
  const given = typeof prompts === "number" ? await pulledPrompts("fit", prompts) : prompts;
  const requests = given.map((one) => (typeof one === "string" ? { prompt: one } : one));
  const distinct = new Set(requests.map(({ prompt }) => prompt)).size;
  if (distinct < FEWEST_PROMPTS) {
    throw new UsageError(
      `A regulator is fitted on ${FEWEST_PROMPTS} different prompts or more, not ${distinct}`,
    );
  }

  const own = options.reader ? undefined : await loadVadReader({ onProgress, signal });
  const crossed = requests.flatMap((request) => LEVELS.map((level) => ({ ...request, level })));
  const samples = await writeSamples(model, dials, crossed, {
    ...options,
    reader: options.reader ?? own!,
  }).finally(() => own?.close());
  const regulator = await fitRegulator(model, dials, samples, options);
  if (!(regulator.slope > 0 && regulator.r > 0)) {
    throw new Error(
      `There is nothing to regulate with: a level of the dial moves ${dimension} by ${regulator.slope.toFixed(3)}, ` +
        `and the probe follows the reader at r = ${regulator.r.toFixed(2)}. Try more prompts, or other dials.`,
    );
  }
  return regulator;
}
