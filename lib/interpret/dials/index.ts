export { CALIBRATED_RATIO } from "./calibrate";
export { failures } from "./check";
export { importControlVector } from "./control-vector";
export { byDimension, type Dials, type Dimension, DIMENSIONS } from "./dials";
export {
  type EmotionDialOptions,
  emotionDials,
  emotionFeatures,
  type EmotionKit,
  emotionKit,
  type FeatureOptions,
} from "./emotion-dials";
export type { EmotionFeatures } from "./emotion-features";
export { exportControlVector } from "./export-control-vector";
export {
  type Fluency,
  FLUENT,
  fluencyOf,
  type FluentReply,
  fluentReply,
  isLooping,
  worstFluency,
} from "./fluency";
export { loadKit, saveKit, type SteeringMethod, steeringOf } from "./kit";
export {
  type ContrastPair,
  emotionLabels,
  type StimulusFiles,
  type TonePrompt,
  tonePrompts,
} from "./stimuli";
export { loadDials, saveDials } from "./store";
export { GOAL_SWINGS, SWING_LEVEL, tonesOf } from "./swing";
export { type TraitDialOptions, traitDials } from "./trait-dials";
