export { CALIBRATED_RATIO } from "./calibrate";
export { importControlVector } from "./control-vector";
export { byDimension, type Dials } from "./dials";
export {
  type EmotionDialOptions,
  emotionDials,
  emotionFeatures,
  type DialFit,
  dialFit,
  type FeatureOptions,
} from "./emotion-dials";
export type { EmotionFeatures } from "./emotion-features";
export { exportControlVector } from "./export-control-vector";
export type { Examples } from "./examples";
export { failures } from "./failures";
export { FLUENT, fluencyOf, type FluentReply, fluentReply, isLooping, worstFluency } from "./fluency";
export { loadDialFit, saveDialFit, type SteeringMethod, steeringOf } from "./dial-fit";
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
export { type Dimension, DIMENSIONS, type Fluency } from "./types";
