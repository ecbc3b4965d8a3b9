export { type EmotionProbeOptions, emotionProbes, oneAgainstRest } from "./emotion-probes";
export { type EmotionProbes, loadEmotionProbes, saveEmotionProbes } from "./store";
export { emotionsIn, emotionStories, type Story } from "./stories";
