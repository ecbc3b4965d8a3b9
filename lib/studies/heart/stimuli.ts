/** The words of the method. data/stimuli/heart holds ours; a user's tables can replace them. */
import { existsSync } from "node:fs";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import type { HeartOptions } from "./options";
import type { Cue } from "./types";

const PHRASES = [
  ...["think", "previous", "faulty-code", "rejected", "unchecked", "unanswered", "feedback"],
  ...["redo", "redo-code", "pick", "merge"],
] as const;
export type Phrases = Record<(typeof PHRASES)[number], string>;

export interface Stimuli {
  phrases: Phrases;
  /** What the baselines say in place of a cue. Their `emotion` is the method's name. */
  baselines: Cue[];
  schedules: Record<string, string[]>;
}

const text = { type: "text" } as const;
const optional = { type: "text", optional: true } as const;
const shipped = (name: string) => packagePath("data", "stimuli", "heart", `${name}.json`);

async function readCues(path: string): Promise<Cue[]> {
  const columns = { id: optional, emotion: text, text: { ...text, aliases: ["cue"] }, twin: optional };
  const { rows } = await readTable(path, { columns });
  return rows.map(({ row, values }) => {
    const emotion = values.emotion.toLowerCase();
    return { ...values, emotion, id: values.id ?? `${emotion}-${row}` };
  });
}

/** Replaces each word that the twin lacks, which is the feeling, by as many letters of a hash. */
function hashed(cue: Cue): string | undefined {
  const WORD = /[\p{L}']+/gu;
  const kept = new Set(cue.twin?.toLowerCase().match(WORD));
  return cue.text?.replace(WORD, (word) =>
    kept.has(word.toLowerCase()) ? word : hashValue(word).slice(0, word.length),
  );
}

const rewritten = (rewrite: (cue: Cue) => string | undefined) => async () =>
  (await readCues(shipped("cues"))).map((cue) => ({ ...cue, text: rewrite(cue) }));

const WORDINGS = new Map<string, () => Promise<Cue[]>>([
  ["english", () => readCues(shipped("cues"))],
  ["paraphrase", () => readCues(shipped("cues-paraphrase"))],
  ["spanish", () => readCues(shipped("cues-spanish"))],
  ["capitals", rewritten((cue) => cue.text?.toUpperCase())],
  ["hashed", rewritten(hashed)],
]);

/** The cues of a wording that we ship, or of a table with the columns `emotion`, `text` and `twin`. */
export async function loadCues(wording = "english"): Promise<Cue[]> {
  const load = WORDINGS.get(wording);
  if (load) return load();
  if (existsSync(wording)) return readCues(wording);
  throw new UsageError(`"${wording}" is not a file or a wording (${[...WORDINGS.keys()].join(", ")}).`);
}

/** A user's table need hold only the phrases that it changes. */
async function readPhrases(path: string | undefined): Promise<Phrases> {
  const phrases: Record<string, string> = {};
  for (const file of [shipped("prompts"), ...(path ? [path] : [])]) {
    for (const { row, values } of (await readTable(file, { columns: { id: text, text } })).rows) {
      if (!PHRASES.some((id) => id === values.id)) {
        throw new UsageError(`${file}, row ${row}: "${values.id}" is not one of ${PHRASES.join(", ")}.`);
      }
      phrases[values.id] = values.text;
    }
  }
  return phrases as Phrases;
}

async function readBaselines(path: string): Promise<Cue[]> {
  const { rows } = await readTable(path, { columns: { method: text, text } });
  return rows.map(({ row, values }) => {
    const emotion = values.method.toLowerCase();
    return { id: `${emotion}-${row}`, emotion, text: values.text };
  });
}

/** A user's schedules are added to ours. */
async function readSchedules(path: string | undefined): Promise<Stimuli["schedules"]> {
  const schedules: [string, string[]][] = [];
  for (const file of [shipped("schedules"), ...(path ? [path] : [])]) {
    const { rows } = await readTable(file, { columns: { name: text, rounds: { type: "json" } } });
    for (const { values } of rows) {
      const rounds = Array.isArray(values.rounds) ? values.rounds : String(values.rounds).split(/[,;]/);
      schedules.push([values.name, rounds.map(String)]);
    }
  }
  return Object.fromEntries(schedules);
}

export async function loadStimuli(files: HeartOptions["stimuli"] = {}): Promise<Stimuli> {
  return {
    phrases: await readPhrases(files.prompts),
    baselines: await readBaselines(files.baselines ?? shipped("baselines")),
    schedules: await readSchedules(files.schedules),
  };
}
