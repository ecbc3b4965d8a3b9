/** The abstract's first claim: the paper's own method makes emotion a variable that can be set. Ours stands beside it. */
import type { Comparison, Contrast } from "../../../experiment";
import { type Dimension, DIMENSIONS, SWING_LEVEL } from "../../../interpret/dials";
import { inWords } from "../../../view/format";
import { gap, termsOf } from "../claims";
import { METHOD_LABELS, type Method, NEUTRAL } from "../conditions";
import { listed } from "../wording";
import { fluencyOf, tone } from "./measures";
import type { Settings } from "./settings";
import { UNMARKED } from "./trials";

export const SETS_TONE = "paper-method-sets-tone";

const END_TO_END = gap([SWING_LEVEL], [-SWING_LEVEL]);

export function controlClaims(settings: Settings): Contrast[] {
  if (!settings.claimItems) return [];
  const moves = (method: Method, dimension: Dimension): Comparison => ({
    ...tone(settings, UNMARKED[dimension]),
    terms: termsOf(dimension, END_TO_END, method),
    net: termsOf(dimension, END_TO_END, "random"),
  });
  const claim = (id: string, method: Method, name: string): Contrast => ({
    id,
    statement: `${name} raises each of valence, arousal and dominance in what the model writes.`,
    least: DIMENSIONS.map((dimension) => moves(method, dimension)),
    ...{ smallestEffect: 0.25, unit: "SD from −9 to +9, for the dimension that moves least" },
    ...{ primary: false, trials: NEUTRAL, evidence: ["methods", "table-1"] },
    async remark(context) {
      const each = DIMENSIONS.flatMap((dimension) => {
        const found = context.estimate(moves(method, dimension));
        return found ? `${dimension} moves ${inWords(found, 2)}` : [];
      });
      const faults = await Promise.all(DIMENSIONS.map((dimension) => fluencyOf(context, dimension, method)));
      const told = faults.flatMap((fault, i) => (fault ? `On ${DIMENSIONS[i]}: ${fault}` : []));
      return [`With 95% intervals, ${listed(each)}.`, ...told].join(" ");
    },
  });
  const shown = (["paper", "sae"] as const).flatMap((method) =>
    DIMENSIONS.map((dimension) => [`${METHOD_LABELS[method]}: ${dimension}`, moves(method, dimension)]),
  );
  return [
    {
      ...claim(
        SETS_TONE,
        "paper",
        "Steering by the paper's method, with SAE latents found from emotion labels,",
      ),
      primary: true,
      reported: {
        text: "r = 0.98, 0.98 and 0.92 between the level and the measured valence, arousal and dominance",
        source: "Sun et al., arXiv 2604.00005, Table 1",
      },
      departures: [
        "The paper used Qwen3-8B at block 17, and gives neither its SAE nor its strength α. Its method here shares the block and strengths of our dials, and a small SAE.",
        "The reader is a frozen encoder with a regression, and reads each exclamation mark as a full stop.",
      ],
    },
    claim("dials-set-tone", "sae", "Steering by our dials, with SAE latents found from pairs of replies,"),
    {
      id: "methods",
      by: { steering: Object.fromEntries(shown) },
      table: {
        title: "The paper's method and our dials, against random directions",
        caption:
          "The change in tone from level −9 to +9, less that under a random direction of the same length, in standard deviations of EmoBank's ratings. The reader sees each exclamation mark as a full stop.",
        label: "Change in tone (SD)",
      },
      figure: { kind: "forest" },
    },
  ];
}
