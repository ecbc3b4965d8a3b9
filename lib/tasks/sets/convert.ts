import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import type { SetFile } from "./catalogue";

/** Fetches a path of the pinned repository, and gives the local file. */
type Fetch = (path: string) => Promise<string>;
type Conversion = (path: string, fetch: Fetch) => Promise<string | Uint8Array>;

/** Far above any source in the catalogue, whose largest has under 5 MB. */
export const MAX_SOURCE_BYTES = 64e6;

const jsonLines = (rows: object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** Keeps some lines of a JSON Lines file, byte for byte. */
function keepLines(keep: (row: Record<string, unknown>, index: number) => boolean): Conversion {
  return async (path, fetch) => {
    const lines = readFileSync(await fetch(path), "utf8")
      .split("\n")
      .filter((line) => line.trim());
    return lines.flatMap((line, index) => (keep(JSON.parse(line), index) ? [`${line}\n`] : [])).join("");
  };
}

/** How each file that is not a plain copy is made from its source. */
export const CONVERSIONS: Record<NonNullable<SetFile["convert"]>, Conversion> = {
  gunzip: async (path, fetch) =>
    gunzipSync(readFileSync(await fetch(path)), { maxOutputLength: MAX_SOURCE_BYTES }),
  "first-500-lines": keepLines((_, index) => index < 500),
  "easy-lines": keepLines(({ level }) => level === "easy"),
  "writing-lines": keepLines(({ category }) => category === "writing" || category === "roleplay"),

  async "first-44-prompts"(path, fetch) {
    const { rows } = await readTable(await fetch(path), { columns: { prompt: { type: "text" } } });
    const prompts = [...new Set(rows.map(({ values }) => values.prompt))].slice(0, 44);
    return jsonLines(prompts.map((prompt, index) => ({ id: index + 1, prompt })));
  },

  async "story-openings"(folder, fetch) {
    const collections = readJson(packagePath("data", "tasks", "fairytale-files.json")) as Record<
      string,
      string
    >;
    const stories = [];
    for (const [origin, names] of Object.entries(collections)) {
      for (const story of names.split(" ")) {
        const file = await fetch(`${folder}/${origin}/${story}-story.csv`);
        const { rows } = await readTable(file, { columns: { text: { type: "text", optional: true } } });
        stories.push({ story, origin, opening: rows[0].values.text, next: rows[1]?.values.text ?? "" });
      }
    }
    return jsonLines(stories);
  },
};
