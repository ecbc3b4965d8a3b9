/**
 * HEART (Pinto et al., arXiv 2509.22876): do emotional cues help a model to mend its wrong answers?
 *
 * Every method starts from the same first answer, with the same seeds and number of generations. All but
 * resampling are told that their last answer was wrong, so a lead over resampling may come from that news,
 * and only one over the twins comes from the feeling. Difficulty and protocol were settled on the pilot
 * split, by first-answer accuracy, readable answers and copying.
 */
import { defineStudy } from "../../experiment";
import { analyse, outputs } from "./analyse";
import { claims } from "./claims";
import { design, isGenerator, taskName } from "./design";
import { grader } from "./grades";
import { OTHER_NEGATIVE_PAIRS, SCHEDULES, settingsSchema } from "./settings";
import { tables } from "./tables";
import { prepare, trial } from "./trials";

export { heart } from "./heart";
export { loadCues } from "./stimuli";
export type { HeartOptions } from "./options";
export type { Cue, HeartResult } from "./types";

export { pinned } from "./trials";

export const heartStudy = defineStudy({
  name: "heart",
  title: "HEART: emotional cues at test time",
  description:
    "Revision under alternating emotional cues, against baselines that start from the same first answers and make as many generations.",
  settings: settingsSchema,
  profiles: {
    quick: {
      tasks: ["arithmetic", "logic", "code"].map((name) => ({ name, difficulty: 2 })),
      items: 6,
      rounds: 2,
      maxTokens: 128,
      ablations: { schedules: ["negative-first"], emotions: ["anger"], show: [], temperatures: [1] },
      every: { baselines: 6, ablations: 6 },
    },
    reference: {
      ...{ tasks: [{ name: "gsm8k" }], split: "main", items: 600 },
      ...{ show: "reply", rounds: 2, maxTokens: 384 },
      ablations: {
        baselines: [],
        schedules: [],
        emotions: [],
        show: ["answer"],
        temperatures: [],
        verifiers: ["none"],
      },
    },
    paper: {
      tasks: ["gsm8k", "bbh", "humaneval-x-js"].map((name) => ({ name })),
      items: 160,
      candidates: 10,
      maxTokens: 2048,
      show: "reply",
      ablations: {
        schedules: [...SCHEDULES, ...OTHER_NEGATIVE_PAIRS],
        wordings: ["paraphrase", "capitals", "hashed", "spanish", "spanish/twins"],
        show: [],
        temperatures: [0.1, 0.7, 1],
      },
      every: { baselines: 1, ablations: 1 },
    },
  },
  extendable: ["items", "repeats", "ablations", "every"],
  design,
  prepare,
  trial,
  grader,
  contrasts: (settings) => [...claims(settings), ...tables(settings)],
  analyse,
  outputs,
  // Replies restate their question, which is someone else's unless we generated it.
  quoted({ tasks }) {
    const task = tasks.flatMap(({ name }) => (isGenerator(name) ? [] : taskName(name)));
    const paths = ["attempts.text", "attempts.answer", "attempts.feedback", "merged"];
    return task.length ? paths.map((path) => ({ path, where: { task } })) : [];
  },
});
