/** The public surface. What is exported here keeps working in every later release, so it stays small. */

export { UsageError } from "./formats/errors";
export type { JobOptions, Progress } from "./formats/progress";
export type { Tensor } from "./formats/safetensors";
export { readTable } from "./formats/table";

export { CapabilityError, loadModel, remoteModel } from "./model";
export type {
  Capture,
  CaptureOptions,
  GenerateOptions,
  Intervention,
  LoadOptions,
  LocalModel,
  Message,
  Model,
  ModelInfo,
  Positions,
  Prompt,
  ReadOut,
  RemoteOptions,
  Reply,
  Score,
  Span,
  Tool,
  ToolCall,
} from "./model";

export { ordinaryTokens } from "./interpret/activations";
export { emotionDials, emotionFeatures, loadDials, saveDials, traitDials } from "./interpret/dials";
export type { ContrastPair, Dials, Dimension, EmotionFeatures } from "./interpret/dials";
export { loadVadReader, type VadReader, type VadScores } from "./interpret/reader";
export {
  decode as decodeLatents,
  encode as encodeLatents,
  evaluateSae,
  loadSae,
  type Sae,
  saveSae,
  topExamples,
  trainSae,
} from "./interpret/sae";

export {
  chooseDifficulty,
  generateItems,
  grade,
  judge,
  judgeEquals,
  listSets,
  loadTask,
  loadTexts,
  promptFor,
  readAnswer,
  runSandboxed,
  splitByDifficulty,
  tally,
} from "./tasks";
export type { Grade, Item, Rubric } from "./tasks";

export * as stats from "./stats";

export { defineStudy, judgeClaim, readRun, untestableClaim } from "./experiment";
export type { Claim, Contrast, Design, Figure, Filter, GradedTrial, Study, Table, Trial } from "./experiment";
export { run, type RunOptions, type RunResult } from "./studies/run";

export {
  cellJob,
  curveFigure,
  danfo,
  estimateFigure,
  heatmapFigure,
  show,
  themed,
  toFrame,
  toPng,
  toSvg,
  writeReport,
} from "./view";

export * from "./parts/setup";
export * from "./parts/probes";
export * from "./parts/figures";
export * from "./parts/suva";
export * from "./parts/heart";
export * from "./parts/relational";
export * from "./parts/artefacts";
export * from "./parts/queue";
