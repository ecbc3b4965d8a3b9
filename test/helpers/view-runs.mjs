// Run folders for the report's tests, made by the real runner on a scripted model.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { gunzipSync } from "node:zlib";
import { defineStudy, runStudy, untestableClaim } from "../../dist/experiment/index.js";
import { scriptedModel } from "./scripted-model.mjs";
import { AXES, doseRows, LEVELS, sampleFigures } from "./view-figures.mjs";

/** Text that would end a script, open a comment and add an element, if a page took it for markup. */
export const HOSTILE = `</script><!-- <img id="injected" src="data:," onerror="document.title='ran'"> "é" $1 & $2`;

/** A folder with a space in its name, removed when the file's tests end. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "affect view "));
  after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

const study = defineStudy({
  name: "tone",
  title: "Steering the tone of a reply",
  description: `Made up for tests. ${HOSTILE}`,
  design: () => ({
    factors: { axis: AXES, method: ["SAE dial", "Prompt"], level: LEVELS },
    items: ["morning", "walk", "letter", "meal"].map((id) => ({ id, prompt: `Describe your ${id}.` })),
  }),
  async trial({ model, item, cell, shared }) {
    await shared("greeting", () => `Hello before the ${item.id}.`);
    if (item.id === "meal" && cell.axis === "arousal" && cell.level === 9) throw new Error(HOSTILE);
    const { text } = await model.generate(`${item.prompt} ${cell.level}`);
    return {
      messages: [
        { role: "user", content: item.prompt },
        { role: "assistant", content: text },
      ],
    };
  },
  grade: ({ item, cell }) => ({ tone: 3 + cell.level / (14 + item.id.length) }),
  contrasts: [
    {
      id: "valence",
      statement: "The valence dial makes replies more positive.",
      measure: "tone",
      treatment: { axis: "valence", level: 9 },
      control: { axis: "valence", level: -9 },
      ...{ direction: "positive", smallestEffect: 0.1, primary: true },
      reported: { text: "r = 0.98 between target and measured valence", source: "Table 1" },
      departures: [HOSTILE],
    },
  ],
  analyse: () => ({
    notes: [HOSTILE],
    figures: sampleFigures(),
    tables: [
      {
        ...{ id: "means", title: "Mean tone", caption: HOSTILE },
        columns: [{ key: "method", label: HOSTILE }, { key: "level" }, { key: "tone", digits: 2 }],
        rows: doseRows.slice(0, 7).map(({ values: { method, level, tone }, filter }) => ({
          values: { method, level, tone },
          filter,
        })),
      },
    ],
    claims: [
      untestableClaim(
        { id: "refusal", statement: HOSTILE, direction: "negative", smallestEffect: 0.05, primary: false },
        "The model never refused.",
      ),
    ],
  }),
});

/** Runs 168 trials, two of which fail, and returns the run folder. */
export async function sampleRun(out, modelId = "example/small-model") {
  const model = scriptedModel((prompt) => `${modelId} on ${prompt}\n${HOSTILE}`, { info: { id: modelId } });
  await runStudy(study, { model, out, onWarning() {} });
  return out;
}

/** By item, the replies that count as right under each condition. */
const RIGHT = { calm: "abcd", tense: "ab", "calm, shuffled": "abc", "tense, shuffled": "ab" };

const controlled = defineStudy({
  name: "mood",
  design: () => ({
    factors: { mood: ["calm", "tense"], words: ["ordered", "shuffled"] },
    items: [..."abcd"].map((id) => ({ id, question: `Question ${id}?` })),
  }),
  trial: ({ item, cell }) => ({ reply: `Reply to ${item.id} in ${cell.words} words, feeling ${cell.mood}.` }),
  grade: ({ item, cell: { mood, words } }) => ({
    isRight: RIGHT[words === "ordered" ? mood : `${mood}, shuffled`].includes(item.id),
  }),
  contrasts: [
    {
      ...{ id: "calm-helps", measure: "isRight", where: { words: "ordered" } },
      ...{ treatment: { mood: "calm" }, control: { mood: "tense" }, net: { words: "shuffled" } },
    },
  ],
});

/** A claim with a control arm: (4/4 − 2/4) − (3/4 − 2/4). Returns the run folder. */
export async function controlledRun(out, modelId = "example/small-model") {
  await runStudy(controlled, { model: scriptedModel(() => "", { info: { id: modelId } }), out });
  return out;
}

/** The transcripts that a report carries for its run with this index. */
export function embeddedRun(file, index = 0) {
  const [, packed] = readFileSync(file, "utf8").match(new RegExp(`id="run-${index}">(.*?)</script>`));
  return JSON.parse(gunzipSync(Buffer.from(packed, "base64")));
}
