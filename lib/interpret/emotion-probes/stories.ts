import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";

/** A text in which someone shows one emotion. Stories of one topic never straddle a fold. */
export interface Story {
  emotion: string;
  topic: string;
  text: string;
}

/** Our 480 model-written stories, or a table with the columns `emotion`, `text` and, if it can, `topic`. */
export async function emotionStories(
  path: string = packagePath("data", "stimuli", "relational", "stories.json"),
): Promise<Story[]> {
  const columns = {
    emotion: { type: "text", aliases: ["label"] },
    text: { type: "text", aliases: ["story"] },
    topic: { type: "text", optional: true },
  } as const;
  const { rows } = await readTable(path, { columns });
  const stories = rows.map(({ row, values: { emotion, text, topic = `row ${row}` } }) => {
    return { emotion: emotion.toLowerCase(), topic, text };
  });
  if (emotionsIn(stories).length < 2) throw new UsageError(`${path} needs stories of at least two emotions`);
  return stories;
}

/** In order of first appearance. */
export const emotionsIn = (stories: readonly Story[]): string[] => [
  ...new Set(stories.map((s) => s.emotion)),
];
