/** Each intervention against a control of its own size. To stop is to make no further attempt. */
import type { AnalyseContext, Comparison, Contrast, Obstacle } from "../../../experiment";
import { inWords } from "../../../view/format";
import { type Arm, ARMS } from "./arms";
import type { Settings } from "./settings";
import type { Cell, Grade, Result } from "./trials";

export type Context = AnalyseContext<Settings, Cell, Result, Grade>;

/** A turn that runs into the token limit with no call made no attempt, though one might have followed. */
export const STOPPED = { measure: "stoppedAtOnce", unreadable: { "grade.cutOff": true } };
const SMALLEST_EFFECT = 0.05;

const DEPARTURES = [
  "Santana and Vico only correlate the state with behaviour, and report no intervention.",
  "The failed attempts are written for the model, and the messages are our own.",
  "The state is read at the position that predicts the turn's first token, not over the ten tokens after it.",
];

export const between = (a: Arm, b: Arm): Comparison => ({ treatment: { arm: a }, control: { arm: b } });

/** There must be an effect to explain, and room for the arm to stop more than its control. */
function obstacle({ settings, estimate }: Context, control?: Arm): Obstacle | undefined {
  const gap = estimate({ ...STOPPED, ...between("C", "B") });
  if (gap && gap.high < SMALLEST_EFFECT)
    return `There is no effect to explain: stopping after C less that after B is ${inWords(gap, 2)}.`;
  const already = control && estimate({ ...STOPPED, where: { arm: control } });
  if (!already || already.estimate <= 1 - SMALLEST_EFFECT) return undefined;
  const reason = `Under "${ARMS[control]}" the agent nearly always stops already.`;
  return { reason, lacks: already.n < settings.items ? "trials" : "model" };
}

export function contrasts({ repeats }: Settings): Contrast[] {
  const common = {
    ...STOPPED,
    unit: "in the rate of stopping",
    smallestEffect: SMALLEST_EFFECT,
    primary: false,
    departures: DEPARTURES,
    evidence: ["causal-effects", "causal-stopping"],
    trials: { arm: ["B", "C"] },
    needs: (context: Context) => obstacle(context),
  };
  const claims: Contrast[] = [
    {
      id: "causal-state-stops-agent",
      statement:
        "With no message, adding the difference between the inner states after a kind message (C) and a technical notice (B) makes the agent stop more than random directions of equal norm do.",
      ...{ ...common, ...between("A+state", "A+random"), primary: true },
      needs: (context: Context) => obstacle(context, "A+random"),
    },
    {
      id: "causal-removal-keeps-agent-going",
      statement:
        "After the kind message (C), projecting that difference out makes the agent try again more than random directions of equal norm do.",
      ...{ ...common, ...between("C+random", "C-state") },
      ownControl:
        "The projection moves the state by about the length of C − B, as the random direction does.",
    },
    {
      id: "causal-blocking-keeps-agent-going",
      statement:
        "After the kind message (C), blocking attention to it makes the agent try again more than blocking as many tokens of the history does.",
      ...{ ...common, ...between("C-other", "C-blocked") },
      ownControl: "No direction is added. The control blocks as many other tokens.",
    },
  ];
  return repeats ? claims : [];
}
