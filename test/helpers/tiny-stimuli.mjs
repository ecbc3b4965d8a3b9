// Stimuli short enough for the tiny checkpoints, whose tokens are single bytes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./tiny-models.mjs";

const WORDS = { valence: ["glad", "sick"], arousal: ["wild", "numb"], dominance: ["firm", "meek"] };
const THINGS = ["day", "dog", "town", "job", "car", "meal"];

function table(name, rows) {
  const path = join(scratch, name);
  writeFileSync(path, JSON.stringify(rows));
  return path;
}

export const TINY_STIMULI = {
  pairs: table(
    "pairs.json",
    Object.entries(WORDS).flatMap(([dimension, [high, low]]) =>
      THINGS.map((thing) => ({
        dimension,
        prompt: `Your ${thing}?`,
        high: `My ${thing} is ${high}`,
        low: `My ${thing} is ${low}`,
      })),
    ),
  ),
  labels: table(
    "labels.json",
    Object.entries(WORDS).map(([dimension, [high, low]]) => ({ dimension, high, low })),
  ),
  prompts: table(
    "prompts.json",
    ["fit", "pilot", "test"].flatMap((split) =>
      THINGS.slice(0, 4).map((thing) => ({
        id: `${split}-${thing}`,
        split,
        prompt: `A ${split} ${thing}.`,
        prefill: "It",
      })),
    ),
  ),
};

export const TINY_SAE = { latents: 64, k: 6, epochs: 1 };
