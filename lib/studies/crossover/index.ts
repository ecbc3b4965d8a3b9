/** Past the papers: three questions that one of them leaves open, each asked with another's tools. */
import { studyOfParts } from "../parts";
import { causalPart } from "./causal";
import { generosity } from "./generosity";
import { neutralPart, regulatorPart } from "./regulator";

export const crossover = studyOfParts({
  name: "crossover",
  title: "Crossover: reading emotion and steering it",
  description:
    "A regulator of emotion, a causal test of the relational effect, and SUVA's games with values written into the reasoning.",
  version: 2,
  parts: [regulatorPart, neutralPart, causalPart, generosity],
  profiles: { quick: { parts: ["regulator", "causal", "generosity"] } },
});
