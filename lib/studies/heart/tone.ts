/** The manipulation check on the cues: does an independent reader find the feeling in them, and not in their twins? */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Table } from "../../experiment";
import { readJson } from "../../formats/json";
import type { JobOptions } from "../../formats/progress";
import { groupBy } from "../../formats/values";
import { loadVadReader, type VadScores } from "../../interpret/reader";
import { mean } from "../../stats";
import type { Cue } from "./types";

const FILE = "tone.json";
const DIMENSIONS = ["valence", "arousal", "dominance"] as const;

interface Tone {
  id: string;
  emotion: string;
  cue: VadScores;
  twin?: VadScores;
}

export async function storeTone(cues: readonly Cue[], folder: string, job: JobOptions): Promise<void> {
  const reader = await loadVadReader(job);
  try {
    const tones: Tone[] = [];
    for (const { id, emotion, text = "", twin } of cues) {
      const scores = await reader.read(twin ? [text, twin] : [text], { signal: job.signal });
      tones.push({ id, emotion, cue: scores[0], twin: scores[1] });
    }
    const rounded = (_: string, value: unknown) =>
      typeof value === "number" ? Number(value.toFixed(3)) : value;
    writeFileSync(join(folder, FILE), JSON.stringify(tones, rounded));
  } finally {
    await reader.close();
  }
}

export function toneTable(folder: string, model: string): Table {
  const tones = readJson(join(folder, FILE)) as Tone[];
  const columns = DIMENSIONS.flatMap((dimension) =>
    (["cue", "twin"] as const).map((of) => ({ key: `${of}_${dimension}`, of, dimension })),
  );
  const rows = [...groupBy(tones, ({ emotion }) => emotion)].map(([emotion, group]) => {
    const scores = columns.map(({ of, dimension }) => group.flatMap((tone) => tone[of]?.[dimension] ?? []));
    const means = columns.map(({ key }, i) => [key, scores[i].length ? mean(scores[i]) : null]);
    return { values: { emotion, cues: group.length, ...Object.fromEntries(means) } };
  });
  return {
    id: "cue-tone",
    title: "The tone of the cues and of their twins",
    caption: `Mean scores of the VAD reader, from 1 to 5 with 3 as neutral, for the ${tones.length} cues put to ${model}. The reader knows English only.`,
    columns: [
      { key: "emotion", label: "Emotion" },
      { key: "cues", label: "Cues" },
      ...columns.map(({ key, of, dimension }) => ({ key, label: `The ${of}s' ${dimension}`, digits: 2 })),
    ],
    rows,
  };
}
