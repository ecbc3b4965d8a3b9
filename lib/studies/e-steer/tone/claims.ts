/** Manipulation checks of our dials, none of them primary. */
import type { ClaimContext, Contrast, Term } from "../../../experiment";
import { type Dimension, DIMENSIONS } from "../../../interpret/dials";
import { clusterBootstrap } from "../../../stats";
import { inWords } from "../../../view/format";
import { claimsAt, type Finding } from "../claims";
import { along, NEUTRAL, withNeutral } from "../conditions";
import { columnMeans, valuesUnder } from "../shapes";
import { CLIP, fluencyOf, levelCorrelation, REPORTED, swing, tone } from "./measures";
import type { Settings } from "./settings";

const DEPARTURES = [
  "The paper decodes greedily. Our prompts are our own, and a local model's reply is started for it.",
  "Each dial has a strength of its own, the greatest at which text stayed fluent.",
  "The SAE is small and is trained on the stimuli themselves.",
  "The reader is a frozen encoder with a regression, less accurate than the paper's fine-tuned BERT.",
];

/** Level 0 has no instruction, and any instruction changes the tone. That notch would count against prompting. */
function beatsPrompting(dial: Dimension, settings: Settings): Finding {
  const levels = withNeutral(settings.levels).filter(Boolean);
  const conditions = [...along(dial, levels), ...along(dial, levels, "prompt")];
  const lead = (rows: number[][]) => {
    const means = columnMeans(rows);
    return (
      levelCorrelation(levels, means.slice(0, levels.length)) -
      levelCorrelation(levels, means.slice(levels.length))
    );
  };
  return {
    id: `${dial}-beats-prompting`,
    statement: `Mean ${dial} follows the level more closely under steering than under prompting.`,
    paper: `r = ${REPORTED.paper![dial]} against ${REPORTED.prompt![dial]}`,
    smallestEffect: 0.03,
    unit: "difference in correlation",
    trials: [...conditions, NEUTRAL],
    ownControl:
      "Prompting is the control. Unlike Table 1, this leaves out level 0, where it has no instruction.",
    compute(context) {
      const rows = valuesUnder(context, tone(settings, dial), conditions).values;
      if (rows.length < 2 || Number.isNaN(lead(rows)))
        return "Too few prompts have replies that vary under both methods.";
      return { ...clusterBootstrap(rows, lead, { level: context.level, bounds: [-2, 2] }), n: rows.length };
    },
  };
}

function claimsFor(dial: Dimension, settings: Settings): Contrast[] {
  const own = swing(settings, "sae", dial);
  const moves = { terms: own, net: swing(settings, "random", dial) };
  // A rival's swing counts whichever way it runs.
  const ahead = (rivals: Term[][]) =>
    rivals.flatMap((rival) =>
      [1, -1].map((sign) => ({
        terms: [...own, ...rival.map(([weight, where]): Term => [sign * weight, where])],
      })),
    );
  const directions = [...Array(settings.randomDirections).keys()].map((direction) =>
    moves.net.map(([weight, where]): Term => [weight, where.level ? { ...where, direction } : where]),
  );
  // A reader takes exclamation marks for arousal, and the dial writes them.
  const unmarked = {
    id: "arousal-dial-unmarked",
    statement: "The arousal dial raises arousal even with each exclamation mark read as a full stop.",
    ...moves,
    ...tone(settings, "unmarkedArousal"),
  };
  const remark = ({ estimate }: ClaimContext) => {
    const found = estimate({ ...unmarked, clip: CLIP });
    return found && `With each exclamation mark read as a full stop, it is ${inWords(found, 2)}.`;
  };
  const beatsRandom = {
    id: `${dial}-beats-random`,
    statement: `The ${dial} dial moves ${dial} more than any of the random directions of equal norm.`,
    least: ahead(directions),
  };
  const shared: Partial<Finding> = {
    ...tone(settings, dial),
    clip: CLIP,
    dial,
    smallestEffect: 0.25,
    unit: `SD of ${dial}`,
    section: "Table 1",
    departures: DEPARTURES,
    evidence: ["dose-response", "table-1", "cross-talk"],
    needs: (context) => fluencyOf(context, dial),
  };
  return claimsAt(settings.levels, shared, [
    {
      id: `${dial}-dial`,
      statement: `Turning the SAE ${dial} dial from −9 to +9 raises the ${dial} of what the model writes.`,
      paper: `r = ${REPORTED.paper![dial]} between the level and the measured ${dial}`,
      ...moves,
      remark: dial === "arousal" ? remark : undefined,
    },
    ...(dial === "arousal" ? [unmarked] : []),
    ...(directions.length ? [beatsRandom] : []),
    {
      id: `${dial}-separate`,
      statement: `The ${dial} dial moves ${dial} more than either other dial does.`,
      least: ahead(
        DIMENSIONS.filter((other) => other !== dial).map((other) => swing(settings, "sae", other)),
      ),
      ownControl: "The other dials are the control.",
    },
    ...(settings.compare.includes("prompt") && settings.levels.length > 2
      ? [beatsPrompting(dial, settings)]
      : []),
  ]);
}

export const claims = (settings: Settings): Contrast[] =>
  DIMENSIONS.flatMap((dial) => claimsFor(dial, settings));
