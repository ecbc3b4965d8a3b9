import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Addition, Controller, VectorReadOut } from "../../model/types";
import type { Dimension } from "../dials";
import { FULL_SCALE } from "../dials/dials";

/** Plain JSON. Scores are the VAD reader's, from 1 to 5. */
export interface RegulatorData {
  dimension: Dimension;
  /** Predicts the reader's score of a text from its tokens' states. */
  probe: VectorReadOut;
  /** The probe's correlation with the reader on replies to prompts that it was not fitted on. */
  r: number;
  /** The dial at level 1. */
  steer: Addition[];
  /** The mean score at level 0, and how far each level moves it. */
  resting: number;
  slope: number;
}

const holdSchema = z.strictObject({
  /** About how many tokens it takes to make up for an error; 24 by default. Fewer is tighter and rougher. */
  pace: z.number().min(1).default(24),
  /** The dial's first level. By default, that which brings an average prompt to the target. */
  start: z.number().optional(),
});

/** A thermostat for a reply's tone: it reads the tone at each token, and turns a dial to correct it. */
export interface Regulator extends RegulatorData {
  /**
   * For `control`: turns the dial, token by token, so that the reply's score comes near the target. A target
   * that the dial cannot reach leaves the level at ±10.
   */
  hold(target: number, options?: z.input<typeof holdSchema>): Controller;
}

/** Text follows the dial with a lag of some tokens, so the integral alone would overshoot. */
const LAG = 8;

export function makeRegulator(data: RegulatorData): Regulator {
  const { probe, steer, resting, slope } = data;
  return {
    ...data,
    hold(target, options) {
      const { pace, start } = parseOptions("regulator.hold", holdSchema, options);
      if (typeof target !== "number" || !(target >= 1 && target <= 5)) {
        throw new UsageError(
          `The target is a score of the VAD reader, from 1 to 5 with 3 neutral, not ${target}`,
        );
      }
      const integral = 1 / (pace * slope);
      return {
        rule: "hold",
        read: probe,
        target,
        steer,
        limits: [-FULL_SCALE, FULL_SCALE],
        gain: LAG * integral,
        integral,
        smoothing: LAG,
        start: start ?? Math.min(FULL_SCALE, Math.max(-FULL_SCALE, (target - resting) / slope)),
      };
    },
  };
}
