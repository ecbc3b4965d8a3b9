export { curveFigure, estimateFigure, heatmapFigure, themed } from "./figure";
export type { CurveOptions, EstimateOptions, HeatmapOptions, Plot } from "./figure";
export { danfo, toFrame, type DataFrame, type Series } from "./frame";
export { toPng, toSvg } from "./picture";
export type { Rows } from "./rows";
