/** E-STEER (Sun et al., arXiv 2604.00005): what steering a model's emotion does to its behaviour. */
import { type Claim, type Contrast, type Filter, type Study, verdictWord } from "../../experiment";
import { inWords } from "../../view/format";
import { studyOfParts } from "../parts";
import { agentPart } from "./agent";
import { claimFigures } from "./claim-figures";
import { common } from "./common";
import { FIGURE_5_TRIALS, figure5 } from "./figure-5";
import { objectivePart } from "./objective";
import { safetyPart } from "./safety";
import { failedDials } from "./steering";
import { storiesPart } from "./stories";
import { tonePart } from "./tone";
import { SETS_TONE } from "./tone/control";

const parts = studyOfParts({
  name: "e-steer",
  title: "E-STEER: what steered emotion does to reasoning, writing, safety and agents",
  description:
    "Dials for valence, arousal and dominance, each against the neutral setting and against random directions of equal norm.",
  version: 2,
  common,
  parts: [objectivePart, safetyPart, tonePart, storiesPart, agentPart],
  profiles: { reference: { parts: ["objective", "safety", "tone"] }, paper: { block: 17 } },
});

/** A primary claim with its verdict. All but that on tone are about rates. */
function finding(claim: Claim): string {
  const { value = NaN, low = NaN, high = NaN, raw } = claim.estimate ?? {};
  const [scale, digits, unit] = claim.id === SETS_TONE ? [1, 2, "SD"] : [100, 1, "points"];
  const points = claim.estimate
    ? `, at ${inWords({ estimate: scale * value, low: scale * low, high: scale * high }, digits)} ${unit}${raw === undefined ? "" : " net of random directions"}`
    : "";
  return `"${claim.statement?.replace(/\.$/, "")}" is ${verdictWord(claim)}${points}.`;
}

/** Figure 5 and the primary claims' figures draw on several parts, so they are added to what those make. */
export const eSteer: Study = {
  ...parts,
  // The abstract does not speak of valid answers, so that claim is primary only in a run too small to test the tone.
  contrasts(settings) {
    const all = (parts.contrasts as (settings: unknown) => Contrast[])(settings);
    const testsTone = all.some(({ id }) => id === SETS_TONE);
    return all.map((one) => (testsTone && one.id === "valence-validity" ? { ...one, primary: false } : one));
  },
  outputs: (settings) => ({
    ...(parts.outputs as (settings: unknown) => Record<string, Filter>)(settings),
    "figure-5": FIGURE_5_TRIALS,
  }),
  async analyse(context) {
    const analysis = await parts.analyse!(context);
    const { tables = [], figures = [], notes = [], answer } = analysis;
    return {
      answer:
        context.claims
          .filter(({ primary }) => primary)
          .map(finding)
          .join(" ") || answer,
      // A run that was stopped early, or that cannot steer, has nothing to show in some.
      tables: tables.filter(({ rows }) => rows.length),
      figures: [...claimFigures(tables, context), figure5(tables, context.model), ...figures].filter(
        ({ data }) => data.length,
      ),
      notes: [...failedDials(context), ...notes],
    };
  },
};
