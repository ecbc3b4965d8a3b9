export { emotionProbes, type EmotionProbes } from "../interpret/emotion-probes";
export { chanceOfCall, type Episode, readTranscripts, replay, type Transcript } from "../interpret/episodes";
export { agentTasks, brokenToolEpisode, episodeOutcome } from "../studies/relational";
export { writeEpisodes } from "../view/episode";
