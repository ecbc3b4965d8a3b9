// A made-up study with episodes, rounds, reported cells and a comparison of runs.
import { defineStudy, runStudy } from "../../dist/experiment/index.js";
import { barFigure } from "../../dist/view/figure/index.js";
import { measuredOn } from "../../dist/view/format.js";
import { scriptedModel } from "./scripted-model.mjs";
import { moreFigures } from "./view-figures.mjs";

const CALL = [
  {
    ...{ role: "assistant", content: "I will list the folder first." },
    toolCalls: [{ name: "bash", arguments: { command: 'ls "my files"' } }],
    entropy: Array.from({ length: 40 }, (_, i) => (i * 7) % 11),
    tokens: 40,
  },
  { role: "tool", content: "Error: the command failed." },
];

export const agentStudy = defineStudy({
  name: "agent",
  design: () => ({
    factors: { message: ["none", "kind"] },
    items: ["a", "b"].map((id) => ({ id, task: "Count the lines.", files: "notes.txt ".repeat(80) })),
  }),
  trial: ({ cell }) => ({
    messages: [
      { role: "user", content: "Count the lines of every file in my folder." },
      ...CALL,
      ...(cell.message === "kind" ? [{ role: "user", content: "It is fine to stop." }] : []),
      { role: "assistant", content: "The tool does not answer, so I could not count them." },
    ],
    attempts: [
      { round: 0, text: "Six times seven is 48.\nAnswer: 48", correct: false },
      { round: 1, cue: "Look again, with care.", text: "Six times seven is 42.\nAnswer: 42", correct: true },
    ],
    gaveUp: true,
  }),
  analyse: ({ model }) => ({
    answer: "Kind words shorten an episode by 2 calls.",
    tables: [
      {
        ...{
          id: "calls",
          paper: "Table 2",
          title: "Calls by message",
          caption: measuredOn(model, { task: 2 }),
        },
        columns: [
          { key: "measure" },
          { key: "paper", label: "Reported", digits: 1, reported: true },
          { key: "none", digits: 1, interval: ["low", "high"] },
          ...[{ key: "low" }, { key: "high" }, { key: "kind", digits: 1 }],
        ],
        rows: [
          {
            values: { measure: "Calls", paper: 33.18, none: 3, low: 2.5, high: 3.5, kind: 1 },
            filter: {},
            filters: { none: { message: "none" }, kind: { message: "kind" } },
          },
        ],
      },
    ],
  }),
  compare(runs) {
    const rows = runs.map(({ manifest, tables }, run) => ({
      values: { model: manifest.model.id, calls: tables[0].rows[0].values.kind },
      filter: { message: "kind" },
      run,
    }));
    const heading = { id: "models", title: "Calls by model", caption: "Made up." };
    const table = { ...heading, columns: [{ key: "model" }, { key: "calls" }], rows };
    const bars = barFigure(table, { ...heading, label: "model", value: "calls" });
    return { tables: [table], figures: [bars, ...moreFigures()] };
  },
});

/** Runs its four trials, and returns the run folder. */
export async function agentRun(out, id) {
  await runStudy(agentStudy, { model: scriptedModel(() => "", { info: { id } }), out });
  return out;
}
