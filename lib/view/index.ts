export {
  barFigure,
  curveFigure,
  estimateFigure,
  heatmapFigure,
  scatterFigure,
  themed,
  treeFigure,
} from "./figure";
export type { CurveOptions, EstimateOptions, HeatmapOptions, Plot } from "./figure";
export { writeEpisodes } from "./episode";
export { toLatex, type LatexOptions } from "./files/latex";
export { measuredOn } from "./format";
export { danfo, toFrame, type DataFrame, type Series } from "./frame";
export { toPdf, toPng, toSvg } from "./picture";
export type { Rows } from "./rows";
export { writeReport } from "./report";
export { cellJob } from "./notebook/job";
export { show, type ShowOptions } from "./notebook/show";
export type { FeatureCard } from "./notebook/tokens";
