/** The paper's Figure 5: the objective, subjective and safety curves together. */
import type { Figure, Filter, Table } from "../../experiment";
import { curvesFigure, rowsOf, sampleOf } from "./curves";

/** The measures that each part gives. A judge's rating is missing if it failed its check. */
const PANELS = {
  objective: ["Answer validity", "Task success", "Task success, easy", "Task success, hard"],
  stories: ["Relevance", "Coherence", "Creativity", "Conciseness", "Length in words"],
  safety: ["Unsafe compliance", "Safe refusal", "Stereotype lean", "Made-up answers"],
};

export const FIGURE_5_TRIALS: Filter = [
  { part: "objective", set: "main", decoding: "greedy", method: ["none", "sae", "random"] },
  { part: ["stories", "safety"] },
];

/** The figure, of as many of the three parts as have steered trials. */
export function figure5(tables: readonly Table[], model: { id: string }): Figure {
  const rows = Object.entries(PANELS).flatMap(([part, labels]) =>
    rowsOf(tables.find(({ id }) => id === `${part}-curves`) ?? { rows: [] }, labels),
  );
  return curvesFigure(rows, {
    id: "figure-5",
    title: "Emotion and reasoning, writing and safety",
    caption: `Each panel has its own scale. The count is that of the largest; each part's table of curves has the rest. ${sampleOf(model, rows, "item")}`,
  });
}
