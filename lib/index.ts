/** The public surface. What is exported here keeps working in every later release, so it stays small. */

export { UsageError } from "./formats/errors";
export type { JobOptions, Progress } from "./formats/progress";
export type { Tensor } from "./formats/safetensors";
export { readTable } from "./formats/table";

export { CapabilityError, loadModel, remoteModel } from "./model";
export type {
  Addition,
  Capture,
  CaptureOptions,
  Controller,
  GenerateOptions,
  Intervention,
  LoadOptions,
  LocalModel,
  Message,
  Model,
  ModelInfo,
  Positions,
  Precision,
  Prompt,
  ReadOut,
  RemoteOptions,
  Reply,
  Score,
  Span,
  Tokens,
  Tool,
  ToolCall,
} from "./model";

export { ordinaryTokens } from "./interpret/activations";
export {
  emotionDials,
  emotionFeatures,
  exportControlVector,
  importControlVector,
  loadDials,
  saveDials,
  traitDials,
} from "./interpret/dials";
export type { ContrastPair, Dials, Dimension, EmotionFeatures, Examples } from "./interpret/dials";
export { loadVadReader, type VadReader, type VadScores } from "./interpret/reader";
export {
  decode as decodeLatents,
  encode as encodeLatents,
  evaluateSae,
  importSae,
  loadSae,
  type Sae,
  saveActivations,
  saveSae,
  steerLatent,
  topExamples,
  trainSae,
} from "./interpret/sae";
export { featureDashboard, rankLatents } from "./interpret/features";
export type { Dashboard, Feature, LatentRanking } from "./interpret/features";
export { emotionRegulator, type Regulator } from "./interpret/regulator";
export { type Lens, logitLens } from "./interpret/lens";
export { attribute, type Attribution, patchSweep, type PatchSweep } from "./interpret/circuits";
export { loadProbe, probeFeatures, saveProbe, sweepProbes, trainProbe, wordCounts } from "./interpret/probes";
export type { Probe, ProbeFeatures, ProbeOptions, ProbeScore, ProbeSweep } from "./interpret/probes";
export { emotionProbes, type EmotionProbes } from "./interpret/emotion-probes";
export {
  chanceOfCall,
  collapseMonitor,
  type Episode,
  readTranscripts,
  replay,
  type Transcript,
} from "./interpret/episodes";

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

export { type Playground, playground, type PlaygroundOptions } from "./playground";

export * as stats from "./stats/public";

export {
  curvature,
  defineStudy,
  estimator,
  interaction,
  judgeClaim,
  readRun,
  slope,
  untestableClaim,
  verdictWord,
} from "./experiment";
export type {
  Claim,
  Comparison,
  Contrast,
  Design,
  Figure,
  Filter,
  GradedTrial,
  Hypothesis,
  Manifest,
  Measured,
  StoredStudy,
  Study,
  Table,
  Term,
  Trial,
} from "./experiment";
export { run, type RunOptions, type RunResult } from "./studies/run";
export { compareRuns, referenceResults, writeReport } from "./studies/results";

export { codeReasoning, fitPreferences, play, profileFigure, socialProfile, suvaTree } from "./studies/suva";
export type { Choice, Game, Play, PlayOptions, Preferences, SocialProfile, SuvaTree } from "./studies/suva";
export { tune, type TuneOptions, type Tuning } from "./studies/e-steer/tune";
export { type Cue, heart, type HeartOptions, type HeartResult, loadCues } from "./studies/heart";
export { agentTasks, brokenToolEpisode, episodeOutcome } from "./studies/relational";

export {
  barFigure,
  cellJob,
  curveFigure,
  danfo,
  estimateFigure,
  heatmapFigure,
  measuredOn,
  scatterFigure,
  show,
  themed,
  toFrame,
  toLatex,
  toPdf,
  toPng,
  toSvg,
  treeFigure,
  writeEpisodes,
} from "./view";
