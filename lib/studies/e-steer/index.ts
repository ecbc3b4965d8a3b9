/** E-STEER (Sun et al., arXiv 2604.00005): what steering a model's emotion does to its behaviour. */
import type { Filter, Study } from "../../experiment";
import { studyOfParts } from "../parts";
import { agentPart } from "./agent";
import { common } from "./common";
import { FIGURE_5_TRIALS, figure5 } from "./figure-5";
import { objectivePart } from "./objective";
import { safetyPart } from "./safety";
import { failedDials } from "./steering";
import { storiesPart } from "./stories";
import { tonePart } from "./tone";

const parts = studyOfParts({
  name: "e-steer",
  title: "E-STEER: what steered emotion does to reasoning, writing, safety and agents",
  description:
    "Dials for valence, arousal and dominance, each against the neutral setting and against random directions of equal norm.",
  version: 2,
  common,
  parts: [objectivePart, safetyPart, tonePart, storiesPart, agentPart],
  profiles: { paper: { block: 17 } },
  answer(analyses) {
    const all = Object.values(analyses);
    const leading = all.filter(({ claims = [] }) => claims.some(({ primary }) => primary));
    return (leading.length ? leading : all).flatMap(({ answer }) => answer ?? []).join(" ") || undefined;
  },
});

/** Figure 5 draws on three parts, so it is added to what they make. */
export const eSteer: Study = {
  ...parts,
  outputs: (settings) => ({
    ...(parts.outputs as (settings: unknown) => Record<string, Filter>)(settings),
    "figure-5": FIGURE_5_TRIALS,
  }),
  async analyse(context) {
    const analysis = await parts.analyse!(context);
    const { tables = [], figures = [], notes = [] } = analysis;
    // A run that was stopped early, or that cannot steer, has nothing to draw in some.
    const drawn = [...figure5(tables, context.model), ...figures].filter(({ data }) => data.length);
    return { ...analysis, figures: drawn, notes: [...failedDials(context), ...notes] };
  },
};
