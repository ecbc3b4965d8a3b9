export { curveFigure, type CurveOptions } from "./curves";
export { estimateFigure, type EstimateOptions } from "./estimates";
export { heatmapFigure, type HeatmapOptions } from "./heatmap";
export { stackPanels } from "./panels";
export { themed, type Plot } from "./theme";
