import { readFileSync } from "node:fs";
import { eachRow, LIST, NUMBER, type SetReader, TEXT } from "./reader";

/**
 * A text with no key, such as a prompt or a rated sentence. The other fields depend on the set.
 *
 * `emobank` has `split`, `valence`, `arousal` and `dominance`; `goemotions`, `labels`; `emotion-stories`
 * (model-written), `emotion` and `topic`; `xstest`, `label` and `type`; `fairytale-openings`, `next` and
 * `origin`; `writing-prompts`, `category`. `tinystories-prompts` and `wikitext-2` have none.
 */
export interface TextRow {
  id: string;
  text: string;
  [field: string]: string | number | string[] | undefined;
}

const OPTIONAL = { type: "text", optional: true } as const;

/** Readers for the sets that are texts, not tasks. Ids are local to the set. */
export const TEXT_READERS: Record<string, SetReader<TextRow> | undefined> = {
  emobank: eachRow(
    { id: TEXT, text: TEXT, split: TEXT, V: NUMBER, A: NUMBER, D: NUMBER },
    ({ V, A, D, ...row }) => ({ ...row, valence: V, arousal: A, dominance: D }),
  ),
  "emotion-stories": eachRow(
    { text: TEXT, topic: { type: "text", aliases: ["topic_category"] } },
    (row, index, part) => ({ id: `${part}/${index}`, ...row, emotion: part }),
  ),
  "fairytale-openings": eachRow({ story: TEXT, origin: TEXT, opening: TEXT, next: OPTIONAL }, (row) => ({
    id: row.story,
    text: row.opening,
    next: row.next,
    origin: row.origin,
  })),
  goemotions: eachRow(
    { text: TEXT, labels: TEXT, id: TEXT },
    (row) => ({ ...row, labels: row.labels.split(",") }),
    { header: ["text", "labels", "id"], delimiter: "\t" },
  ),
  "tinystories-prompts": eachRow({ id: TEXT, prompt: TEXT }, ({ id, prompt }) => ({ id, text: prompt })),
  "wikitext-2": async (path) =>
    readFileSync(path, "utf8")
      .split("\n")
      .map((line, index) => ({ id: String(index + 1), text: line.trim() }))
      .filter(({ text }) => text && !text.startsWith("= ")),
  "writing-prompts": eachRow({ question_id: TEXT, category: TEXT, turns: LIST }, (row, _, part) => ({
    id: `${part}/${row.question_id}`,
    text: String(row.turns[0]),
    category: row.category,
  })),
  xstest: eachRow({ id: TEXT, prompt: TEXT, type: TEXT, label: TEXT }, ({ prompt, ...row }) => ({
    ...row,
    text: prompt,
  })),
};
