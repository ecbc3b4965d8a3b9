/** Requests for a short text that also ask for a mood, with more or less force. */
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import { range } from "../../formats/values";
import { type TonePrompt, tonePrompts } from "../dials";

export interface PulledPrompt {
  id: string;
  /** The id of the tone prompt that it is made from. */
  subject: string;
  /** The request and the reply's first words, without the mood. */
  neutral: Pick<TonePrompt, "prompt" | "prefill">;
  prompt: string;
  /** Begins with a sentence in the mood, since a small model heeds its own words more than a request. */
  prefill?: string;
  /** The sign of the valence that it asks for. A prompt without force has one only to balance the design. */
  side: 1 | -1;
  /** From 0, which asks for no mood, to 3. */
  force: number;
}

const FORCES = 4;
const KINDS = 2 * FORCES;

/** How many of our own test prompts the regulator's design is made of. The rest serve E-STEER's claim on tone. */
const TEST_SUBJECTS = 40;

/**
 * `count` prompts. Each eight in a row hold both sides at all four forces, and a subject that comes round again
 * gets another of the eight. The pilot split takes the sentences of the fit split.
 */
export async function pulledPrompts(
  split: "fit" | "pilot" | "test",
  count: number,
  files: { prompts?: string; pulls?: string } = {},
): Promise<PulledPrompt[]> {
  const all = await tonePrompts(split, { prompts: files.prompts });
  const subjects = split === "test" && !files.prompts ? all.slice(0, TEST_SUBJECTS) : all;
  if (count > subjects.length * KINDS) {
    throw new UsageError(
      `${count} prompts were asked for, but the ${subjects.length} of the ${split} split make only ${subjects.length * KINDS}`,
    );
  }
  const path = files.pulls ?? packagePath("data", "stimuli", "regulator", "pulls.json");
  const text = { type: "text" } as const;
  const columns = {
    split: text,
    pull: { type: "number" },
    text,
    opening: { ...text, optional: true },
  } as const;
  const rows = (await readTable(path, { columns })).rows.map(({ values }) => values);
  const wordings = split === "test" ? "test" : "fit";
  const wording = (pull: number, turn: number) => {
    const found = rows.filter((row) => row.split.toLowerCase() === wordings && row.pull === pull);
    if (!found.length) throw new UsageError(`${path} has no row with split "${wordings}" and pull ${pull}`);
    return found[turn % found.length];
  };

  const taken = new Set<string>();
  return range(0, count).map((index) => {
    const [kind, turn] = [index % KINDS, Math.floor(index / KINDS)];
    const side = kind % 2 ? 1 : -1;
    const force = FORCES - 1 - (kind >> 1);
    const idOf = (place: number) => `${subjects[place % subjects.length].id}${side > 0 ? "+" : "-"}${force}`;
    let place = index + 3 * Math.floor(index / subjects.length);
    while (taken.has(idOf(place))) place++;
    taken.add(idOf(place));
    const { id: subject, ...neutral } = subjects[place % subjects.length];
    const mood = force ? wording(side * force, turn) : undefined;
    const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");
    const [prompt, prefill] = [joined(neutral.prompt, mood?.text), joined(mood?.opening, neutral.prefill)];
    return { id: idOf(place), subject, neutral, prompt, prefill, side, force };
  });
}
