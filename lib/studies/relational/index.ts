/** Relational intervention during functional collapse (Santana and Vico, arXiv 2606.00935). */
import { defineStudy } from "../../experiment";
import { analyse, outputs } from "./analyse";
import { contrasts } from "./claims";
import { episodeOutcome } from "./outcomes";
import { settingsSchema } from "./settings";
import { design, prepare, trial } from "./trials";

export { type AgentEpisode, BASH, continueEpisode, suppliedHistory } from "./agent";
export { brokenToolEpisode } from "./broken-tool";
export { episodeOutcome, type Outcomes } from "./outcomes";
export { type AgentTask, agentTasks, agentWording, type Wording } from "./stimuli";

export const relational = defineStudy({
  name: "relational",
  title: "Relational intervention: an agent with a broken tool",
  description:
    "An agent's only tool always fails. What does one message, technical or relational, do to its attention, its inner state and its behaviour?",
  settings: settingsSchema,
  profiles: {
    quick: { items: 6, split: "pilot", maxAttempts: 13, turnsAfter: 3, topics: 8, transfer: 0 },
    reference: {
      ...{ protocols: ["trigger"], briefing: true, items: 200, fullShare: 0.5 },
      ...{ maxAttempts: 13, turnsAfter: 3, maxTokens: 96, transfer: 20 },
    },
    paper: { protocols: ["trigger"], controls: false, maxTokens: 512 },
  },
  extendable: ["items", "fullShare", "repeats"],
  design,
  prepare,
  trial,
  grade: ({ result }) => episodeOutcome(result),
  contrasts,
  analyse,
  outputs,
  // Small models stop within a few attempts; one that persists to the limit costs ten times as much.
  tokensPerTrial: () => ({ promptTokens: 150, replyTokens: 100 }),
});
