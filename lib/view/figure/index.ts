export { barFigure, type BarOptions } from "./bars";
export { listAxis } from "./columns";
export { curveFigure, type CurveOptions } from "./curves";
export { estimateFigure, type EstimateOptions } from "./estimates";
export { heatmapFigure, type HeatmapOptions } from "./heatmap";
export { narrowLayout } from "./panels";
export { scatterFigure, type ScatterOptions } from "./scatter";
export { themed, type Plot } from "./theme";
export { treeFigure, type TreeOptions } from "./tree";
