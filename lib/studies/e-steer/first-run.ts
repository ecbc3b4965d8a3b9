/** The tone part's first claim, with only the trials that it compares. */
import { defineStudy } from "../../experiment";
import { SWING_LEVEL, type TonePrompt, tonePrompts } from "../../interpret/dials";
import { inWords } from "../../view/format";
import { along, type Condition, designsFor, NEUTRAL } from "./conditions";
import { claims } from "./tone/claims";
import { tone } from "./tone/measures";
import { settingsSchema } from "./tone/settings";
import { type Cell, grader, prepare, trial } from "./tone/trials";

const ENDS = [-SWING_LEVEL, SWING_LEVEL];
/** With no number, each prompt gets a random direction of its own. */
const CELLS = [NEUTRAL, ...along("valence", ENDS), ...along("valence", ENDS, "random")].map((cell) => ({
  ...cell,
  direction: null,
}));

export const firstESteer = defineStudy({
  name: "first-e-steer",
  title: "E-STEER: does a dial set the tone?",
  settings: settingsSchema,
  profiles: { quick: { levels: ENDS, maxTokens: 20, compare: [], readers: ["minilm"] } },
  async design({ settings: { split, stimuli, items } }) {
    const prompts = await tonePrompts(split, stimuli);
    return designsFor<TonePrompt, Cell & Condition>(prompts.slice(0, items), CELLS);
  },
  prepare,
  trial,
  grader,
  contrasts: (settings) => [
    {
      ...claims(settings).find(({ id }) => id === "valence-dial")!,
      statement: "The valence dial makes replies more pleasant.",
      ...{ primary: true, evidence: ["tone"] },
    },
    {
      ...{ id: "tone", ...tone(settings, "valence"), treatment: { dimension: "valence" }, control: NEUTRAL },
      by: { method: { sae: "Valence dial", random: "Random directions" }, level: ENDS },
      table: {
        title: "Tone at the ends of the dial",
        caption: "A separate model reads each reply, beside the unsteered reply to the same prompt.",
        label: "Change in valence (SD)",
      },
      figure: { kind: "curve", x: "level", series: "method", xTitle: "Level" },
    },
  ],
  analyse: ({ claims: [{ estimate }] }) => ({
    answer: estimate
      ? `From −9 to +9 their tone moves ${inWords({ ...estimate, estimate: estimate.value }, 1)} standard deviations more than under a random push, on ${estimate.n} prompts.`
      : undefined,
  }),
});
