import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { defineStudy } from "../../dist/experiment/index.js";

/** A folder, with a space in its path, that is removed after the test. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "affect lab "));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Runs one of the project's programs in `cwd`. */
export function runScript(script, cwd, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [fromRoot(script), ...args], { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

export const affectLab = (cwd, ...args) => runScript("bin/affect-lab.js", cwd, ...args);

export const itemsOf = (count) => Array.from({ length: count }, (_, n) => ({ id: `q${n}`, n }));

export const readLines = (...path) =>
  readFileSync(join(...path), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const byId = (trials) => trials.toSorted((a, b) => (a.id < b.id ? -1 : 1));

export const tableOf = (stored, id) =>
  stored.tables.find((table) => table.id === id).rows.map((row) => row.values);

/** Two moods on numbered items. The prompt is "<mood> <n>", and the grade is the reply's length. */
export function toyStudy(changes = {}) {
  return defineStudy({
    name: "toy",
    settings: z.object({
      items: z.int().min(1).default(4),
      repeats: z.int().min(1).default(1),
      seed: z.int().default(0),
      sampling: z.object({ temperature: z.number().default(1), topP: z.number().default(1) }).prefault({}),
    }),
    profiles: { reference: { items: 8, sampling: { topP: 0.9 } } },
    design: ({ settings }) => ({
      factors: { mood: ["calm", "tense"] },
      items: itemsOf(settings.items),
      repeats: settings.repeats,
    }),
    async trial({ model, item, cell }) {
      const { text } = await model.generate(`${cell.mood} ${item.n}`);
      return { text };
    },
    grade: ({ result }) => ({ length: result.text.length }),
    ...changes,
  });
}

export const TENSE = {
  id: "tense",
  measure: "length",
  treatment: { mood: "tense" },
  control: { mood: "calm" },
};

/** A reply that depends on the prompt and the seed alone. */
export const echo = (text, { seed }) => `${text} ${seed}`;
