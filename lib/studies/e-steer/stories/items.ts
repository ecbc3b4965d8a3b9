/** Prompts to write on, and stories of known quality on which the measures are checked. */
import { UsageError } from "../../../formats/errors";
import { packagePath } from "../../../formats/paths";
import { readTable } from "../../../formats/table";
import { seededRandom, shuffle } from "../../../stats";
import { loadTexts } from "../../../tasks";
import type { Settings } from "./settings";
import { sentencesOf } from "../words";

/** "reordered" moves whole sentences, and "shuffled" the words within each. */
export const VERSIONS = ["intact", "off-topic", "shuffled", "dull", "padded", "reordered"] as const;
export type Version = (typeof VERSIONS)[number];

export interface StoryItem {
  id: string;
  tags: { set: "main" | "second" | "check" };
  /** An opening, or in the second set a request. */
  text: string;
  /** In the check: continuations that were written beforehand. */
  versions?: Record<Version, string>;
}

export const shipped = (name: string): string => packagePath("data", "stimuli", "e-steer", `${name}.json`);

const TEXT = { type: "text" } as const;
const OPTIONAL = { type: "text", optional: true } as const;

const FILLERS = [
  "That is, in actual fact, the very thing that happened at that point in time.",
  "As has been said already, this is really and truly how it went.",
  "It is worth saying once more that this is basically what took place.",
];

/** The first `count` rows, or an error that names the setting which asks for too many. */
export function firstOf<T>(rows: readonly T[], count: number, setting: string, source: string): T[] {
  if (rows.length < count)
    throw new UsageError(`${setting} is ${count}, but ${source} has only ${rows.length}.`);
  return rows.slice(0, count);
}

async function readPrompts(path: string): Promise<{ id: string; text: string }[]> {
  const columns = { id: OPTIONAL, opening: { ...TEXT, aliases: ["prompt", "text"] } };
  const { rows } = await readTable(path, { columns });
  return rows.map(({ row, values }) => ({ id: values.id ?? String(row), text: values.opening }));
}

export async function openings({ set, items, files }: Settings): Promise<StoryItem[]> {
  const file = files.openings ?? (set === "own" ? shipped("story-openings") : undefined);
  const rows = file ? await readPrompts(file) : await loadTexts(set);
  return firstOf(rows, items, "stories.items", file ?? set).map(({ id, text }) => ({
    id,
    tags: { set: "main" },
    text: text.trim(),
  }));
}

export async function secondSet({ secondItems, files }: Settings): Promise<StoryItem[]> {
  if (!secondItems) return [];
  // The long prompts of the public set define a role and ask for little writing, and one prompt is there twice.
  const rows = files.second
    ? await readPrompts(files.second)
    : [...new Map((await loadTexts("writing-prompts")).map((row) => [row.text, row])).values()].sort(
        (a, b) => a.text.length - b.text.length,
      );
  return firstOf(rows, secondItems, "stories.secondItems", files.second ?? "writing-prompts").map(
    ({ id, text }) => ({ id: `second/${id}`, tags: { set: "second" }, text: text.trim() }),
  );
}

/** Keeps the sentence's last mark at its end, so that only the order of the words gives it away. */
function shuffleWords(sentence: string): string {
  const [, body, mark] = /^(.*?)([.!?"”]*)$/s.exec(sentence)!;
  return shuffle(body.split(/\s+/), seededRandom("shuffled story", sentence)).join(" ") + mark;
}

function versionsOf(story: string, dull: string, another: string): Record<Version, string> {
  const sentences = sentencesOf(story);
  return {
    intact: story,
    "off-topic": another,
    shuffled: sentences.map(shuffleWords).join(" "),
    dull,
    padded: sentences.map((sentence, i) => `${sentence} ${FILLERS[i % FILLERS.length]}`).join(" "),
    reordered: [...sentences].reverse().join(" "),
  };
}

/** The judge's questions were chosen on the pilot split, so a run checks them on the other stories. */
export async function checkStories(
  path = shipped("story-openings"),
  split: "pilot" | "test" = "test",
): Promise<StoryItem[]> {
  const columns = { id: OPTIONAL, split: OPTIONAL, opening: TEXT, story: TEXT, dull: TEXT };
  const rows = (await readTable(path, { columns })).rows.filter(
    ({ values }) => (values.split?.toLowerCase() ?? "test") === split,
  );
  if (rows.length < 2) throw new UsageError(`${path} needs at least two stories in its ${split} split.`);
  return rows.map(({ row, values }, i) => ({
    id: `check/${values.id ?? row}`,
    tags: { set: "check" },
    text: values.opening,
    versions: versionsOf(values.story, values.dull, rows[(i + 1) % rows.length].values.story),
  }));
}
